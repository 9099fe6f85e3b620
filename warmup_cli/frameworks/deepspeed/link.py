"""The DeepSpeed file that a Trainer config names under `deepspeed`."""

import math
from collections.abc import Iterator

from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.merge import Settings
from ...settings.quantities import rate, word
from ...settings.remarks import Code, Edit, Fix, Problem, overridden
from ...wording import shown
from ..keys import Key
from ..recipe import Recipe
from ..run import count_run, peak_lr, split_batch
from .sections import is_auto, other_global_batch, stated, use_auto, use_scheduler
from .trainer import ACCUM, BATCH, LENGTH, LR, PEAK, TYPE, WARMUP


def follow_link(recipe: Recipe, scheduler_key: str) -> None:
    """Its scheduler replaces the config's; its other values must agree with the config's."""
    if not recipe.source.get("deepspeed"):
        return
    link = _Link(recipe)
    recipe.observe(link.other_batch)
    recipe.observe(link.other_lr)
    if not link.source.has(TYPE.name):
        return
    if recipe.source.has(scheduler_key):
        recipe.remark(link.replaced_scheduler(scheduler_key), about=Fields.sched)
    recipe.observe(link.other_lengths)
    recipe.given.pop(Fields.min_lr, None)
    use_scheduler(recipe, link.source)


class _Link:
    def __init__(self, recipe: Recipe) -> None:
        self.config = recipe.source
        self.source = recipe.source.linked("deepspeed")
        is_inline = self.source.path == self.config.path
        self.where = "the deepspeed section" if is_inline else str(self.source.path)

    def other_batch(self, settings: Settings) -> Iterator[Problem]:
        source = self.source
        for key, ours in ((BATCH, settings.batch), (ACCUM, split_batch(settings)[0])):
            if (theirs := stated(source, key)) not in (None, ours):
                yield Problem(
                    Code.BATCH_MISMATCH,
                    f"{key.name} is {theirs} in {self.where}, but the run has {ours}. The Trainer"
                    " refuses to start.",
                    use_auto(source, key),
                    source.origin(key.name),
                )
        yield from other_global_batch(source, settings, linked=True)

    def other_lr(self, settings: Settings) -> Iterator[Problem]:
        for key in (LR, PEAK):
            if self.source.has(key.name) and not is_auto(self.source, key):
                theirs, ours = self.source.read(key.name, rate, 0.0), peak_lr(settings)
                if not math.isclose(theirs, ours):
                    yield self._conflict(key, f"{theirs:g}", settings.name(Fields.lr), f"{ours:g}")

    def replaced_scheduler(self, key: str) -> Problem:
        ours, theirs = self.config.read(key, word, ""), self.source.read(TYPE.name, word, "")
        return overridden(
            self.config.origin(key),
            f"{key} ({shown(ours)}) has no effect: {TYPE.name} ({shown(theirs)}) in {self.where}"
            " replaces it.",
            Fix(
                f'remove "scheduler" from {self.where}, or remove {key}',
                [Edit(self.source.origin("scheduler"), None)],
            ),
        )

    def other_lengths(self, settings: Settings) -> Iterator[Problem]:
        source, run, name = self.source, count_run(settings), settings.name(Fields.warmup)
        warmup = max(1, math.ceil(run.steps_of(settings.warmup or NO_WARMUP, name)))
        warms_up = source.read(TYPE.name, word, "").startswith("Warmup")
        if warms_up and warmup > 1 and not source.has(WARMUP.name):
            yield overridden(
                settings.origin(Fields.warmup),
                f"{name} has no effect: {WARMUP.name} is absent from {self.where}, so its default"
                " applies.",
                use_auto(source, WARMUP),
            )
        for key, ours, what in ((WARMUP, warmup, name), (LENGTH, run.total, "the run's length")):
            if (theirs := stated(source, key)) not in (None, ours):
                yield self._conflict(key, f"{theirs:,}", what, f"{ours:,} steps")

    def _conflict(self, key: Key, theirs: str, name: str, ours: str) -> Problem:
        return overridden(
            self.source.origin(key.name),
            f"{name} gives {ours}, but {key.name} in {self.where} is {theirs}. The Trainer refuses"
            " to start while they differ.",
            use_auto(self.source, key),
        )
