"""Writes the files that a Trainer leaves, without torch."""

import enum
import io
import json
import pickle
import struct
import zipfile
from types import SimpleNamespace


class SchedulerType(enum.Enum):
    LINEAR = "linear"
    COSINE = "cosine"
    CONSTANT = "constant"
    WSD = "warmup_stable_decay"


class TrainingArguments:
    pass


class SFTConfig:
    pass


ARGUMENTS = {
    "per_device_train_batch_size": 2,
    "gradient_accumulation_steps": 4,
    "num_train_epochs": 2,
    "max_steps": -1,
    "learning_rate": 2e-5,
    "lr_scheduler_type": "linear",
    "lr_scheduler_kwargs": {},
    "warmup_steps": 100,
    "deepspeed": None,
    **dict.fromkeys(("adam_beta1", "adam_beta2", "weight_decay"), 0.9),
}


def zipped(pickled, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        archive.writestr("training_args/data.pkl", pickled)
    return buffer.getvalue()


def pickled_arguments(kind=TrainingArguments, processes=1, protocol=2, **changes):
    arguments = kind()
    vars(arguments).update(ARGUMENTS, **changes)
    arguments.lr_scheduler_type = SchedulerType(arguments.lr_scheduler_type)
    arguments.distributed_state = SimpleNamespace(num_processes=processes)
    return pickle.dumps(arguments, protocol)


def checkpoint(write, folder, lr_at, step, total=1000, per_epoch=500, every=10, **arguments):
    """`lr_at` gives the LR of each update, from 0."""
    history = [
        {"step": k, "epoch": k / per_epoch, "learning_rate": lr_at(k - 1)}
        for k in range(every, step + 1, every)
    ]
    state = {"global_step": step, "log_history": history, "max_steps": total, "save_steps": 100}
    path = f"{folder}/checkpoint-{step}"
    write(f"{path}/trainer_state.json", json.dumps(state | {"train_batch_size": 2}, indent=2))
    write(f"{path}/training_args.bin", zipped(pickled_arguments(**arguments)))
    return path


def events(scalars, arguments=None):
    """`scalars` are (step, tag, value). Checksums are left at 0."""
    from tensorboard.compat.proto.event_pb2 import Event

    messages = [Event(file_version="brain.Event:2")]
    if arguments:
        text = {
            "tag": "args/text_summary",
            "tensor": {"string_val": [json.dumps(arguments).encode()]},
        }
        messages.append(Event(summary={"value": [text]}))
    for step, tag, value in scalars:
        messages.append(Event(step=step, summary={"value": [{"tag": tag, "simple_value": value}]}))
    records = (message.SerializeToString() for message in messages)
    return b"".join(struct.pack("<QI", len(data), 0) + data + bytes(4) for data in records)
