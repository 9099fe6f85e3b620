"""A case on each side of every threshold. By default a run has 1,000 steps and a peak of 1e-3."""

import pytest
from pytest import param

import warmup_cli

EXCEEDS, DOMINATES, JUMP = "warmup-exceeds-run", "warmup-dominates", "jump-after-warmup"
EARLY, UNFINISHED, IMPLAUSIBLE = "ends-early", "decay-unfinished", "lr-implausible"
TEN_EPOCHS = {"N": 1000, "B": 10, "E": 10}


def codes(sched, **options):
    length = {} if "E" in options else {"steps": 1000}
    return [each.code for each in warmup_cli.check(sched=sched, **length, **options).findings]


def overlaid_line(warmup):
    return f"timm.PolyLRScheduler(1000, power=1, warmup_t={warmup}, t_in_epochs=False)"


@pytest.mark.parametrize(
    ("sched", "expected"),
    [
        param("hf.linear(200)", [], id="warmup-of-a-fifth"),
        param("hf.linear(201)", [DOMINATES], id="warmup-over-a-fifth"),
        param("hf.linear(999)", [DOMINATES], id="warmup-a-step-short-of-the-run"),
        param("hf.linear(1000)", [EXCEEDS], id="warmup-of-the-whole-run"),
        param("hf.linear(1000, 1500)", [EXCEEDS], id="no-decay-to-call-unfinished"),
        param("one_cycle(pct_start=0.5)", [], id="a-rise-is-no-warmup"),
        # Beneath the warmup, the line has fallen to 1 - w / 1000.
        param(overlaid_line(100), [], id="warmup-ends-at-0.9"),
        param(overlaid_line(101), [JUMP], id="warmup-ends-at-0.899"),
        # Step 999 has sin(pi / 2 * (999 - T) / T) ** 2 of the peak.
        param("CosineAnnealingLR(980)", [], id="climb-of-0.093%"),
        param("CosineAnnealingLR(979)", ["rebounds"], id="climb-of-0.103%"),
        param("CosineAnnealingLR(980, 5e-4)", [], id="climb-counts-from-the-floor"),
        param("hf.linear(0, 900)", [], id="zero-for-a-tenth"),
        param("hf.linear(0, 899)", [EARLY], id="zero-for-over-a-tenth"),
        param("hf.polynomial(0, 800, 1e-5)", [], id="floor-for-a-fifth"),
        param("hf.polynomial(0, 799, 1e-5)", [EARLY], id="floor-for-over-a-fifth"),
        param("hf.linear(10, 990)", [], id="short-by-a-warmup-of-1%"),
        param("hf.linear(11, 989)", [EARLY], id="short-by-a-warmup-of-over-1%"),
        param("hf.linear(11, 988)", [], id="short-by-more-than-the-warmup"),
        param("hf.linear(11, 990)", [], id="short-by-less-than-the-warmup"),
        param("hf.polynomial(11, 989, 1e-5)", [EARLY], id="short-by-the-warmup-at-a-floor"),
        # The run ends with 1 - 1000 / T of the way to the floor left.
        param("hf.linear(0, 2000)", [], id="ends-at-half"),
        param("hf.linear(0, 2001)", [UNFINISHED], id="ends-above-half"),
        param("hf.polynomial(0, 1111, 8e-4)", [], id="under-a-tenth-left"),
        param("hf.polynomial(0, 1112, 8e-4)", [UNFINISHED], id="over-a-tenth-left"),
        param("CosineAnnealingLR(1000, 9.99e-4)", [], id="floor-below-the-peak"),
        param("CosineAnnealingLR(1000, 1e-3)", [UNFINISHED], id="floor-at-the-peak"),
        param(overlaid_line(100.5), [JUMP], id="warmup-ends-at-the-next-whole-tick"),
    ],
)
def test_the_curve(sched, expected):
    assert codes(sched) == expected


@pytest.mark.parametrize(
    ("milestones", "options", "expected"),
    [
        param([5, 10], TEN_EPOCHS, [EARLY], id="all-at-most-E"),
        param([5, 11], TEN_EPOCHS, [], id="one-above-E"),
        param([1, 2], {"N": 1000, "B": 2, "E": 2}, [EARLY], id="two-epochs"),
        param([1], {"N": 1000, "B": 1, "E": 1}, [], id="one-epoch"),
        param([5, 10], {**TEN_EPOCHS, "interval": "epoch"}, [], id="ticks-by-epochs"),
        param([250, 400], {"N": 2, "B": 1, "E": 500}, [EARLY], id="two-steps-an-epoch"),
        param([250, 400], {"N": 2, "B": 2, "E": 1000}, [], id="one-step-an-epoch"),
        param([5, 10], {}, [], id="no-epochs"),
    ],
)
def test_milestones_that_look_like_epochs(milestones, options, expected):
    assert codes(f"MultiStepLR(opt, {milestones})", **options) == expected


@pytest.mark.parametrize(
    ("length", "options", "expected"),
    [
        param(2000, {"A": 2}, [UNFINISHED], id="A-times"),
        param(2000, {"W": 2}, [UNFINISHED], id="W-times"),
        param(2000, {"A": 3}, [], id="not-A-times"),
        param(1941, {"A": 2}, [UNFINISHED], id="within-3%-of-A-times"),
        param(1939, {"A": 2}, [], id="beyond-3%-of-A-times"),
    ],
)
def test_a_wrong_clock_counts_wherever_the_lr_ends(length, options, expected):
    assert codes(f"hf.linear(0, {length})", **options) == expected


@pytest.mark.parametrize(
    ("sched", "lr", "expected"),
    [
        param("cosine", 100, [], id="100"),
        param("cosine", 100.5, [IMPLAUSIBLE], id="over-100"),
        param("ExponentialLR(1.0115)", 1e-3, [], id="grows-to-91"),
        param("ExponentialLR(1.0116)", 1e-3, [IMPLAUSIBLE], id="grows-to-101"),
        param("StepLR(opt, 999, 2)", 60, [IMPLAUSIBLE], id="doubles-at-the-last-step"),
        param("StepLR(opt, 1000, 2)", 60, [], id="doubles-after-the-run"),
    ],
)
def test_an_lr_too_high_for_any_optimizer(sched, lr, expected):
    assert codes(sched, lr=lr) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        param("learning_rate: 0.99", [], id="default-adam-below-1"),
        param("learning_rate: 1.0", [IMPLAUSIBLE], id="default-adam-at-1"),
        param("learning_rate: 1.0\noptim: adamw_8bit", [IMPLAUSIBLE], id="named-adam-at-1"),
        param("learning_rate: 1.0\noptim: sgd", [], id="sgd-at-1"),
        param("learning_rate: 1.0\noptim: dadapt_adam", [], id="an-adam-that-finds-its-lr"),
        param("lr_scheduler_type: constant\nwarmup_steps: 0", [], id="no-warmup-to-read"),
        param("lr_scheduler_type: constant\nwarmup_steps: 1", ["warmup-ignored"], id="unread"),
        param(
            "lr_scheduler_type: constant\nwarmup_steps: 1\noptim: schedule_free_adamw",
            [],
            id="read-by-a-schedule-free-optimizer",
        ),
    ],
)
def test_what_depends_on_the_optimizer(write, keys, expected):
    config = write("c.yaml", f"per_device_train_batch_size: 2\n{keys}")
    assert codes(None, config=config) == expected


def test_a_floor_at_the_peak_is_not_also_a_wrong_clock():
    assert codes("CosineAnnealingLR(2000, 1e-3)", A=2) == [UNFINISHED]


def test_a_cooldown_is_not_a_flat_end(write):
    keys = "lr_base_size: 256\nbatch_size: 10\nepochs: 6\nwarmup_epochs: 0\ncooldown_epochs: 4"
    assert warmup_cli.check(config=write("c.yaml", keys), N=1000).findings == ()


@pytest.mark.parametrize(
    ("sched", "words"),
    [
        param(
            "hf.linear(25, 40)",
            "25 steps, but the run has 10. The highest LR is 0.00036, 36%",
            id="exceeds",
        ),
        param("hf.linear(3)", "3 of the 10 steps (30%)", id="dominates"),
        param(
            "hf.linear(0, 6)", "step 6 of 10. The LR then stays at 0 for 4 steps, 40%", id="early"
        ),
        param("CosineAnnealingLR(6)", "climbs again, to 0.0005 (50% of the peak)", id="rebounds"),
        param("hf.linear(0, 30)", "ends at LR 0.0007, 70% of the peak", id="unfinished"),
    ],
)
def test_the_figures_of_a_message_in_a_run_of_ten_steps(sched, words):
    (finding,) = warmup_cli.check(sched=sched, steps=10).findings
    assert words in finding.message
