"""ESPnet. On 1000 rows, ESPNET has 33 batches an epoch, for the default of 40 epochs."""

import pytest

from tests.frameworks.cases import EARLY, HIDDEN, NOT_READ, OVERRIDDEN, case, cases
from tests.frameworks.configs import ESPNET


@cases(
    case("the batch is of all GPUs", "", "--W 2", total_steps=1320, global_batch=30, lr=0.001),
    case("and need not divide", "", "--W 4", total_steps=1320, global_batch=30),
    case("nor with accumulation", "accum_grad: 2", "--W 4", total_steps=640, global_batch=60),
    case("default batch", "batch_size: null", total_steps=2000),
    case("less than a batch", "max_epoch: 2000", N=7, total_steps=2000),
    case("folded by default", "batch_type: null", error=("folded", *HIDDEN)),
    case(
        "stated batches",
        "batch_type: numel, num_iters_per_epoch: 805, accum_grad: 8",
        N=None,
        total_steps=4000,
    ),
    case("stated batches beat N", "num_iters_per_epoch: 50", total_steps=2000),
    case("chunks count utterances", "iterator_type: chunk, num_iters_per_epoch: 50", error=HIDDEN),
    case(
        "categories count batches",
        "iterator_type: category, num_iters_per_epoch: 50",
        total_steps=2000,
    ),
    case("several iterators", "multiple_iterator: true", error=HIDDEN),
    case("and an uneven batch", "multiple_iterator: true", "--W 4", error=HIDDEN),
    case("DeepSpeed", "use_deepspeed: true", error=NOT_READ),
    case("Lightning", "lightning_conf: {max_epochs: 3}", error=NOT_READ),
    case("patience 0", "patience: 0", note=EARLY),
    case("no patience", "patience: none", no_note=EARLY),
    case(
        "two optimizers", "optim2: adam, optim2_conf: {lr: 0.5}", lr=0.001, note="second optimizer"
    ),
)
def test_counts(expect, keys, options, expected):
    expect(ESPNET, keys, options, expected)


NO_CONF = "scheduler_conf: null, max_epoch: 40, accum_grad: 1"


@cases(
    case("in any letter case", "scheduler: WarmupLR", lrs={0: 1e-5, 99: 1e-3, 399: 5e-4}),
    case(
        "noam",
        "scheduler: noamlr, scheduler_conf: {warmup_steps: 100, model_size: 4}",
        lrs={99: 5e-5},
    ),
    case(
        "by epochs", "scheduler: steplr, scheduler_conf: {step_size: 2}", lrs={65: 1e-3, 66: 1e-4}
    ),
    case("adadelta by default", "optim: null", lr=1.0),
    case("adamw", "optim: AdamW", lr=0.001),
    case("another optimizer", "optim: rprop", lr=None, curve_error="optim_conf.lr"),
    case("none", f"scheduler: none, {NO_CONF}", warmup=0, lrs={0: 1e-3, 1319: 1e-3}),
    case(
        "arguments without one",
        "scheduler: null",
        finding=(OVERRIDDEN, "scheduler_conf has no effect"),
    ),
    case(
        "plateau", f"scheduler: reducelronplateau, {NO_CONF}", total_steps=1320, curve_error="loss"
    ),
    case("not known", "scheduler: lambdalr", curve_error="not known here"),
    case("misspelt", "scheduler: warmupl", curve_error=("ESPnet refuses", "warmuplr")),
)
def test_schedules(expect, keys, options, expected):
    expect(ESPNET, keys, options, expected)


def using(scheduler, arguments):
    return f"scheduler: {scheduler}, scheduler_conf: {{{arguments}}}"


RESTARTS, EXPONENTIAL = "CosineAnnealingWarmupRestarts", "ExponentialDecayWarmup"
PIECEWISE, POINTS = "piecewiselinearwarmuplr", "warmup_steps_list: [0, 50, 100]"
CYCLE = "max_lr: 0.5, min_lr: 0.1, warmup_steps: 20, first_cycle_steps:"
FALL = "max_lr: 0.5, min_lr: 0.005, total_steps: 1320, warmup_steps: 20"


@cases(
    case(
        "cycles of 25, 27 and 30",
        using(RESTARTS, f"{CYCLE} 25, cycle_mult: 1.5, gamma: 0.6"),
        lrs={0: 0.1, 20: 0.5, 25: 0.1, 45: 0.3, 52: 0.1, 72: 0.18, 77: 0.14, 82: 0.1},
    ),
    case("one cycle", using(RESTARTS, f"{CYCLE} 1320"), "--warmup 40", warmup=40, lr=0.5),
    case(
        "too long a cycle",
        using(RESTARTS, f"{CYCLE} 9000"),
        finding=("decay-unfinished", "first_cycle_steps: 1320"),
    ),
    case("no cycle", using(RESTARTS, "max_lr: 0.5"), curve_error="first_cycle_steps"),
    case("all warmup", using(RESTARTS, f"{CYCLE} 20"), curve_error="must be below"),
    case(
        "cycles of 4, 2, 1 and 0",
        using(RESTARTS, "first_cycle_steps: 4, cycle_mult: 0.5"),
        curve_error="raises at step 7",
    ),
    case("no resume", using(RESTARTS, f"{CYCLE} 99, last_epoch: 5"), curve_error="last_epoch"),
    case(
        "piecewise",
        using(PIECEWISE, f"{POINTS}, warmup_lr_list: [0, 0.0001, 0.001]"),
        warmup=100,
        lrs={24: 5e-5, 74: 5.5e-4, 399: 5e-4},
    ),
    case(
        "a listed LR that is text",
        using(PIECEWISE, f"{POINTS}, warmup_lr_list: [0, 1e-4, 0.001]"),
        curve_error=("ESPnet refuses", "1e-4 as text"),
    ),
    case("unequal lists", using(PIECEWISE, POINTS), curve_error="equally long"),
    case("falling points", using(PIECEWISE, "warmup_steps_list: [9, 3]"), curve_error="must rise"),
    case(
        "exponential",
        using(EXPONENTIAL, f"{FALL}, warm_from_zero: true"),
        warmup=20,
        lrs={0: 0, 1: 0.05, 670: 0.05, 1970: 0.0005},
    ),
    case("it holds the optimizer's LR", using(EXPONENTIAL, FALL), lrs={0: 0.5, 19: 1e-3, 20: 0.5}),
    case(
        "tristage",
        using("tristagelr", "max_steps: 1320"),
        warmup=132,
        lrs={65: 5.05e-4, 659: 1e-3, 989: 1e-4, 2000: 1e-5},
    ),
    case(
        "tristage's own length",
        using("tristagelr", ""),
        finding=("warmup-exceeds-run", "max_steps: 1320"),
    ),
    case("tristage's ratios", using("tristagelr", "hold_ratio: 0.5"), curve_error="add up to 1"),
    case(
        "steps",
        using("warmupsteplr", "warmup_steps: 50, steps_per_epoch: 33, step_size: 10"),
        lrs={24: 5e-4, 361: 1e-3, 362: 1e-4, 692: 1e-5},
    ),
    case(
        "a tenth each epoch",
        using("warmupsteplr", "warmup_steps: 50, steps_per_epoch: 33"),
        finding=("ends-early", "gamma: 0.99"),
    ),
    case("its own epochs", "scheduler: warmupsteplr", note="an epoch to be 10,000 steps"),
    case(
        "cyclic, by steps",
        using("cycliclr", "base_lr: 0.1, max_lr: 0.3, step_size_up: 10"),
        lrs={0: 0.1, 5: 0.2, 10: 0.3, 20: 0.1},
    ),
    case(
        "our cosine in its keys",
        "",
        "--sched cosine",
        printed=using(
            RESTARTS.lower(), "first_cycle_steps: 1320, max_lr: 0.001, min_lr: 0, warmup_steps: 100"
        ),
    ),
)
def test_schedulers_with_lengths_or_levels_of_their_own(expect, keys, options, expected):
    expect(ESPNET, keys, options, expected)


def test_an_lr_that_only_the_hold_needs_is_asked_for(run):
    run("curve --sched", f"{EXPONENTIAL}(opt, 0.1, 0.01, 100, 10)").refused("--lr")


def test_a_fraction_of_an_epoch_is_refused_where_it_changes_the_curve(run):
    options = "--iters-per-epoch 10 --E 9 --interval fraction"
    run(f"curve {options} --sched", f"{RESTARTS}(opt, 3, 2)").refused("whole steps")
    run(f"curve {options} --sched", "WarmupStepLR(opt, 3)").refused("whole steps")


@pytest.mark.parametrize(
    ("sched", "step", "lr"),
    [
        (f"{RESTARTS}(opt, 10, 1, 1, 0, 4)", 10**12 - 3, 0.5),
        (f"{RESTARTS}(opt, 2, 2, 1, 0)", 2**39 - 2 + 2**38, 0.5),
        (f"{EXPONENTIAL}(opt, 1, 0.01)", 10**12 // 2, 0.1),
        ("TristageLR(opt, 10**12)", 10**12 * 3 // 4 - 1, 0.1),
    ],
)
def test_a_trillion_steps(run, sched, step, lr):
    (curve,) = run(f"curve --steps 1e12 --lr 1 --json --at {step} --sched", sched).json["curves"]
    assert curve["lr"] == pytest.approx([lr], rel=1e-12)
