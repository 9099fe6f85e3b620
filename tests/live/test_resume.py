"""The real Trainer trains, stops and resumes. Every update's LR is compared with ours."""

import json
from random import Random

import pytest

import warmup_cli
from tests.real.trainers import launch

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("random")]  # which prints the seed

PEAK = 3e-4
CHANGES = {
    "nothing": {},
    "length": {"num_train_epochs": 5},
    "accumulation": {"gradient_accumulation_steps": 1},
    "batch": {"per_device_train_batch_size": 1},
    "lr": {"learning_rate": 1e-4},
    "lr-and-length": {"learning_rate": 1e-3, "num_train_epochs": 4},
    "warmup": {"warmup_steps": 30, "num_train_epochs": 4},
    "schedule": {"lr_scheduler_type": "polynomial", "lr_scheduler_kwargs": {"power": 0.6}},
    "floor-and-lr": {
        "lr_scheduler_type": "cosine_with_min_lr",
        "lr_scheduler_kwargs": {"min_lr": 5e-5},
        "learning_rate": 6e-4,
    },
    "processes": {"num_train_epochs": 7},
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory, seed):
    """For each change: its run, the LRs of the first run, and those after the resume."""
    random, root = Random(seed), tmp_path_factory.mktemp("runs")
    arguments = {
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": random.randint(2, 3),
        "num_train_epochs": 2,
        "learning_rate": PEAK,
        "lr_scheduler_type": random.choice(["cosine", "linear"]),
        "warmup_steps": random.choice([4, 7, 0.1]),
        "logging_steps": random.choice([1, 2]),
        "save_steps": 20,
    }
    first = {
        "folder": str(root / "first"),
        "samples": random.randint(130, 200),
        "arguments": arguments,
    }
    (before,) = launch("hf", 1, [first], "resuming.py")
    resumed = {
        name: first
        | {
            "folder": str(root / name),
            "arguments": arguments | changes,
            "resume": str(root / "first/checkpoint-20"),
            "world": 2 if name == "processes" else 1,
        }
        for name, changes in CHANGES.items()
    }
    for world in (1, 2):
        chosen = [run for run in resumed.values() if run["world"] == world]
        for run, lrs in zip(chosen, launch("hf", world, chosen, "resuming.py"), strict=True):
            run["lrs"] = before[:20] + lrs
    return resumed | {"first": first | {"world": 1, "lrs": before}}


def options_of(run, folder):
    (folder / "c.json").write_text(json.dumps(run["arguments"]))
    return {"config": folder / "c.json", "N": run["samples"], "W": run["world"]}


@pytest.mark.parametrize("change", CHANGES)
def test_resume_foretells_every_step(runs, change, tmp_path):
    run = runs[change]
    curve = warmup_cli.curve(resume=run["resume"], every=1, **options_of(run, tmp_path))
    (lrs,) = curve.lrs.values()
    assert lrs == pytest.approx(run["lrs"], abs=1e-9 * PEAK)


@pytest.mark.parametrize("form", ["", "runs"], ids=["checkpoint", "tensorboard"])
@pytest.mark.parametrize("change", ["first", *CHANGES])
def test_the_folder_is_judged_by_itself(runs, change, form):
    report = warmup_cli.check(log=f"{runs[change]['folder']}/{form}")
    assert report.log.followed is ("lr" not in change.split("-")), report


def test_the_console_and_the_saved_arguments(runs, tmp_path):
    run = runs["first"]
    report = warmup_cli.check(log=f"{run['folder']}/console-0", **options_of(run, tmp_path))
    assert report.log.followed and not any("rounded" in note for note in report.notes)
    for run in runs.values():
        saved = f"{run['folder']}/checkpoint-{len(run['lrs'])}/training_args.bin"
        assert warmup_cli.plan(config=saved, N=run["samples"]).total_steps == len(run["lrs"])
