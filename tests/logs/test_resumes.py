"""Resumes, in a log and before the run. The LRs come from transformers' formulas, written here."""

import json
import math
import pickle

import pytest
from pytest import approx, param

import warmup_cli
from tests.logs.saved import ARGUMENTS, checkpoint, events, zipped

PEAK, COSINE = 2e-5, {"lr_scheduler_type": "cosine"}


def cosine(total, warmup=100):
    def lr(step):
        if step < warmup:
            return PEAK * step / warmup
        return PEAK * (1 + math.cos(math.pi * (step - warmup) / (total - warmup))) / 2

    return lr


def resumed(before, step, after):
    """The update that follows the checkpoint still has the old LR."""
    return lambda at: before(at) if at <= step else after(at)


EXTENDED = resumed(cosine(1000), 1000, cosine(2000))
TWICE = resumed(resumed(cosine(600), 400, cosine(1000)), 900, cosine(2000))


def said(result):
    return " ".join((result.out + result.err).split())


@pytest.mark.parametrize("every", [1, 10, 50])
@pytest.mark.parametrize(
    ("lr_at", "saved", "words", "jumps"),
    [
        param(
            EXTENDED, {}, "at step 1,000, with a length of 2,000 steps, not 1,000", 1, id="longer"
        ),
        param(resumed(cosine(2100), 300, cosine(2000)), {}, "not 2,100", 0, id="no-jump"),
        param(TWICE, {}, "at step 400, with a length of 1,000 steps, not 600", 2, id="twice"),
        param(
            resumed(cosine(1000, 50), 700, cosine(2000, 100)),
            {"warmup_steps": 0.05},
            "a warmup of 100 steps, not 50",
            1,
            id="share",
        ),
    ],
)
def test_a_resume_in_a_log(run, write, every, lr_at, saved, words, jumps):
    checkpoint(write, "out", lr_at, 2000, total=2000, every=every, **COSINE, **saved)
    result = run("check out --json")
    assert (result.codes, result.json["log"]["followed"]) == (["resume-jump"] * jumps, True)
    assert words in result.json["log"]["summary"]


def test_a_log_that_starts_with_the_resume(run, write):
    scalars = [(k, "train/learning_rate", EXTENDED(k - 1)) for k in range(1001, 1100)]
    write(
        "events", events(scalars, ARGUMENTS | COSINE | {"max_steps": 2000, "num_train_epochs": 3})
    )
    result = run("check --log events --json")
    assert (result.codes, "resumed at step 1,000" in said(result)) == (["resume-jump"], True)


def test_a_rounded_log_shows_it_too(run, write):
    checkpoint(write, "out", lambda step: float(f"{EXTENDED(step):.3e}"), 2000, 2000, **COSINE)
    assert run("check out --json").codes == ["resume-jump"]


def test_the_log_alone_and_the_old_config_show_it_too(run, write):
    path = checkpoint(write, "out", EXTENDED, 2000, total=2000)
    write(f"{path}/training_args.bin", "")
    assert run("check out --json").codes == ["resume-jump"]
    result = run("check out --steps 1000 --lr 2e-5 --warmup 100 --sched hf.cosine --json")
    assert (result.codes, result.json["log"]["followed"]) == (["resume-jump"], None)


@pytest.mark.parametrize("lr_at", [cosine(2000), EXTENDED], ids=["same-length", "longer"])
def test_another_peak_stays_a_mismatch(run, write, lr_at):
    checkpoint(write, "out", lr_at, 2000, total=2000, learning_rate=5e-6, **COSINE)
    (finding,) = run("check out --json").json["findings"]
    assert finding["code"] == "log-mismatch"
    assert "peak of 2e-05" in finding["message"] and "keeps its checkpoint" in finding["message"]


@pytest.fixture
def resume(run, write):
    """From a cosine over 2 epochs of 500 steps, with these changes."""

    def resume(line, step=600, saved=(), **changes):
        path = checkpoint(write, "out", cosine(1000), step, **(COSINE | dict(saved)))
        write("c.json", json.dumps(ARGUMENTS | COSINE | changes))
        return run(f"{line} --resume {path}")

    return resume


def lrs(result):
    return result.json["curves"][0]["lr"]


@pytest.mark.parametrize(
    ("changes", "total", "codes"),
    [
        ({}, 1000, []),
        ({"num_train_epochs": 4}, 2000, ["resume-jump"]),
        ({"gradient_accumulation_steps": 2}, 2000, ["resume-jump"]),
        ({"learning_rate": 1e-3}, 1000, ["setting-overridden"]),
        ({"num_train_epochs": 2.0625}, 1032, []),
    ],
)
def test_the_curve_goes_on_as_the_trainer_would(resume, changes, total, codes):
    result = resume("curve c.json --N 4000 --every 1 --json", **changes)
    expected = map(resumed(cosine(1000), 600, cosine(total)), range(total))
    assert (lrs(result), result.codes) == (approx(list(expected), abs=1e-14), codes)


def test_a_floor_stays_a_share_of_the_ignored_lr(resume):
    floored = {"lr_scheduler_type": "cosine_with_min_lr", "lr_scheduler_kwargs": {"min_lr": 1e-5}}
    result = resume("curve c.json --N 4000 --at 1000 --json", learning_rate=1e-4, **floored)
    assert lrs(result) == approx([PEAK / 10])


def test_plan_shows_both_sides(resume):
    result = resume("plan c.json --N 4000", gradient_accumulation_steps=2)
    before, after = cosine(1000)(599), cosine(2000)(601)
    assert f"Resumes at step 600 epoch 0.6 LR before {before:.4g} LR after {after:.4g}" in said(
        result
    )
    assert "epoch 1.2 becomes 0.6, so the run repeats data" in said(result)


def test_the_checkpoint_alone_is_enough_to_extend_it(resume):
    plan = resume("plan --E 4 --json").json
    assert (plan["total_steps"], plan["resume_step"], plan["iters_per_epoch"]) == (2000, 600, None)
    assert warmup_cli.plan(resume="out", E=4).total_steps == 2000
    resume("plan --E 4 --A 1").refused("--N")


def test_the_fix_continues_without_a_jump(resume):
    (finding,) = resume("check c.json --N 4000 --json", num_train_epochs=4).json["findings"]
    power = float(finding["fix"].rpartition("power: ")[2])
    assert '"polynomial"' in finding["fix"]
    assert PEAK * (1400 / 1900) ** power == approx(cosine(1000)(600), rel=1e-3)


def test_a_finished_decay_cannot_be_continued_smoothly(resume):
    assert "start a new run of 1,000 steps" in said(resume("check --E 4", step=1000))
    resume("plan", step=1000).refused("nothing is left")


def test_the_last_step_from_which_a_decay_can_go_on_is_named(resume):
    last = max(step for step in range(1000) if cosine(1000)(step) > PEAK / 10)
    assert f"(up to step {last})" in said(resume("check --E 4", step=1000))
    assert "polynomial" in said(resume("check --E 4", step=last))


def test_the_checkpoint_alone_gives_the_keys_of_its_new_schedule(resume):
    result = resume("plan --E 4 --sched hf.polynomial(power=2) --format config")
    assert "lr_scheduler_type='polynomial',\nlr_scheduler_kwargs={'power': 2}" in result.out
    assert "not exactly" not in result.out


def test_an_lr_that_an_earlier_resume_ignored_is_not_the_peak(resume):
    assert resume("plan --E 3 --json", saved={"learning_rate": 7e-4}).json["lr"] == PEAK


def test_the_schedulers_own_count_tells_the_skipped_updates(resume, write):
    state = {"last_epoch": 597, "base_lrs": [PEAK], "lr_lambdas": [{}]}
    write("out/checkpoint-600/scheduler.pt", zipped(pickle.dumps(state, 2)))
    result = resume("curve --E 4 --at 700 --json")
    assert (lrs(result), "no scheduler.pt" in said(result)) == (approx([cosine(2000)(697)]), False)


def test_a_checkpoint_without_a_scheduler_starts_over(resume):
    result = resume("curve --at 600,650 --json", saved={"save_only_model": True})
    assert (lrs(result), "resume-jump" in result.codes) == (approx([0, PEAK / 2]), True)


@pytest.mark.parametrize(("trainer", "total"), [("hf@5.1", 1000), ("hf@5.2", 2000), ("hf", 2000)])
def test_older_versions_ignore_a_new_batch(resume, trainer, total):
    result = resume(
        f"plan c.json --N 4000 --trainer {trainer} --json", per_device_train_batch_size=1
    )
    assert result.json["total_steps"] == total
    assert ("before 5.2 ignores" in said(result)) == (trainer != "hf@5.2")


def test_what_cannot_be_resumed(run, write, resume):
    resume("plan --trainer lightning").refused("Trainer of transformers")
    run("plan --resume absent").refused("no checkpoint")
    path = checkpoint(write, "odd", lambda step: 1e-5 * (1 + step % 7), 600)
    run(f"plan --E 4 --resume {path}").refused("follow no schedule")


@pytest.mark.parametrize(
    ("sched", "step"),
    [("wsd", 800), ("get_wsd_schedule(o, 50, 300)", 700), ("cosine", None), ("constant", None)],
)
def test_decay_start(run, sched, step):
    assert run("plan --steps 1000 --warmup 50 --json --sched", sched).json["decay_start"] == step
