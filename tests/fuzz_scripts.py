"""Launch scripts, Python and notebooks for the fuzzer: sound ones, with their parts swapped."""

import json
import re

SHELL = [
    """#!/bin/bash
#SBATCH --gres=gpu:4
set -e
GPUS=${1:-2}; BATCH=4; TOTAL=128
ACCUM=$((TOTAL / BATCH / GPUS))
ARGS=(--learning_rate 2e-5 --warmup_ratio 0.03 --lr_scheduler_type "cosine")
launch() { local epochs=$1; shift
  torchrun --nproc_per_node=$GPUS train.py --num_train_epochs $epochs "$@" \\
    --per_device_train_batch_size ${BATCH} \\
    --gradient_accumulation_steps $(expr $ACCUM + 0) "${ARGS[@]}" 2>&1 | tee log
}
for seed in 1 2; do
  case $seed in 1) launch 3 --seed $seed;; *) if [ $BATCH -gt 2 ]; then launch 3; fi;; esac
done
""",
    """export CUDA_VISIBLE_DEVICES=0,1
OPTIONS="--micro-batch-size 2 --global-batch-size 64 --train-iters 500 --lr 1e-4"
n=0; while (( n < 2 )); do n=$((n + 1)); done
deepspeed pretrain_gpt.py $OPTIONS --lr-warmup-fraction .01 --lr-decay-style ${STYLE:-cosine}
""",
]
PYTHON = [
    """import argparse, math
from dataclasses import dataclass
from datasets import load_dataset
from transformers import Trainer, TrainingArguments
@dataclass
class Config:
    batch: int = 4
    lr: float = 2e-5
def main(config=Config()):
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=3)
    flags = parser.parse_args()
    rows = load_dataset("x", split="train[:50%]").train_test_split(test_size=0.1)["train"]
    extra = {"warmup_steps": math.ceil(len(rows) / config.batch * 0.1), **dict(seed=1)}
    args = TrainingArguments(f"out{flags.epochs}", per_device_train_batch_size=config.batch,
        num_train_epochs=flags.epochs, learning_rate=config.lr, **extra)
    Trainer(model, args, train_dataset=rows).train()
if __name__ == "__main__":
    main()
""",
    """import torch
from torch.utils.data import DataLoader
from accelerate import Accelerator
EPOCHS, ACCUM = 5, 2
loader = DataLoader(data, batch_size=2 ** 5, drop_last=True)
optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4)
total = EPOCHS * len(loader) // ACCUM
scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=total)
step = 0
for epoch in range(1, EPOCHS + 1):
    for i, batch in enumerate(loader):
        try:
            model(batch).backward()
        except RuntimeError:
            raise
        if (i + 1) % ACCUM == 0:
            optimizer.step()
            scheduler.step()
            step += 1
        if step >= 1000:
            break
""",
    """import lightning as L, torch
class Model(L.LightningModule):
    def __init__(self, lr=0.1):
        super().__init__()
        self.save_hyperparameters()
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=self.hparams.lr)
        steps = self.trainer.estimated_stepping_batches
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=steps)
        return [optimizer], [{"scheduler": scheduler, "interval": "step"}]
loader = torch.utils.data.DataLoader(data, batch_size=[8, 16][1])
L.Trainer(max_epochs=4, devices=2, accumulate_grad_batches=2).fit(Model(), loader)
""",
]
_VALUES = ["0", "-1", "1e999", "0.5", "99999999999999999999", "x", '""', "''", "[]", "()", "None"]
_OF_PYTHON = ["9**9**9", "1/0", "{}", "True", "range(10**12)", "'a'*10**9", "lambda: 1", "len"]
_OF_SHELL = ["$1", "$(date)", "${x[@]}", "$((1/0))", "{1..99999999}", "${x//a/b}", "$x$x", "*"]


def _swapped(text, values, random):
    """Words and numbers give way to others, so that most results still parse."""
    words = re.findall(r"[A-Za-z_]\w*", text)
    for _ in range(random.choice([0, 1, 1, 2, 4])):
        is_number = random.random() < 0.5
        found = random.choice([*re.finditer(r"\b\d[\d.e-]*" if is_number else r"\w+", text)])
        other = random.choice(values + _VALUES if is_number else words)
        text = text[: found.start()] + other + text[found.end() :]
    lines = text.splitlines(True)
    if random.random() < 0.3:
        lines[random.randrange(len(lines))] = random.choice(["", *lines])
    return "".join(lines)


def a_script(random):
    """A file's name and text."""
    if random.random() < 0.35:
        return "c.sh", _swapped(random.choice(SHELL), _OF_SHELL, random)
    text = _swapped(random.choice(PYTHON), _OF_PYTHON, random)
    if random.random() < 0.8:
        return "c.py", text
    cells = ["%pip install torch\n!nvidia-smi", *re.split(r"\n(?=[a-z]+ = )", text)]
    return "c.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": c} for c in cells]})
