"""Times whole processes in pairs: ours, and what it should be measured against.

    python -m tests.benchmark [--frameworks PYTHON] [WORD ...]

Run it with the Python that warmup-cli is installed in. `--frameworks` names one that has torch
and transformers. Words choose the rows whose names hold them.
"""

import argparse
import contextlib
import csv
import json
import math
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

from tests.fuzz_scripts import PYTHON, SHELL
from tests.logs.saved import checkpoint

UNRELATED = "".join(f"def helper_{n}(x):\n    return [x + {n} for _ in x]\n" for n in range(100))
FILES = {
    "empty.py": """
import typer
app = typer.Typer()
@app.command()
def plan(steps: str = ""):
    print(steps)
@app.command()
def curve():
    pass
app()
""",
    "loop.py": """
import math, sys, typer
def curve(steps: int):
    write, warmup = sys.stdout.write, 20000
    write("step,lr\\n")
    for t in range(steps):
        if t < warmup:
            lr = 1e-3 * t / warmup
        else:
            lr = 1e-3 * (1 + math.cos(math.pi * (t - warmup) / (steps - warmup))) / 2
        write(f"{t},{lr!r}\\n")
typer.run(curve)
""",
    "ask_torch.py": """
import torch
from torch.utils.data import DataLoader
print(len(DataLoader(range(403733), 64)))
""",
    "step_transformers.py": """
import sys, torch, transformers
optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)], lr=1e-3)
scheduler = transformers.get_cosine_schedule_with_warmup(optimizer, 20000, 10**6)
optimizer.step()
for t in range(10**6):
    sys.stdout.write(f"{t},{scheduler.get_last_lr()[0]!r}\\n")
    scheduler.step()
""",
    "accumulate.py": """
import sys
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
EventAccumulator(sys.argv[1], {"scalars": 0}).Reload().Scalars("train/learning_rate")
""",
    "train.yaml": """
per_device_train_batch_size: 4
gradient_accumulation_steps: 8
num_train_epochs: 3
learning_rate: 2e-5
lr_scheduler_type: cosine
warmup_ratio: 0.03
"""
    + "".join(f"other_key_{n}: value\n" for n in range(80)),
    "launch.sh": SHELL[0],
    "tune.py": PYTHON[0] + UNRELATED,
    "train_loop.py": PYTHON[1] + UNRELATED,
    "tune.ipynb": json.dumps(
        {"cells": [{"cell_type": "code", "source": PYTHON[0], "outputs": ["x" * 200_000]}]}
    ),
}
SCHEDULES = {
    "cosine": "cosine",
    "restarts": "CosineAnnealingWarmRestarts(opt, 10, 2)",
    "short restarts": "sgdr(7)",
    "noise": "CosineLRScheduler(opt, 300, cycle_limit=10000000000, noise_range_t=5)",
    "sequence": "SequentialLR(opt, [LinearLR(opt, 0.1, 1.0, 50), CosineAnnealingLR(opt)], [50])",
    "DeepSpeed": "deepspeed.WarmupCosineLR(warmup_num_steps=100)",
    "hand-written": "LambdaLR(opt, lambda t: t / 200 if t < 200 else 0.1 + 0.45 * (1 + math.cos("
    "math.pi * min(1, (t - 200) / 999800))))",
    "cyclic": "CyclicLR(opt, 1e-5, 1e-3, 200, mode='triangular2')",
    "Keras": "keras.CosineDecayRestarts(1e-3, 100)",
    "optax": "optax.warmup_cosine_decay_schedule(0, 1e-3, 100, 900000)",
    "stairs": "StepLR(opt, 1000, 0.999)",
}
API_CALLS = (
    *(f"check(config='{name}', N=52002)" for name in ("train.yaml", "launch.sh", "tune.ipynb")),
    "plan(config='train_loop.py', N=52002)",
    "check(log='out')",
    "plan(resume='out', E=4)",
    "check(config='configs/0', N=52002)",
    "curve(steps='1M', every=1)",
    "sweep(N=403733, E=30, B=range(1, 101), A=range(1, 101))",
)
LOGGED = "--lr 2e-5 --warmup 50 --sched linear"
RUN = "--N 403733 --B 16 --A 8 --E 120 --W 4"


class Pair(NamedTuple):
    name: str
    ours: list
    against: str
    theirs: list
    repeats: int = 21
    terminal: bool = False


def cli(line, *more):
    return [str(Path(sys.executable).with_name("warmup-cli")), *shlex.split(line), *more]


def python(*arguments):
    return [sys.executable, *arguments]


def numbers(count):
    return ",".join(map(str, range(1, count + 1)))


def pairs(frameworks):
    empty = "empty Typer app", python("empty.py", "plan")
    quick = [
        f"plan {RUN} --get warmup",
        "plan --steps 4000 --get warmup",
        *(
            f"plan {RUN} --format {kind}"
            for kind in ("table", "json", "yaml", "env", "csv", "config")
        ),
        f"plan {RUN} --explain",
        *(f"curve {RUN} --format {kind}" for kind in ("table", "spark", "chart", "json")),
        f"curve {RUN} --sched hf.cosine --sched timm.CosineLRScheduler --sched wsd",
        "sweep --N 52002 --B 4 --E 3 --W 1,2,4,8",
        f"check {RUN}",
        "check train.yaml --N 52002 --W 8",
        "plan launch.sh --N 52002",
        "plan launch.sh --N 52002 --W 2 --global-batch keep --format config",
        "plan tune.py --N 52002",
        "check train_loop.py --N 52002",
        "check tune.ipynb --N 52002",
        "check --log short.json --lr 2e-5 --warmup 50 --sched linear",
        "check --log short.json",
        "schedules",
    ]
    for line in quick:
        yield Pair(line.replace(f" {RUN}", ""), cli(line), *empty)
    for line in (f"plan {RUN}", f"curve {RUN}", "check train.yaml --N 52002 --W 8"):
        yield Pair(f"terminal: {line.replace(f' {RUN}', '')}", cli(line), *empty, terminal=True)
    yield Pair("curve with noise", cli("curve --steps 1000 --sched", SCHEDULES["noise"]), *empty)
    yield Pair("curve --plot", cli(f"curve {RUN} --plot out.png"), *empty, 5)

    for name, sched in SCHEDULES.items():
        long, short = (cli(f"curve --steps {steps} --sched", sched) for steps in ("1T", "1000"))
        yield Pair(f"10^12 steps: {name}", long, "1000 steps", short)

    loop = "hard-wired loop", python("loop.py", "1000000")
    for name, sched in SCHEDULES.items():
        if name != "noise":
            yield Pair(
                f"CSV 1M: {name}", cli("curve --steps 1M --format csv --sched", sched), *loop, 5
            )
    by_epoch = "curve --iters-per-epoch 5000 --E 200 --format csv --sched"
    yield Pair("CSV 1M: noise by epoch", cli(by_epoch, SCHEDULES["noise"]), *loop, 5)
    yield Pair(
        "CSV 20k: noise by step",
        cli("curve --steps 20k --format csv --sched", SCHEDULES["noise"]),
        loop[0],
        python("loop.py", "20001"),
        3,
    )
    yield Pair("JSON 1M", cli("curve --steps 1M --every 1 --json"), *loop, 5)
    yield Pair(
        "CSV 10M", cli("curve --steps 10M --format csv"), loop[0], python("loop.py", "10000000"), 1
    )

    one_plan = "one plan", cli(f"plan {RUN}")
    cells = f"--N 403733 --B {numbers(25)} --A {numbers(20)} --W {numbers(20)}"
    for kind in ("table", "json", "csv"):
        yield Pair(f"sweep 10k: {kind}", cli(f"sweep {cells} --E 30 --format {kind}"), *one_plan, 5)
    yield Pair("sweep 10k: hf.cosine", cli(f"sweep {cells} --E 30 --sched hf.cosine"), *one_plan, 5)
    yield Pair("sweep 10k: config", cli(f"sweep train.yaml {cells}"), *one_plan, 5)
    yield Pair(
        "sweep 100k",
        cli(f"sweep {cells} --E {numbers(10)}"),
        "10k cells",
        cli(f"sweep {cells} --E 5"),
        3,
    )

    one_check = "one config", cli("check train.yaml --N 52002 --W 8")
    yield Pair("gate: 1,000 configs", cli("check configs/0 --N 52002 --W 8"), *one_check, 5)
    yield Pair(
        "gate: 4,000 configs",
        cli("check configs --N 52002 --W 8"),
        "1,000",
        cli("check configs/0 --N 52002 --W 8"),
        3,
    )
    yield Pair("gate: 1,000 unrelated Python files", cli("check unrelated"), *one_check, 5)
    if yamllint := shutil.which("yamllint"):
        linting = [yamllint, "--no-warnings", "configs/0"]
        yield Pair("gate: 1,000 configs", cli("check configs/0 --N 52002"), "yamllint", linting, 3)

    yield Pair("run folder", cli("check out"), *empty)
    yield Pair("run folder: --resume", cli("plan --resume out --E 4"), *empty)
    for name in ("long.csv", "long.jsonl", "long.log"):
        line = f"check --log {name} --iters-per-epoch 1M --E 1 {LOGGED}"
        yield Pair(
            f"log 1M: {name}",
            cli(line),
            "trainer_state.json",
            cli(line.replace(name, "long.json")),
            1,
        )
    accumulate = python("accumulate.py", "events")
    yield Pair(
        "TensorBoard 100k",
        cli(f"check --log events --steps 100k {LOGGED}"),
        "EventAccumulator",
        accumulate,
        3,
    )

    parse = "json.load", python("-c", "import json; json.load(open('long.json'))")
    for name, warmup in (("faithful", 50), ("mismatch", 70)):
        line = f"check --log long.json --lr 2e-5 --warmup {warmup} --sched linear"
        yield Pair(f"log 1M: {name}", cli(line), *parse, 3)
    yield Pair(
        "log 1M: curve",
        cli("curve --log long.json --lr 2e-5 --warmup 50 --sched linear"),
        *parse,
        3,
    )

    yield Pair(
        "API: import and plan", python("-c", "import warmup_cli; warmup_cli.plan(steps=99)"), *empty
    )
    for call in API_CALLS:
        yield Pair(f"API: {call}", python("-c", f"from warmup_cli import *; {call}"), *empty, 7)
    calls = "import warmup_cli; s = warmup_cli.schedule(steps='1M'); [s(t) for t in range(10**6)]"
    yield Pair("API: 1M calls", python("-c", calls), *loop, 5)
    if frameworks:
        yield Pair(
            "frameworks: plan --get",
            cli(quick[0]),
            "torch one-liner",
            [frameworks, "ask_torch.py"],
            5,
        )
        stepping = [frameworks, "step_transformers.py"]
        yield Pair(
            "frameworks: CSV 1M", cli("curve --steps 1M --format csv"), "transformers", stepping, 3
        )


def entries(total):
    for t in range(total):
        yield {
            "epoch": (t + 1) / total,
            "grad_norm": math.exp(-t / total),
            "learning_rate": 2e-5 * min(t / 50, (total - t) / (total - 50)),
            "loss": round(math.exp(-t / total), 4),
            "step": t + 1,
        }


def write_log(path, total):
    with path.open("w") as file:
        file.write(f'{{\n  "max_steps": {total},\n  "log_history": [\n')
        for entry in entries(total):
            file.write(",\n" * (entry["step"] > 1) + json.dumps(entry, indent=6))
        file.write("]}")


def write_long_logs(folder):
    write_log(Path(folder, "long.json"), 10**6)
    with Path(folder, "long.csv").open("w") as file:
        writer = csv.DictWriter(file, next(entries(1)))
        writer.writeheader()
        writer.writerows(entries(10**6))
    for name, spell in (("long.jsonl", json.dumps), ("long.log", str)):
        with Path(folder, name).open("w") as file:
            file.writelines(f"{spell(entry)}\n" for entry in entries(10**6))
    # In a process of its own, so that TensorBoard does not count in the memory of the others.
    script = "import sys, tests.benchmark; tests.benchmark.write_events(sys.argv[1])"
    subprocess.run(python("-c", script, str(Path(folder, "events"))), check=True)


def write_events(folder):
    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.summary.writer.record_writer import RecordWriter

    Path(folder).mkdir()
    with Path(folder, "events.out.tfevents.1").open("wb") as file:
        write = RecordWriter(file).write
        write(Event(file_version="brain.Event:2").SerializeToString())
        for entry in entries(10**5):
            step = entry.pop("step")
            for name, value in entry.items():
                summary = {"value": [{"tag": f"train/{name}", "simple_value": value}]}
                write(Event(wall_time=1.7e9 + step, step=step, summary=summary).SerializeToString())


def write_run(folder):
    def write(name, content):
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    checkpoint(write, "out", lambda t: 2e-5 * min(t / 100, (1000 - t) / 900), 600)


def write_repository(folder):
    for n in range(4000):
        path = Path(folder, "configs", str(n // 1000), f"{n}.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(FILES["train.yaml"].replace("2e-5", f"{n + 1}e-8").lstrip())
    Path(folder, "unrelated").mkdir()
    for n in range(1000):
        Path(folder, "unrelated", f"{n}.py").write_text(UNRELATED)


def drain(descriptor):
    with contextlib.suppress(OSError):
        while os.read(descriptor, 65536):
            pass
    os.close(descriptor)


def measure(command, folder, terminal):
    """Seconds, and peak memory in MiB."""
    output = subprocess.DEVNULL
    if terminal:
        screen, output = os.openpty()
        threading.Thread(target=drain, args=(screen,)).start()
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if terminal:
        os.close(output)
    if process.returncode not in (0, 1):
        sys.exit(f"exit {process.returncode}: {shlex.join(command)}")
    return seconds, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frameworks")
    parser.add_argument("words", nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        write_repository(folder)
        write_log(Path(folder, "short.json"), 1200)
        write_run(folder)
        if not options.words or any(word in "log 1M TensorBoard" for word in options.words):
            write_long_logs(folder)
        for pair in pairs(options.frameworks):
            if options.words and not any(word in pair.name for word in options.words):
                continue
            runs = [
                (
                    measure(pair.ours, folder, pair.terminal),
                    measure(pair.theirs, folder, pair.terminal),
                )
                for _ in range(pair.repeats)
            ]
            ratio = statistics.median(ours[0] / theirs[0] for ours, theirs in runs)
            ours, theirs = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
            memory = max(run[0][1] for run in runs)
            print(
                f"{pair.name[:44]:44} {ours:6.3f} s {memory:4.0f} MiB {ratio:6.3f}x"
                f" {pair.against} ({theirs:.3f} s)",
                flush=True,
            )


if __name__ == "__main__":
    main()
