"""Trains with the real Trainer, from the start or from a checkpoint, and notes each update's LR.

This is one of the processes that `launch` starts: resuming.py hf RUNS.json RESULTS.json
"""

import contextlib
import json
import sys
from pathlib import Path

from loops import RANK, WORLD, Model, rows
from transformers import Trainer, TrainerCallback, TrainingArguments


class Watcher(TrainerCallback):
    def __init__(self):
        self.lrs = []

    def on_pre_optimizer_step(self, args, state, control, optimizer, **others):
        self.lrs.append(optimizer.param_groups[0]["lr"])


def train(run):
    watcher, folder = Watcher(), Path(run["folder"])
    folder.mkdir(exist_ok=True)
    arguments = TrainingArguments(
        str(folder),
        use_cpu=True,
        ddp_backend="gloo" if WORLD > 1 else None,
        report_to=["tensorboard"],
        disable_tqdm=True,
        **run["arguments"],
    )
    trainer = Trainer(Model(), arguments, train_dataset=rows(run), callbacks=[watcher])
    with (folder / f"console-{RANK}").open("w") as console, contextlib.redirect_stdout(console):
        trainer.train(resume_from_checkpoint=run.get("resume"))
    return watcher.lrs


if __name__ == "__main__":
    results = list(map(train, json.loads(Path(sys.argv[2]).read_text())))
    if RANK == 0:
        Path(sys.argv[3]).write_text(json.dumps(results))
