"""warmup_steps and warmup_ratio, whose meaning together changed twice."""

import contextlib
from collections.abc import Iterator

from ...core.errors import Missing
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.remarks import Code, Edit, Problem, Remark, overridden, remove, use
from ..keys import Key
from ..recipe import Recipe, deferred
from ..run import count_run, trainer_of
from .trainer import WARMUP_RATIO, WARMUP_STEPS

_RATIO_WINS, _RATIO_GONE = (5, 0), (5, 15)


def take_warmup(recipe: Recipe, ratio_may_be_gone: bool = True) -> None:
    source = recipe.source
    keys = WARMUP_STEPS, WARMUP_RATIO
    steps, ratio = (deferred(recipe.value_of, key) for key in keys)
    for key, value in zip(keys, (steps, ratio), strict=True):
        if not isinstance(value, Duration):
            recipe.take(key)
            return
    warmup = _Warmup(recipe, steps, ratio, ratio_may_be_gone)
    by_ratio = not steps.amount and (
        ratio.amount or source.first(key.name for key in keys) == WARMUP_RATIO.name
    )
    named = WARMUP_RATIO if by_ratio else WARMUP_STEPS
    recipe.set(Fields.warmup, Derived(warmup.value), source.origin(named.name, named.unit))
    recipe.observe(warmup.remarks, about=Fields.warmup)


class _Warmup:
    def __init__(self, recipe: Recipe, steps: Duration, ratio: Duration, may_be_gone: bool) -> None:
        self.recipe = recipe
        self.steps, self.ratio = steps, ratio
        self.has_ratio = recipe.source.has(WARMUP_RATIO.name)
        self.may_be_gone = may_be_gone

    def _winner(self, version: tuple[int, int] | None) -> Key:
        if version is None or version < _RATIO_WINS:
            return WARMUP_STEPS if self.steps.amount else WARMUP_RATIO
        return WARMUP_RATIO if self.has_ratio and version < _RATIO_GONE else WARMUP_STEPS

    def value(self, settings: Settings) -> Duration:
        version = trainer_of(settings).version
        if version and version < _RATIO_WINS and self.steps.measure is Measure.SHARE:
            raise self.recipe.rejects(
                WARMUP_STEPS.name, "a warmup_steps below 1 before version 5; use warmup_ratio"
            )
        return self.steps if self._winner(version) is WARMUP_STEPS else self.ratio

    def remarks(self, settings: Settings) -> Iterator[Remark]:
        version = trainer_of(settings).version
        if self.has_ratio and version and version >= _RATIO_GONE:
            yield self._removed(version)
            return
        steps, ratio = self.steps.amount, self.ratio.amount
        differ = self.has_ratio and steps and not self._agree(settings)
        if differ and (ratio or self._winner(version) is WARMUP_RATIO):
            yield self._overridden(self._winner(version))
        if version or self.recipe.source.document.saved_class:
            return
        name_one = f"; {Edit(settings.option.origin(Fields.trainer), 'hf@installed')} checks yours"
        if differ:
            yield (
                "this is for transformers 4; in 5.0 to 5.14 warmup_ratio replaces warmup_steps,"
                f" even when it is 0{name_one}"
            )
        elif ratio and self.may_be_gone:
            yield f"warmup_ratio works up to transformers 5.14, and is gone from 5.15{name_one}"
        elif self.steps.measure is Measure.SHARE:
            yield f"a warmup_steps below 1 is a share only from transformers 5.0{name_one}"

    def _agree(self, settings: Settings) -> bool:
        if self.steps == self.ratio:
            return True
        with contextlib.suppress(Missing):
            run = count_run(settings)
            return run.steps_of(self.steps, "") == run.steps_of(self.ratio, "")
        return False

    def _overridden(self, winner: Key) -> Problem:
        amounts = {WARMUP_STEPS.name: self.steps.amount, WARMUP_RATIO.name: self.ratio.amount}
        (loser,) = amounts.keys() - {winner.name}
        origin = self.recipe.source.origin
        return overridden(
            origin(loser),
            f"{loser} ({float(amounts[loser]):g}) has no effect: {winner.name}"
            f" ({float(amounts[winner.name]):g}) wins.",
            remove(origin(loser), otherwise=winner.name),
        )

    def _removed(self, version: tuple[int, int]) -> Problem:
        origin, ratio = self.recipe.source.origin, self.ratio.amount
        edits = [Edit(origin(WARMUP_RATIO.name), None)]
        if 0 < ratio < 1 and not self.steps.amount:
            edits.append(Edit(origin(WARMUP_STEPS.name), float(ratio)))
        return Problem(
            Code.KEY_REMOVED,
            "transformers {}.{} has no warmup_ratio: TrainingArguments raises, and TRL's scripts"
            " drop the key without a word.".format(*version),
            [use(*edits)],
            origin(WARMUP_RATIO.name),
        )
