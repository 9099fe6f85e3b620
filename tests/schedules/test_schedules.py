"""Own schedules, pasted calls and clocks. Library formulas are in test_parity."""

import math

import pytest

from warmup_cli.frameworks.registry import CATALOG


def lrs(run, sched, options):
    return run(f"curve {options} --json --sched", sched).json["curves"][0]["lr"]


@pytest.mark.parametrize(
    ("sched", "expected"),
    [
        ("constant", [1, 1, 1, 1]),
        ("linear", [1, 0.775, 0.55, 0.1]),
        ("polynomial", [1, 0.60625, 0.325, 0.1]),
        ("Cosine", [1, 0.55 + 0.45 / math.sqrt(2), 0.55, 0.1]),
        ("inverse-sqrt", [1, math.sqrt(20 / 45), math.sqrt(20 / 70), math.sqrt(20 / 150)]),
        ("wsd(decay=100)", [1, 0.775, 0.55, 0.1]),
        ("wsd('50%', '1-sqrt')", [1, 1, 1 - 0.9 * math.sqrt(10 / 60), 0.1]),
        ("sgdr(period=50, decay=0.5)", [1, 0.55, 0.5, 0.1 + 0.075 * (1 + math.cos(0.6 * math.pi))]),
        ("restarts(25, mul=2)", [1, 1, 0.55, 0.55 + 0.45 * math.cos(0.55 * math.pi)]),
        ("step", [1, 1, 0.1, 0.1]),
        ("step(at=[45, '50%'], gamma=0.5)", [1, 0.5, 0.25, 0.25]),
        ("exponential", [1, 0.1**0.25, 0.1**0.5, 0.1]),
    ],
)
def test_own_schedules(run, sched, expected):
    options = "--steps 120 --warmup 20 --lr 1 --warmup-lr 0.2 --at 0,10,20,45,70,150"
    if sched != "constant":
        options += " --min-lr 0.1"
    assert lrs(run, sched, options) == pytest.approx([0.2, 0.6, *expected])


def test_noam_is_the_papers_formula(run):
    expected = [2 * 256**-0.5 * min(s**-0.5, s * 40**-1.5) for s in (1, 39, 40, 41, 900)]
    found = lrs(run, "noam(d_model=256, factor=2)", "--steps 900 --warmup 40 --at 0,38,39,40,899")
    assert found == pytest.approx(expected)


def test_one_cycle_defaults_are_torchs(run):
    options = "--steps 777 --every 1"
    assert lrs(run, "one_cycle", options) == pytest.approx(
        lrs(run, "OneCycleLR(opt, 1e-3)", options)
    )


@pytest.mark.parametrize(
    "line",
    [
        "CosineAnnealingLR(100)",
        "torch.CosineAnnealingLR(opt, 100)",
        "  self.sched = torch.optim.lr_scheduler.CosineAnnealingLR(\n  self.opt, T_max=2 *"
        " 50, verbose=v,\n)  # note",
        "return lr_scheduler.CosineAnnealingLR(optimizer=opts[0], T_max=201 // 2, last_epoch=-1)",
        "CosineAnnealingLR(SGD(net.parameters(), **kwargs), 100.0),",
        "get_scheduler('cosine', optimizer, 0, 100)",
        "transformers.get_scheduler(name='cosine_with_min_lr', optimizer=o,"
        " num_warmup_steps=0, num_training_steps=100, scheduler_specific_kwargs={'min_lr': 0})",
        "get_cosine_schedule_with_warmup(optimizer, 0, 100)",
        "timm.scheduler.CosineLRScheduler(optimizer, 100, t_mul=1.0)",
    ],
)
def test_lines_as_they_are_pasted(run, line):
    assert lrs(run, line, "--lr 2 --at 0,50") == pytest.approx([2, 1])


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("cosin", "cosine"),
        ("WarmupLR", "deepspeed.WarmupLR, espnet.WarmupLR, wenet.WarmupLR"),
        ("mmengine.CosineAnnealingLR(T_max=5)", "torch.CosineAnnealingLR"),
        ("ReduceLROnPlateau(opt)", "depends on the loss"),
        ("CosineAnnealingLR(opt, T_max=args.epochs)", "T_max"),
        ("CosineAnnealingLR(opt, len(loader) * 3)", "T_max"),
        ("CosineAnnealingLR(T_max=9**9**9)", "T_max"),
        ("CosineAnnealingLR(T_max=1/0)", "T_max"),
        ("CosineAnnealingLR(T_max=1e999)", "T_max"),
        ("CosineAnnealingLR(T_max='a' * 10000000000)", "T_max"),
        ("CosineAnnealingLR(T_maks=5)", "T_max?"),
        ("CosineAnnealingLR(5, T_max=5)", "twice"),
        ("CosineAnnealingLR(opt, **config)", "**"),
        ("CosineAnnealingWarmRestarts(opt, 10.0)", "T_0"),
        ("StepLR(opt)", "step_size"),
        ("SequentialLR(opt, [warm, decay], [5])", "schedulers"),
        ("SequentialLR(opt, [LinearLR(opt), StepLR(opt, 3)], [])", "milestones"),
        ("OneCycleLR(opt, [0.1, 0.2])", "parameter groups"),
        ("CosineLRScheduler(9, noise_range_t=1, noise_pct=0)", "noise_pct"),
        ("ExponentialLR(opt, 10)", "overflows"),
        ("wsd(decay=20%)", "quote"),
        ("cosine(" + "[" * 60 + "]" * 60 + ")", "nested"),
        ("x" * 10001, "10,000"),
        ("", "--sched"),
    ],
    ids=lambda value: value[:40],
)
def test_bad_calls(run, line, mention):
    run("curve --sched", line).refused(mention)


def test_a_call_is_never_run(run, tmp_path):
    mark = tmp_path / "ran"
    run("curve --sched", f"StepLR(open({str(mark)!r}, 'w'), open({str(mark)!r}, 'w'))").refused()
    assert not mark.exists()


def test_options_fill_a_librarys_arguments(run):
    curve = run(
        "curve --steps 500 --warmup 10% --min-lr 1e-4 --json --sched deepspeed.WarmupCosineLR"
    )
    assert (
        "total_num_steps=500, warmup_min_ratio=0.0, warmup_num_steps=50, cos_min_ratio=0.1"
        in curve.out
    )
    run("curve --warmup 5 --sched 'StepLR(opt, 3)'").refused("--warmup")
    run("curve --warmup 5 --sched 'hf.linear(num_warmup_steps=6)'").refused(
        "num_warmup_steps", "twice"
    )


def test_a_part_of_a_sequence_takes_its_own_stretch_of_the_run(run):
    line = "SequentialLR(opt, [LinearLR(opt, 0.5, 1.0, 10), CosineAnnealingLR(opt)], [10])"
    assert lrs(run, line, "--lr 1 --steps 110 --at 0,10,60") == pytest.approx([0.5, 1, 0.5])


def test_where_the_real_scheduler_raises(run):
    run("curve --steps 1000 --sched 'OneCycleLR(opt, 0.1, total_steps=500)'").refused("step 501")
    run("curve --at 900 --format csv --sched 'OneCycleLR(opt, 0.1, 500)'").refused("step 501")
    run("curve --at 2.5 --format csv --sched 'CosineLRScheduler(9, noise_range_t=1)'").refused(
        "whole"
    )


@pytest.mark.parametrize(
    ("options", "sched", "expected"),
    [
        (
            "--trainer accelerate --W 2 --steps 1000 --at 25,50,500",
            "hf.linear(100, 1000)",
            [0.5, 1, 0],
        ),
        (
            "--trainer accelerate --W 4 --steps 1000 --warmup 100 --at 50,550",
            "hf.linear",
            [0.5, 0.5],
        ),
        (
            "--trainer megatron --global-batch 8 --steps 20 --at 5",
            "OptimizerParamScheduler(o, 0, 1, 0, 80, 160, 'linear')",
            [0.5],
        ),
        ("--iters-per-epoch 10 --E 9 --interval epoch --at 29,30", "StepLR(opt, 3)", [1, 0.1]),
        ("--iters-per-epoch 10 --E 4 --at 19,20", "CosineLRScheduler(4)", [0.5 + 0.5**1.5, 0.5]),
        ("--iters-per-epoch 10 --E 4 --at 2", "CosineLRScheduler(4, t_in_epochs=False)", [0.5]),
        ("--iters-per-epoch 10 --E 3 --interval fraction --at 15", "CosineAnnealingLR(3)", [0.5]),
        (
            "--trainer deepspeed --iters-per-epoch 5 --A 2 --E 4 --interval epoch --at 1,2,4,5",
            "StepLR(opt, 1)",
            [1, 0.1, 0.1, 0.01],
        ),
        (
            "--trainer wenet --steps 99 --at 0,1,2",
            "wenet.WarmupLR(warmup_steps=10)",
            [0.1, 0.1, 0.2],
        ),
        ("--at 0", "CosineAnnealingLR(opt, 100, last_epoch=49)", [0.5]),
        (
            "--at 20.5",
            "CosineAnnealingWarmRestarts(opt, 7, 1)",
            [(1 + math.cos(math.pi * 6.5 / 7)) / 2],
        ),
    ],
)
def test_clocks(run, options, sched, expected):
    assert lrs(run, sched, f"--lr 1 {options}") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("sched", "total"),
    [
        ("cosine", 1000),
        ("hf.linear", 1000),
        ("hf.linear(5, 70)", 70),
        ("CosineLRScheduler(10, cycle_mul=2, cycle_limit=3)", 70),
        ("PolynomialLR()", 5),
        ("espnet.WarmupLR", 1000),
    ],
)
def test_with_no_run_the_length_is_the_schedules_own_or_assumed(run, sched, total):
    result = run("curve --json --sched", sched)
    assert (result.json["total_steps"], result.codes) == (total, [])
    assert f"assumed {total:,} steps" in result.err


@pytest.mark.parametrize("spec", CATALOG.every_spec(), ids=lambda spec: spec.name)
def test_schedules_describes_each_one(run, spec):
    assert spec.names[0] in run("schedules").out
    page = run(f"schedules {spec.name}").out
    assert all(name in page for name in spec.arguments)
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.parametrize(
    ("typed", "warmup"),
    [
        ("int(1000 * 0.0157)", 15),
        ("max(7, 1000 // 200)", 7),
        ("math.ceil(1001 / 10)", 101),
        ("round(2**4.5) % 10", 3),
        ("min(abs(-40), 10**2)", 40),
    ],
)
def test_arithmetic_in_a_pasted_call(run, typed, warmup):
    assert (
        run("plan --steps 1000 --json --sched", f"hf.linear(opt, {typed})").json["warmup"] == warmup
    )


@pytest.mark.parametrize("typed", ["9**9**9", "int(x)", "math.sqrt(-1)", "(-8)**0.5", "max()"])
def test_arithmetic_that_cannot_be_worked_out(run, typed):
    run("plan --steps 1000 --sched", f"hf.linear(opt, {typed})").refused("cannot work out")


@pytest.mark.parametrize(
    "call",
    [
        "PolyLRScheduler(opt, 0.01, 1000)",
        "PolyLRScheduler(opt, 1, 1000)",
        "WarmupCosineLR(opt, 10, 1000)",
    ],
)
def test_a_projects_own_class_of_the_same_name_is_refused(run, call):
    run("curve --steps 1000 --sched", call).refused("a project's own")


@pytest.mark.parametrize(
    "call", ["timm.PolyLRScheduler(opt, 1000, 20)", "PolyLRScheduler(opt, 1000, power=20)"]
)
def test_a_prefix_or_a_keyword_vouches_for_the_library(run, call):
    assert lrs(run, call, "--lr 1 --steps 1000 --at 500") == pytest.approx([0.5**20])


def test_lightning_ticks_by_epochs_unless_told_otherwise(run):
    options = "--trainer lightning --iters-per-epoch 10 --E 4 --lr 1 --at 2,20"
    assert lrs(run, "CosineAnnealingLR(4)", options) == pytest.approx([1, 0.5])
    assert lrs(run, "CosineAnnealingLR(4)", f"{options} --interval step") == pytest.approx([0.5, 0])
