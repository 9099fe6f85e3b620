"""training_args.bin is read without unpickling it."""

import os
import pickle
import sys
import zipfile
from types import SimpleNamespace

import pytest
from pytest import param

from tests.logs.saved import SFTConfig, pickled_arguments, zipped

# 4,000 rows in batches of 2 x 4, twice, are 1,000 steps on one process.
PLAN = "plan training_args.bin --N 4000 --json"


def counts(result):
    return tuple(result.json[field] for field in ("total_steps", "warmup", "lr"))


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_the_arguments_are_a_plan(run, write, protocol):
    write("training_args.bin", zipped(pickled_arguments(protocol=protocol, processes=2)))
    assert counts(run(PLAN)) == (500, 100, 2e-5)


def test_the_format_before_zip(run, write):
    head = b"".join(pickle.dumps(each, 2) for each in (0x1950A86A20F9469CFC6C, 1001, {"a": True}))
    write("training_args.bin", head + pickled_arguments() + pickle.dumps([], 2))
    assert counts(run(PLAN)) == (1000, 100, 2e-5)


def test_an_enum_that_was_pickled_by_its_name(run, write):
    class ByName:
        def __reduce__(self):
            return getattr, (dict, "COSINE")

    saved = SimpleNamespace(learning_rate=0.1, max_steps=9, lr_scheduler_type=ByName())
    write("training_args.bin", zipped(pickle.dumps(saved, 2)))
    assert "hf.cosine" in run("plan training_args.bin").out


def test_data_parallel_gpus_multiply_the_batch(run, write):
    write("training_args.bin", zipped(pickled_arguments(_n_gpu=4)))
    assert run(PLAN).json["total_steps"] == 250


@pytest.mark.parametrize("saved", [{"kind": SFTConfig, "packing": True}, {"sample_packing": True}])
def test_packing_hides_the_count(run, write, saved):
    write("training_args.bin", zipped(pickled_arguments(**saved)))
    run(PLAN).refused("packing", "--iters-per-epoch")


def test_the_saved_deepspeed_scheduler_wins(run, write):
    params = {"warmup_max_lr": 2e-5, "warmup_num_steps": 100, "warmup_min_lr": 0}
    config = SimpleNamespace(config={"scheduler": {"type": "WarmupLR", "params": params}})
    saved = pickled_arguments(deepspeed="gone.json", hf_deepspeed_config=config)
    result = run(f"plan {write('training_args.bin', zipped(saved))} --N 4000")
    assert "deepspeed.WarmupLR" in result.out


def test_nothing_in_it_is_imported_or_called(run, write):
    class Writes:
        def __reduce__(self):
            return open, ("written", "w")

    saved = pickled_arguments(hook=Writes())
    assert b"tests.logs.saved" in saved
    write("marker_module.py", "open('imported', 'w')")
    write("training_args.bin", zipped(saved.replace(b"tests.logs.saved", b"marker_module")))
    assert counts(run(PLAN)) == (1000, 100, 2e-5)
    assert sorted(os.listdir()) == ["marker_module.py", "training_args.bin"]
    assert "marker_module" not in sys.modules
    pickle.loads(saved).hook.close()  # as an unpickler would have done
    assert os.path.exists("written")


def _shared_many_times():
    value = [0]
    for _ in range(9):
        value = [value] * 30
    return pickle.dumps({"learning_rate": value}, 2)


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        param(zipped(bytes(50 * 2**20), zipfile.ZIP_DEFLATED), "1 MiB", id="zip-bomb"),
        param(bytes(3 * 2**20), "2 MiB", id="large"),
        param(zipped(_shared_many_times()), "200,000 values", id="shared"),
        param(zipped(b"\x80\x02})" + b"\x85" * 50_000 + b"Ns."), "no Training", id="deep-key"),
        param(zipped(b"\x80\x02}r\xff\xff\xff\x7f."), "no Training", id="far-memo"),
        param(zipped(pickled_arguments())[:300], "damaged", id="cut"),
        param(zipped(pickle.dumps([1])), "not a file of settings", id="list"),
        param(b"version https://git-lfs.github.com/spec/v1", "git lfs pull", id="pointer"),
    ],
)
def test_what_is_refused(run, write, content, mention):
    write("training_args.bin", content)
    run(PLAN).refused("training_args.bin", mention)
