"""axolotl works out max_steps and the warmup itself, before the Trainer sees them."""

import math

from ...core.counts import CARRY_SAMPLES, DROP_LAST_ROUND, SKIP_LEFTOVER_BUT_ONE, Counting, Rule
from ...settings.fields import Fields
from ...sources.values import YAML
from ..hf.trainer import ACCUM, DROP_LAST, MAX_STEPS, WARMUP_STEPS
from ..keys import Key
from ..trainer import Trainer

BATCH = Key("micro_batch_size", Fields.batch, default=1)
EPOCHS = Key("num_epochs", Fields.epochs, default=1)
LR = Key("learning_rate", Fields.lr)

_PLAIN = Trainer(
    "axolotl",
    note="It sets max_steps from the samples of all epochs together, and truncates warmup's share.",
    syntax=YAML,
    keys=(BATCH, ACCUM, DROP_LAST, EPOCHS, MAX_STEPS, LR, WARMUP_STEPS),
    counting=Counting(
        iters_dropping_last=DROP_LAST_ROUND,
        per_epoch=CARRY_SAMPLES,
        total=Rule(
            "ceil(N * E / (B * A * W)), in floats",
            lambda run: math.ceil(
                run.samples * float(run.epochs) / (run.batch * run.accum * run.world_size)
            ),
        ),
        warmup_share=Rule("floor(T * R), in floats", lambda run: int(run.total * float(run.share))),
    ),
)
_PACKING = _PLAIN._replace(
    name="axolotl-packing",
    keys=(Key("sample_packing", write=lambda plan: True), *_PLAIN.keys),
    note="With sample_packing it rounds down, and drop-last (D = 1) takes a step off each epoch.",
    counting=_PLAIN.counting._replace(
        per_epoch=SKIP_LEFTOVER_BUT_ONE,
        total=Rule(
            "floor(S * E) - D * ceil(E), in floats",
            lambda run: (
                math.floor(run.per_epoch * float(run.epochs))
                - (math.ceil(run.epochs) if run.drop_last else 0)
            ),
        ),
    ),
)
TRAINERS = (_PLAIN, _PACKING)
