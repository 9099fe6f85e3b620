"""The traps of optax, and its arguments that are not numbers."""

from tests.frameworks.cases import case, cases

CYCLE = "dict(init_value=0, peak_value={}, warmup_steps=50, decay_steps=500)"
JOINED = (
    "optax.join_schedules([optax.linear_schedule(0, 0.2, {0}),"
    " optax.cosine_decay_schedule(0.2{1})], [{0}])"
)


def call(name, sched, options="--steps 1000", **expected):
    return case(name, "", f"--sched '{sched}' {options}", N=None, **expected)


@cases(
    call(
        "the length includes the warmup",
        "optax.schedules.warmup_cosine_decay_schedule(0, 0.2, 100, 900)",
        lrs={100: 0.2, 500: 0.1, 900: 0},
        finding=("ends-early", "decay_steps=1000"),
    ),
    call("and must exceed it", "warmup_cosine_decay_schedule(0, 0.2, 9, 9)", error="includes"),
    call(
        "the options fill it",
        "optax.warmup_cosine_decay_schedule",
        "--steps 1000 --lr 0.2 --warmup 100 --min-lr 0.02",
        lrs={0: 0, 100: 0.2, 550: 0.11},
    ),
    call(
        "no warmup, no rise",
        "optax.warmup_constant_schedule(0.0, 0.2, 0)",
        lrs={0: 0, 999: 0},
        finding=("ends-early", "warmup_steps=1"),
    ),
    call("a line that falls", "optax.linear_schedule(0.2, 0.0, 1000)", lr=0.2, warmup=0),
    call("a line that rises", "optax.linear_schedule(0.01, 0.2, 100)", lr=0.2, warmup=100),
    call(
        "for too long",
        "optax.linear_schedule(0, 0.2, 4000)",
        finding=("warmup-exceeds-run", "transition_steps=100"),
    ),
    call("a rate of 0", "optax.exponential_decay(0.2, 10, 0)", lrs={500: 0.2}),
    call(
        "a ceiling",
        "optax.exponential_decay(0.05, 10, 2, end_value=0.2)",
        f"--steps {10**12}",
        lrs={10: 0.1, 10**12: 0.2},
    ),
    call(
        "scales accumulate from their boundaries",
        "optax.piecewise_constant_schedule(0.2, {6 * 100: 1 / 10, 300: 0.5})",
        lrs={299: 0.2, 300: 0.1, 600: 0.01},
    ),
    call("a variable", "optax.piecewise_constant_schedule(0.2, {3: x})", error="'x'"),
    call("not a dict", "optax.piecewise_constant_schedule(0.2, [3])", error="a dict"),
    call(
        "one cycle",
        "optax.cosine_onecycle_schedule(1000, 0.25)",
        lrs={0: 0.01, 300: 0.25, 1000: 1e-6, 2000: 1e-6},
    ),
    call(
        "a part without a length gets its stretch",
        JOINED.format(100, ""),
        lrs={50: 0.1, 550: 0.1, 1000: 0},
        lr=0.2,
        warmup=100,
    ),
    call(
        "a fix names its part",
        JOINED.format(100, ", 300"),
        finding=("ends-early", "decay_steps=900 in cosine_decay_schedule"),
    ),
    call("a long first part", JOINED.format(400, ""), finding="warmup-dominates"),
    call("a part without an LR", "optax.join_schedules([constant_schedule()], [])", error="value"),
    call("a foreign part", "optax.join_schedules([StepLR(opt, 3)], [])", error="not one of"),
    call("parts in variables", "optax.join_schedules([rise, fall], [3])", error="paste each"),
    call(
        "a later, higher cycle is no jump",
        f"optax.sgdr_schedule([{CYCLE.format(0.1)}, {CYCLE.format(0.2)}])",
        lrs={50: 0.1, 500: 0, 550: 0.2},
        warmup=50,
    ),
    call("half a cycle", "optax.sgdr_schedule([dict(init_value=0)])", error="peak_value"),
    call("nothing at all", "optax.constant_schedule(0)", error="0 throughout"),
)
def test_optax(expect, keys, options, expected):
    expect({}, keys, options, expected)


def test_it_is_printed_as_a_call_unless_the_trainer_is_torchs(run):
    line = "plan --steps 9 --sched 'optax.cosine_decay_schedule(0.2)' --format config"
    assert "optax.schedules.cosine_decay_schedule(init_value=0.2, decay_steps=9)" in run(line).out
    assert "LambdaLR" in run(f"{line} --trainer accelerate").out
