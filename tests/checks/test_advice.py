"""The exact values that fixes give. A warmup is brought down to a tenth of the run."""

import pytest
from pytest import param

STEPS = "--steps 1000"
EPOCHS = "--N 1000 --B 10 --E 20"  # 100 steps an epoch, and 2,000 in all
ACCELERATE = f"{STEPS} --trainer accelerate --W 4"  # 4 ticks a step
MEGATRON = f"{STEPS} --trainer megatron --global-batch 16"  # 16 ticks a step
HF = "per_device_train_batch_size: 2\nmax_steps: 1000\n"
TIMM = "lr_base_size: 256\nbatch_size: 10\nepochs: 20\nlr: 0.1\n"
BY_EPOCH = "step the scheduler once an epoch: use --interval epoch"
BY_STEP = "step the scheduler after each optimizer step: use --interval step"


def megatron(warmup, length):
    return (
        f"OptimizerParamScheduler(lr_warmup_steps={warmup}, lr_decay_steps={length},"
        " lr_decay_style='linear')"
    )


def sequential(warmup, length):
    parts = f"LinearLR(opt, 0.1, 1.0, {warmup}), CosineAnnealingLR(opt, {length})"
    return f"SequentialLR(opt, [{parts}], [{warmup}])"


def after_a_hold(part):
    parts = f"LinearLR(opt, 0.1, 1.0, 50), ConstantLR(opt, 1.0, 50), {part}"
    return f"SequentialLR(opt, [{parts}], [50, 100])"


@pytest.fixture
def fix(run):
    def fix(options, sched=None):
        result = run(f"check {options} --json", *(["--sched", sched] if sched else []))
        (text,) = {finding["fix"] for finding in result.json["findings"]}
        return text

    return fix


@pytest.mark.parametrize(
    ("options", "sched", "expected"),
    [
        param(f"{STEPS} --warmup 300", "linear", "use --warmup 100", id="flag"),
        param(f"{ACCELERATE} --warmup 300", "hf.linear", "use --warmup 100", id="flag-in-steps"),
        param(ACCELERATE, "hf.linear(1200, 4000)", "use num_warmup_steps=400", id="accelerate"),
        param(MEGATRON, megatron(4800, 16000), "use lr_warmup_steps=1600", id="megatron"),
        param(
            STEPS,
            "NoamHoldAnnealing(max_steps=1000, warmup_ratio=0.3)",
            "use warmup_ratio=0.1",
            id="share",
        ),
        param(STEPS, "hf.linear(300, 1500)", "use num_warmup_steps=100", id="not-the-length"),
        param("--steps 9 --warmup 5", "linear", "use --warmup 0", id="under-ten-steps"),
        param(
            EPOCHS,
            "CosineLRScheduler(20, warmup_t=5, warmup_prefix=True)",
            "it is stepped once an epoch, so its warmup of 5 is in epochs: use warmup_t=2",
            id="epochs",
        ),
        param(
            "--N 1000 --B 10 --E 19",
            "CosineLRScheduler(19, warmup_t=4, warmup_prefix=True)",
            "it is stepped once an epoch, so its warmup of 4 is in epochs: use warmup_t=1",
            id="whole-epochs",
        ),
        param(
            EPOCHS,
            "CosineLRScheduler(warmup_t=20)",
            f"it is stepped once an epoch, so its warmup of 20 is in epochs; {BY_STEP}",
            id="meant-in-steps",
        ),
        param(
            STEPS,
            "NoamHoldAnnealing(max_steps=1300, warmup_ratio=0.3)",
            "use warmup_ratio=0.077",
            id="share-of-its-own-length",
        ),
        param(
            EPOCHS,
            "CosineLRScheduler(20, warmup_t=500)",
            "it is stepped once an epoch, so its warmup of 500 is in epochs: use warmup_t=2",
            id="steps-are-not-advised-as-epochs",
        ),
        # Beneath a drop: half the warmup, at most 5% of the run; then 1/4 and 1/16 of that.
        param(f"{STEPS} --warmup 80", "step([60])", "use --warmup 40", id="jump-half"),
        param(f"{STEPS} --warmup 150", "step([60])", "use --warmup 50", id="jump-5%"),
        param(f"{STEPS} --warmup 150", "step([30])", "use --warmup 12", id="jump-1/4"),
        param("--steps 2000 --warmup 300", "step([10])", "use --warmup 6", id="jump-1/16"),
    ],
)
def test_a_warmup_in_its_own_unit(fix, options, sched, expected):
    assert fix(options, sched).partition(". That also")[0] == expected


@pytest.mark.parametrize(
    ("options", "sched", "why", "change"),
    [
        param(STEPS, "hf.linear(30, 700)", "", "num_training_steps=1000", id="short"),
        param(STEPS, "hf.linear(30, 2500)", "", "num_training_steps=1000", id="long"),
        param(
            STEPS,
            "hf.linear(30, 970)",
            "subtracted once more",
            "num_training_steps=1000",
            id="less-warmup",
        ),
        param(
            STEPS, "hf.linear(30, 500)", "sized for 1/2 of", "num_training_steps=1000", id="half"
        ),
        param("--steps 10k", "PolynomialLR(4951)", "for 1/2", "total_iters=10000", id="about-half"),
        param("--steps 10k", "PolynomialLR(4949)", "", "total_iters=10000", id="over-1%-from-half"),
        param("--steps 6400", "PolynomialLR(100)", "sized for 1/64", "total_iters=6400", id="1/64"),
        param("--steps 6500", "PolynomialLR(100)", "", "total_iters=6500", id="1/65"),
        param(
            f"{STEPS} --A 3", "hf.linear(30, 3000)", "x A = 3", "num_training_steps=1000", id="x-A"
        ),
        param(f"{STEPS} --W 5", "PolynomialLR(5000)", "x W = 5", "total_iters=1000", id="x-W"),
        param(
            f"{STEPS} --A 3 --W 5",
            "PolynomialLR(15000)",
            "x A * W = 15",
            "total_iters=1000",
            id="x-AW",
        ),
        param(
            f"{STEPS} --A 4",
            "PolynomialLR(250)",
            "divided by A = 4",
            "total_iters=1000",
            id="over-A",
        ),
        param(
            EPOCHS, "hf.linear(10, 100)", "for one epoch", "num_training_steps=2000", id="one-epoch"
        ),
        param(
            "--N 1000 --B 10 --E 2",
            "PolynomialLR(100)",
            "for one epoch",
            "total_iters=200",
            id="one-of-two",
        ),
        param(ACCELERATE, "hf.linear(120, 3000)", "", "num_training_steps=4000", id="accelerate"),
        param(MEGATRON, megatron(160, 12000), "", "lr_decay_steps=16000", id="megatron"),
        param(f"{EPOCHS} --interval epoch", "CosineAnnealingLR(13)", "", "T_max=20", id="epochs"),
        param(STEPS, sequential(50, 700), "", "T_max=950 in CosineAnnealingLR", id="last-part"),
        param(
            EPOCHS,
            "PolynomialLR(20)",
            "sized in epochs",
            f"total_iters=2000, or {BY_EPOCH}",
            id="epochs-for-steps",
        ),
        param(
            f"{EPOCHS} --interval epoch",
            "PolynomialLR(2000)",
            "sized in steps",
            f"total_iters=20, or {BY_STEP}",
            id="steps-for-epochs",
        ),
        param(
            "--N 2 --B 1 --E 500",
            "PolynomialLR(500)",
            "sized in epochs",
            f"total_iters=1000, or {BY_EPOCH}",
            id="two-steps-an-epoch",
        ),
        param(
            "--N 1000 --B 1 --E 1 --interval epoch",
            "PolynomialLR(9)",
            "",
            "total_iters=1",
            id="one-tick",
        ),
    ],
)
def test_a_length_is_changed_and_not_the_warmup_beside_it(fix, options, sched, why, change):
    cause, _, advice = fix(options, sched).partition("use ")
    assert advice == change
    assert why in cause if why else not cause


@pytest.mark.parametrize(
    ("options", "sched", "change"),
    [
        param(
            ACCELERATE,
            "hf.linear(30, 1000)",
            "num_training_steps=4000 and num_warmup_steps=120",
            id="accelerate",
        ),
        param(
            MEGATRON,
            megatron(32, 1000),
            "lr_decay_steps=16000 and lr_warmup_steps=512",
            id="megatron",
        ),
        param(
            EPOCHS,
            "hf.linear(1, 20)",
            "num_training_steps=2000 and num_warmup_steps=100",
            id="epochs",
        ),
        param(
            f"{EPOCHS} --interval epoch",
            "hf.linear(300, 2000)",
            "num_training_steps=20 and num_warmup_steps=3",
            id="steps",
        ),
        param(
            f"{ACCELERATE} --warmup 30",
            "hf.linear(num_training_steps=1000)",
            "num_training_steps=4000",
            id="not-a-flag",
        ),
        param(
            f"{EPOCHS} --interval epoch",
            "hf.linear(2, 2000)",
            "num_training_steps=20 and num_warmup_steps=1",
            id="up-to-a-whole-epoch",
        ),
    ],
)
def test_a_warmup_on_the_same_wrong_clock_is_scaled_too(fix, options, sched, change):
    assert fix(options, sched).partition(": use ")[2].partition(", or ")[0] == change


@pytest.mark.parametrize(
    ("options", "sched", "ending"),
    [
        param(
            EPOCHS,
            "MultiStepLR(opt, [8, 15])",
            f"use milestones=[800, 1500], or {BY_EPOCH}",
            id="milestones",
        ),
        param(
            f"{EPOCHS} --warmup 0", "step([8, 15])", "use at=['8ep', '15ep']", id="own-milestones"
        ),
        param(EPOCHS, "StepLR(opt, 7)", f"{BY_EPOCH}, or use step_size=700", id="period"),
        param(
            EPOCHS, "ExponentialLR(0.9)", f"100 times an epoch; {BY_EPOCH}", id="factor-per-epoch"
        ),
        # 0.01 ** (1 / n) is 0.995405 for 1000 ticks, 0.994896 for 900, and 0.9120 for 50 drops.
        param(STEPS, "ExponentialLR(0.9)", "too fast: use gamma=0.99541", id="factor"),
        param(
            f"{STEPS} --warmup 100",
            "exponential(0.9)",
            "use gamma=0.9949",
            id="factor-after-warmup",
        ),
        param(STEPS, "StepLR(opt, 20)", "use gamma=0.912", id="factor-per-drop"),
        # 0.1 ** (1 / 1000) is 0.997700.
        param(
            f"{STEPS} --warmup 0 --min-lr 1e-4",
            "exponential(0.9)",
            "use gamma=0.9977",
            id="factor-to-floor",
        ),
        param(
            STEPS,
            "CosineAnnealingWarmRestarts(450)",
            "use T_0=500, or end the run after 900 or 1,350 steps",
            id="cycle",
        ),
        param(
            STEPS,
            "CosineAnnealingWarmRestarts(3000)",
            "use T_0=1000, or end the run after 3,000 steps",
            id="first-cycle",
        ),
        # Three cycles fill the 900 steps after the warmup.
        param(
            f"{STEPS} --warmup 100",
            "restarts(280)",
            "use period=300, or end the run after 940 or 1,220 steps",
            id="cycle-after-warmup",
        ),
        param(STEPS, "CosineAnnealingLR(1000, 0.002)", "use eta_min=0.0001", id="floor"),
        param(
            STEPS,
            "hf.cosine_with_min_lr(0, min_lr_rate=1)",
            "use min_lr_rate=0.1",
            id="floor-as-share",
        ),
        param(f"{STEPS} --lr 3e4", "cosine", "minus sign: use --lr 0.0003", id="lost-minus"),
        param(f"{STEPS} --lr 2.5e3", "cosine", "minus sign: use --lr 0.0025", id="lost-minus-of-3"),
        param(
            STEPS, "StepLR(opt, 15, 1.25)", "not divided: use gamma=0.8", id="factor-upside-down"
        ),
        param(
            f"{STEPS} --warmup 10 --warmup-lr 500", "cosine", "use --warmup-lr 0", id="high-start"
        ),
        param(
            STEPS,
            "hf.constant(10)",
            "use --sched 'hf.constant_with_warmup(num_warmup_steps=10)'",
            id="unread-warmup",
        ),
        param(
            STEPS,
            "timm.PolyLRScheduler(1000, 1, warmup_t=150, t_in_epochs=False)",
            "use warmup_prefix=True, or a shorter warmup",
            id="jump",
        ),
        param(
            STEPS,
            sequential(300, 700),
            "use total_iters=100 in LinearLR and milestones=[100]"
            " and T_max=900 in CosineAnnealingLR",
            id="three-values",
        ),
        param(
            f"{STEPS} --warmup 0 --min-lr 1e-4",
            "exponential(0.9999)",
            "too slow: use gamma=0.9977",
            id="factor-too-slow",
        ),
        param(
            STEPS,
            "CosineAnnealingWarmRestarts(300)",
            "use T_0=334, or end the run after 900 or 1,200 steps",
            id="cycle-rounds-up",
        ),
        param(
            f"{STEPS} --lr 3e4", "PolynomialLR(1000)", "use --lr 0.0003", id="lr-beside-a-library"
        ),
        param(
            STEPS,
            after_a_hold("PolynomialLR(opt, 600)"),
            "use total_iters=900 in PolynomialLR",
            id="length-of-a-part",
        ),
        param(
            STEPS,
            after_a_hold("CosineAnnealingLR(opt, 900, 0.002)"),
            "use eta_min=0.0001 in CosineAnnealingLR",
            id="floor-of-a-part",
        ),
        param(
            STEPS,
            after_a_hold("CosineAnnealingWarmRestarts(opt, 280)"),
            "T_0=300 in CosineAnnealingWarmRestarts, or end the run after 940 or 1,220 steps",
            id="period-of-a-part",
        ),
        param(
            STEPS,
            after_a_hold("StepLR(opt, 100, 8)"),
            "use gamma=0.125 in StepLR",
            id="factor-of-a-part",
        ),
        param(
            f"{STEPS} --warmup 0 --min-lr 8e-4",
            "restarts(600)",
            "use period=500, or end the run after 600 or 1,200 steps",
            id="nearer-end-of-a-cycle",
        ),
    ],
)
def test_other_values(fix, options, sched, ending):
    assert fix(options, sched)[-len(ending) :] == ending


@pytest.mark.parametrize(
    ("keys", "options", "ending"),
    [
        param(f"{HF}warmup_steps: 300", "", "use warmup_steps: 100", id="steps"),
        param(f"{HF}warmup_ratio: 0.3", "", "use warmup_ratio: 0.1", id="share"),
        param(f"{HF}warmup_steps: 30", "--warmup 300", "use --warmup 100", id="flag-over-key"),
        param(
            f"{TIMM}warmup_epochs: 5\nsched: step", "--N 1000", "use warmup_epochs: 2", id="epochs"
        ),
        param(
            f"{TIMM}warmup_epochs: 5\nsched: step\nsched_on_updates: true",
            "--N 1000",
            "use warmup_epochs: 2",
            id="epochs-on-a-step-clock",
        ),
        param(
            f"{HF}learning_rate: 50",
            "",
            "use learning_rate: 0.0001, or whichever LR was meant",
            id="lr",
        ),
        param(
            f"{HF}warmup_steps: 9\nlr_scheduler_type: constant",
            "",
            "use lr_scheduler_type: constant_with_warmup",
            id="schedule",
        ),
        param(
            f"{HF}warmup_steps: 9",
            "--sched 'StepLR(opt, 400)'",
            "use warmup_steps: 0, or a schedule that warms up",
            id="unread-warmup",
        ),
    ],
)
def test_a_fix_is_in_the_key_that_was_typed(fix, write, keys, options, ending):
    text = fix(f"{write('c.yaml', keys)} {options}")
    assert text.removesuffix(f", or {BY_STEP}")[-len(ending) :] == ending


@pytest.mark.parametrize(
    ("options", "sched", "sentence"),
    [
        # The last LR is 1e-3 * sqrt(w / 999), and for noam 1 / sqrt(512 * 1000) whatever w is.
        param(
            "--warmup 900",
            "inverse_sqrt",
            "That also lowers the later LRs: the last goes from 0.000949 to 0.000316.",
            id="lowers",
        ),
        param(
            "--warmup 999",
            "inverse_sqrt",
            "That also lowers the later LRs: the last goes from 0.001 to 0.000316.",
            id="warmup-ends-at-the-last-step",
        ),
        param("--warmup 1000", "inverse_sqrt", "", id="no-later-lr"),
        # With a timescale s it is 1e-3 * sqrt(s / (999 - w + s)).
        param("", "hf.inverse_sqrt(300, timescale=1200)", "", id="4.9%-lower"),
        param(
            "",
            "hf.inverse_sqrt(300, timescale=1100)",
            "That also lowers the later LRs: the last goes from 0.000782 to 0.000742.",
            id="5.1%-lower",
        ),
        param("--warmup 900", "noam", "", id="same-tail"),
        param("--warmup 900", "linear", "", id="decay-to-a-floor"),
    ],
)
def test_a_side_effect_is_said(fix, options, sched, sentence):
    assert fix(f"{STEPS} {options}", sched).partition(". ")[2] == sentence


def test_a_fix_that_lengthens_the_run_says_so(run, write):
    # timm adds a warmup that is a prefix to its 20 epochs.
    config = write("c.yaml", f"{TIMM}warmup_epochs: 4\nsched: poly\ndecay_rate: 1")
    (finding,) = run(f"check {config} --N 1000 --json").json["findings"]
    assert finding["fix"].endswith("or a shorter warmup. The run then takes 2,400 steps.")


@pytest.mark.parametrize(
    ("options", "sched"),
    [
        param(STEPS, "StepLR(opt, 5, 0.1)", id="no-epochs"),
        param(f"{EPOCHS} --interval epoch", "StepLR(opt, 1, 0.001)", id="already-by-epoch"),
        param(f"{EPOCHS} --warmup 0", "exponential(gamma=0.5)", id="our-own-schedule"),
    ],
)
def test_a_fast_decay_is_not_blamed_on_a_clock_that_is_right(fix, options, sched):
    assert fix(options, sched).startswith("the decay is too fast: use gamma=")


@pytest.mark.parametrize(
    ("sched", "change"),
    [
        param(
            "OneCycleLR(total_steps=9000, epochs=90, steps_per_epoch=100)",
            "use total_steps=2000",
            id="the-total-wins",
        ),
        param(
            "get_wsd_schedule(opt, 100, 200, num_training_steps=2000, num_stable_steps=300)",
            "use num_stable_steps=1700",
            id="the-part-wins",
        ),
    ],
)
def test_of_two_lengths_the_one_in_force_is_changed(fix, sched, change):
    assert change in fix(EPOCHS, sched)


def test_a_sequence_of_one_has_that_ones_length(fix):
    sched = "SequentialLR(opt, [CosineAnnealingLR(opt, 700)], [])"
    assert "T_max=1000" in fix(STEPS, sched)


@pytest.mark.parametrize(("batch", "is_blamed"), [("--A 2", True), ("--global-batch 64", False)])
def test_accumulation_is_blamed_only_where_there_is_some(fix, batch, is_blamed):
    assert ("x A = 2" in fix(f"{STEPS} {batch}", "hf.linear(30, 2000)")) is is_blamed
