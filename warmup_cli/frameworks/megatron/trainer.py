"""Megatron's training loop, which counts in samples."""

from ...core.counts import CARRY_SAMPLES, ROUND_DOWN, Counting, Rule
from ...core.exact import plain
from ...settings.fields import Fields
from ...sources.values import DASHED_FLAGS
from ..keys import Key
from ..trainer import Stepping, Trainer

WARMUP = Key("lr_warmup_iters", Fields.warmup, default=0)
KEYS = (
    Key("micro_batch_size", Fields.batch),
    Key("global_batch_size", Fields.global_batch),
    Key("seq_length", Fields.seq_len),
    Key("train_iters", Fields.steps, write=lambda plan: plan.total),
    Key("lr", Fields.lr),
    WARMUP,
)
TRAINERS = (
    Trainer(
        "megatron",
        note="Samples are one stream with no epoch ends. The scheduler counts samples, and a"
        " warmup fraction is not rounded.",
        syntax=DASHED_FLAGS,
        flags=DASHED_FLAGS,
        keys=KEYS,
        counting=Counting(
            per_epoch=CARRY_SAMPLES,
            total=ROUND_DOWN,
            warmup_share=Rule("T * R", lambda run: run.total * run.share),
        ),
        stepping=Stepping(
            ticks_per_step=Rule("G", lambda run: run.global_batch),
            share_of_length=lambda share, decay_length: plain(share * decay_length),
        ),
    ),
)
