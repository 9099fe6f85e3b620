"""How a script's own loop differs from its trainer's usual one."""

from typing import NamedTuple

from ...core.counts import CARRY_BATCHES, ROUND_DOWN, ROUND_UP, SKIP_LEFTOVER, STEP_LEFTOVER, Rule
from ...core.exact import ceil_div
from ..trainer import Stepping, Trainer

# As under `if i % A == 0 or i == len(loader) - 1`, where the first batch makes a step by itself.
_STEP_FIRST_AND_LEFTOVER = Rule(
    "ceil((I - 1) / A) + 1", lambda run: ceil_div(run.iters - 1, run.accum) + 1
)
WAYS_TO_ACCUMULATE = (STEP_LEFTOVER, SKIP_LEFTOVER, CARRY_BATCHES, _STEP_FIRST_AND_LEFTOVER)


class Habits(NamedTuple):
    per_epoch: Rule = STEP_LEFTOVER
    first_tick: int = 0
    ticks_each_batch: bool = False
    ticks_once: bool = True  # for each call, and not once for each process

    def __call__(self, trainer: Trainer) -> Trainer:
        total = ROUND_DOWN if self.per_epoch is CARRY_BATCHES else ROUND_UP
        stepping = Stepping() if self.ticks_once else trainer.stepping
        if self.ticks_each_batch:
            stepping = Stepping(Rule("A", lambda run: run.accum), each_batch=True)
        return trainer._replace(
            note="The script's own loop decides what becomes of an epoch's leftover batches, and"
            " when the scheduler is stepped.",
            counting=trainer.counting._replace(per_epoch=self.per_epoch, total=total),
            stepping=stepping._replace(first_tick=self.first_tick),
            with_max_steps=min,
        )
