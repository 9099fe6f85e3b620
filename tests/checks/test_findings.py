import re

import pytest

from warmup_cli.schedules import own

EPOCHS = "--N 50000 --B 128 --E 100"


@pytest.mark.parametrize("length", ["--steps 60", "--steps 1003", "--steps 1T", EPOCHS])
@pytest.mark.parametrize("spec", own.LIBRARY.specs, ids=lambda spec: spec.name)
def test_own_schedules_are_healthy(run, spec, length):
    assert run(f"check {length} --sched {spec.name} --json").codes == []


@pytest.mark.parametrize(
    ("options", "sched"),
    [
        ("--steps 1", "cosine"),
        ("--steps 3 --warmup 0", "linear"),
        ("--steps 1000 --warmup 200", "cosine"),
        ("--steps 1000 --min-lr 8e-4", "cosine"),
        ("--steps 1000", "OneCycleLR(opt, 0.1, three_phase=True)"),
        ("--steps 1000", "MultiStepLR(opt, [300, 600])"),
        ("--steps 1000", "CosineAnnealingLR(998)"),
        ("--steps 1000", "CosineAnnealingWarmRestarts(opt, 100)"),
        ("--steps 1000", "hf.cosine(num_cycles=1.5)"),
        ("--steps 1000", "hf.cosine_with_restarts(num_cycles=3)"),
        ("--steps 1000 --warmup 50", "hf.linear(num_training_steps=900)"),
        ("--steps 1000", "hf.constant"),
        ("--steps 1000 --warmup 2", "deepspeed.WarmupDecayLR(warmup_type='linear')"),
        ("--steps 1000", "OptimizerParamScheduler(lr_decay_style='inverse-square-root')"),
        (
            "--steps 1000",
            "SequentialLR(opt, [LinearLR(opt, 0.1, 1.0, 50), CosineAnnealingLR(opt, 750),"
            " ConstantLR(opt, 0.01, 999)], [50, 800])",
        ),
        ("--steps 1000 --trainer accelerate --W 8", "hf.cosine"),
        (f"{EPOCHS} --interval epoch", "CosineAnnealingLR(100)"),
        (f"{EPOCHS} --interval epoch", "ExponentialLR(0.9)"),
        (EPOCHS, "CosineLRScheduler(100, warmup_t=5, noise_range_t=3)"),
    ],
)
def test_no_false_alarm(run, options, sched):
    result = run(f"check {options} --strict --sched", sched)
    assert (result.code, result.out[:11]) == (0, "All is well")


@pytest.mark.parametrize(
    ("options", "sched", "code", "words"),
    [
        ("--steps 11 --warmup 100", "cosine", "warmup-exceeds-run", "highest LR is 0.0001"),
        ("--steps 5000", "cosine", "warmup-dominates", "--warmup smooth"),
        ("--steps 30", "cosine", "warmup-dominates", "--warmup 3"),
        ("--steps 1000 --warmup 201", "cosine", "warmup-dominates", "--warmup 100"),
        ("--steps 1000", "hf.linear(500)", "warmup-dominates", "num_warmup_steps=100"),
        (EPOCHS, "CosineLRScheduler(100, warmup_t=500)", "warmup-exceeds-run", "500 is in epochs"),
        ("--steps 500 --warmup 20", "hf.constant", "warmup-ignored", "hf.constant_with_warmup"),
        (
            "--steps 1000",
            "CosineLRScheduler(400, cycle_limit=2, cycle_mul=1.5, warmup_t=150)",
            "jump-after-warmup",
            "warmup_prefix=True",
        ),
        (
            "--steps 1000 --trainer accelerate --W 2",
            "hf.linear(100, 1000)",
            "ends-early",
            r"step 500 .*\(x W\).*=2000 and num_warmup_steps=200",
        ),
        (
            "--steps 1000 --trainer megatron --global-batch 8",
            "OptimizerParamScheduler(lr_warmup_steps=8, lr_decay_steps=1000,"
            " lr_decay_style='cosine')",
            "ends-early",
            "lr_decay_steps=8000",
        ),
        (
            "--steps 1000 --trainer accelerate --W 2",
            "OneCycleLR(opt, 0.1, 1000)",
            "ends-early",
            "total_steps=2000",
        ),
        ("--steps 1000", "CosineLRScheduler(1000, cycle_limit=0)", "ends-early", "cycle_limit=1"),
        ("--steps 1T", "PolynomialLR()", "ends-early", "total_iters=1000000000000"),
        (EPOCHS, "StepLR(opt, 30)", "ends-early", "--interval epoch"),
        (EPOCHS, "CosineAnnealingLR(100)", "rebounds", "T_max=39100.*--interval epoch"),
        ("--steps 1T", "CosineAnnealingLR(7)", "rebounds", "100% of the peak"),
        ("--steps 1000", "hf.cosine(num_cycles=1)", "rebounds", "num_cycles=0.5"),
        (f"{EPOCHS} --interval epoch", "CosineAnnealingLR(39100)", "decay-unfinished", "T_max=100"),
        ("--steps 1000 --A 8", "hf.linear(10, 8000)", "decay-unfinished", "x A = 8"),
        ("--steps 80", "CosineAnnealingWarmRestarts(10, 2)", "decay-unfinished", "70 or 150"),
        ("--steps 1000 --lr 4e-4 --min-lr 4e-4", "cosine", "decay-unfinished", "--min-lr 4.0e-05"),
    ],
)
def test_each_finding_gives_its_cause_and_a_fix(run, options, sched, code, words):
    result = run(f"check {options} --json --sched", sched)
    (finding,) = result.json["findings"]
    assert finding["code"] == code
    assert re.search(words, f"{finding['message']} {finding['fix']}")
    assert result.code == (code in ("warmup-exceeds-run", "ends-early", "rebounds"))


def test_a_comparison_names_the_schedule_at_fault(run):
    result = run("curve --steps 1000 --json --sched cosine --sched 'CosineAnnealingLR(100)'")
    assert [finding["message"].split(":")[0] for finding in result.json["findings"]] == [
        "torch.CosineAnnealingLR"
    ]


def test_a_wrong_clock_behind_a_long_warmup_gets_one_fix(run):
    line = "check --N 52002 --B 4 --E 3 --A 16 --json --sched"
    (finding,) = run(line, "hf.linear(3900, 39003)").json["findings"]
    assert "x A = 16): use num_training_steps=2439 and num_warmup_steps=244" in finding["fix"]
    assert run(line, "hf.linear(244, 2439)").codes == []


@pytest.mark.parametrize(
    ("options", "sched", "words"),
    [
        (f"{EPOCHS} --interval epoch", "StepLR(opt, 11730)", "before the first drop"),
        (EPOCHS, "hf.linear(0.1)", "not a share"),
        ("--steps 100 --warmup-lr 1", "cosine", "above the peak"),
        ("--steps 100 --lr 1", "noam", "--lr does not set it"),
        ("--trainer hf-legacy --N 3 --B 1 --A 8 --E 99", "cosine", "fewer steps"),
    ],
)
def test_what_is_odd_but_may_be_meant_is_a_note(run, options, sched, words):
    result = run(f"check {options} --strict --sched", sched)
    assert result.code == 0
    assert words in " ".join(result.err.split())
