"""Trains a one-parameter model with a real trainer, and counts the optimizer's steps.

This is one of the processes that `launch` starts: loops.py TRAINER RUNS.json RESULTS.json
"""

import json
import os
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import torch
from torch.utils.data import DataLoader, DistributedSampler

WORLD = int(os.environ.get("WORLD_SIZE", "1"))
RANK = int(os.environ.get("RANK", "0"))


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.ones(1))

    def forward(self, x):
        return {"loss": (self.weight * x).mean()}


class CountingSGD(torch.optim.SGD):
    def __init__(self, model):
        super().__init__(model.parameters(), lr=1e-3)
        self.taken = 0

    def step(self, closure=None):
        self.taken += 1
        return super().step(closure)


def rows(run):
    return [{"x": torch.ones(1)} for _ in range(run["samples"])]


def loader_of(run, sharded=False):
    sampler = DistributedSampler(rows(run), WORLD, RANK) if sharded else None
    return DataLoader(rows(run), run["batch"], sampler=sampler, drop_last=run["drop_last"])


def join_group():
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("gloo", rank=RANK, world_size=WORLD)


def plain_torch(run):
    join_group()
    model = torch.nn.parallel.DistributedDataParallel(Model())
    loader, optimizer = loader_of(run, sharded=True), CountingSGD(model)
    for _ in range(run["epochs"]):
        for number, batch in enumerate(loader, 1):
            model(**batch)["loss"].backward()
            if number % run["accum"] == 0 or number == len(loader):
                optimizer.step()
                optimizer.zero_grad()
    return {"iters_per_epoch": len(loader), "total_steps": optimizer.taken}


def hugging_face(run):
    from transformers import Trainer, TrainingArguments

    share = (
        "warmup_ratio"
        if "warmup_ratio" in TrainingArguments.__dataclass_fields__
        else "warmup_steps"
    )
    model = Model()
    optimizer = CountingSGD(model)
    with tempfile.TemporaryDirectory() as folder:
        arguments = TrainingArguments(
            folder,
            per_device_train_batch_size=run["batch"],
            gradient_accumulation_steps=run["accum"],
            num_train_epochs=run["epochs"],
            max_steps=run.get("steps", -1),
            dataloader_drop_last=run["drop_last"],
            use_cpu=True,
            ddp_backend="gloo" if WORLD > 1 else None,
            save_strategy="no",
            logging_steps=1,
            report_to=[],
            disable_tqdm=True,
            **{share: run["warmup"]},
        )
        trainer = Trainer(model, arguments, train_dataset=rows(run), optimizers=(optimizer, None))
        trainer.train()
    history = [entry for entry in trainer.state.log_history if "learning_rate" in entry]
    return {
        "iters_per_epoch": len(trainer.get_train_dataloader()),
        "total_steps": optimizer.taken,
        "warmup": arguments.get_warmup_steps(trainer.state.max_steps),
        "log": [[entry["step"], entry["learning_rate"]] for entry in history],
    }


def accelerate(run):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=run["accum"])
    model = Model()
    counting = CountingSGD(model)
    ticking = torch.optim.lr_scheduler.LambdaLR(counting, lambda tick: 1)
    model, optimizer, loader, scheduler = accelerator.prepare(
        model, counting, loader_of(run), ticking
    )
    for _ in range(run["epochs"]):
        for batch in loader:
            with accelerator.accumulate(model):
                accelerator.backward(model(**batch)["loss"])
                optimizer.step()
                scheduler.step()
                optimizer.zero_grad()
    return {
        "iters_per_epoch": len(loader),
        "total_steps": counting.taken,
        "scheduler_steps": ticking.last_epoch,
    }


def lightning(run):
    import lightning

    model = Model()
    optimizer = CountingSGD(model)

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = model

        def training_step(self, batch):
            return self.model(**batch)["loss"]

        def configure_optimizers(self):
            return optimizer

    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=WORLD,
        strategy="ddp" if WORLD > 1 else "auto",
        max_epochs=run["epochs"],
        max_steps=run.get("steps", -1),
        accumulate_grad_batches=run["accum"],
        barebones=True,
    )
    trainer.fit(Module(), loader_of(run))
    return {"iters_per_epoch": trainer.num_training_batches, "total_steps": optimizer.taken}


def deepspeed(run):
    import deepspeed

    join_group()
    model = Model()
    optimizer, loader = CountingSGD(model), loader_of(run, sharded=True)
    config = {
        "train_micro_batch_size_per_gpu": run["batch"],
        "gradient_accumulation_steps": run["accum"],
    }
    engine, *_ = deepspeed.initialize(model=model, optimizer=optimizer, config=config)
    for _ in range(run["epochs"]):
        for batch in loader:
            engine.backward(engine(**batch)["loss"])
            engine.step()
    return {"iters_per_epoch": len(loader), "total_steps": optimizer.taken}


def keras_lrs(run, learning_rate):
    """The LR of each update of `fit()`: every gradient is -1, so the weight grows by just that."""
    import keras
    import numpy

    layer = keras.layers.Dense(1, use_bias=False, kernel_initializer="zeros")
    model, weights = keras.Sequential([keras.Input((1,)), layer]), [0.0]

    class Watcher(keras.callbacks.Callback):
        def on_train_batch_end(self, batch, logs=None):
            weights.append(self.model.get_weights()[0].item())

    accum = run["accum"] if run["accum"] > 1 else None
    optimizer = keras.optimizers.SGD(learning_rate, gradient_accumulation_steps=accum)
    model.compile(optimizer, loss=lambda wanted, given: -given)
    ones = numpy.ones((run["samples"], 1), "float32")
    model.fit(ones, ones, run["batch"], run["epochs"], verbose=0, callbacks=[Watcher()])
    return [new - old for old, new in pairwise(weights) if new != old], len(weights) - 1


def keras_fit(run):
    lrs, batches = keras_lrs(run, 1.0)
    return {"iters_per_epoch": batches // run["epochs"], "total_steps": len(lrs)}


LOOPS = {
    "torch": plain_torch,
    "hf": hugging_face,
    "hf-legacy": hugging_face,
    "accelerate": accelerate,
    "lightning": lightning,
    "deepspeed": deepspeed,
    "keras": keras_fit,
}

if __name__ == "__main__":
    trainer, runs, results = sys.argv[1:]
    counted = [LOOPS[trainer](run) for run in json.loads(Path(runs).read_text())]
    if RANK == 0:
        Path(results).write_text(json.dumps(counted))
    os._exit(0)  # gloo can hang or abort as Python shuts down
