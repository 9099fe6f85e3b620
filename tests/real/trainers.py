"""Draws awkward runs, and has real trainers take them on this machine's loopback."""

import importlib.metadata
import json
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

PACKAGES = {
    "torch": "torch",
    "hf": "transformers",
    "hf-legacy": "transformers",
    "accelerate": "accelerate",
    "lightning": "lightning",
    "deepspeed": "deepspeed",
    "keras": "keras",
}
ONE_DEVICE = ("keras",)


def version(trainer):
    return f"{PACKAGES[trainer]} {importlib.metadata.version(PACKAGES[trainer])}"


def is_installed(trainer):
    try:
        number = tuple(map(int, version(trainer).split()[1].split(".")[:2]))
    except importlib.metadata.PackageNotFoundError:
        return False
    return {"hf": number >= (4, 52), "hf-legacy": number < (4, 52)}.get(trainer, True)


def _draw(trainer, world, random):
    batch, accum = random.randint(1, 4), random.randint(1, 5)
    # To 4.51, transformers misses its own plan when an epoch is shorter than one step.
    least = batch * world * (accum if trainer in ("hf-legacy", "deepspeed", "keras") else 1)
    run = {
        "trainer": trainer,
        "samples": random.randint(least, least + 50),
        "batch": batch,
        "accum": accum,
        "world_size": world,
        "epochs": random.randint(1, 3),
        "drop_last": random.random() < 0.4,
    }
    if trainer.startswith("hf"):
        run |= {
            "warmup": random.choice([0.07, 0.1, 0.28]),
            "epochs": random.choice([1, 3, 0.5, 1.1, 2.2]),
        }
    if trainer == "keras":
        run["drop_last"] = False  # fit() has no such setting
    if trainer in ("hf", "hf-legacy", "lightning") and random.random() < 0.25:
        run["steps"] = random.randint(1, 25)
    return run


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def launch(trainer, world, runs, script="loops.py"):
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": str(_free_port()),
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": "1",
        "DS_ACCELERATOR": "cpu",
        "KERAS_BACKEND": "jax",
        "HF_HUB_OFFLINE": "1",
        "WORLD_SIZE": str(world),
        "LOCAL_WORLD_SIZE": str(world),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for ninja
    }
    with tempfile.TemporaryDirectory() as name:
        given, results, output = (Path(name, file) for file in ("runs", "results", "output"))
        given.write_text(json.dumps(runs))
        command = [sys.executable, Path(__file__).with_name(script), trainer, given, results]
        with output.open("w") as log:
            processes = [
                subprocess.Popen(
                    command,
                    env=os.environ | shared | {"RANK": str(rank), "LOCAL_RANK": str(rank)},
                    stdout=log,
                    stderr=log,
                    cwd=name,
                )
                for rank in range(world)
            ]
        try:
            assert all(p.wait(timeout=300) == 0 for p in processes), output.read_text()[-3000:]
        finally:
            for process in processes:
                process.kill()
        return json.loads(results.read_text())


def cases(trainer, world, random, count):
    world = 1 if trainer in ONE_DEVICE else world
    runs = [_draw(trainer, world, random) for _ in range(count)]
    results = launch(trainer, world, runs)
    return [{"options": run, **result} for run, result in zip(runs, results, strict=True)]
