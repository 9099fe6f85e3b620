"""The DeepSpeed file that a Trainer config names under `deepspeed`."""

import math
from collections.abc import Iterator

from ...core.warmup import NO_WARMUP
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import rate, word
from ...settings.remarks import Code, Edit, Problem, overridden, remove, use
from ...sources.values import Unknown
from ...wording import counted, shown
from ..caveats import Caveat, Effect, heed, is_above_one
from ..keys import Key
from ..parallelism import divide_world, gpus_per_model
from ..recipe import Recipe
from ..run import count_run, peak_lr, split_batch
from .sections import (
    is_auto,
    other_global_batch,
    refuse_repeated_keys,
    stated,
    use_auto,
    use_scheduler,
)
from .trainer import ACCUM, BATCH, GLOBAL_BATCH, LENGTH, LR, OPTIMIZER, PEAK, TYPE, WARMUP

_OWN_SPLIT = Caveat(
    "sequence_parallel_size", Effect.HIDES_BATCHES, "the Trainer's loader ignores", is_above_one
)


def follow_link(recipe: Recipe, scheduler: Key, is_dump: bool = False) -> None:
    """Its scheduler replaces the config's; its other values must agree with the config's."""
    if not recipe.source.get("deepspeed"):
        return
    link = _Link(recipe)
    source = link.source
    if source.path != recipe.source.path:
        refuse_repeated_keys(source)
    heed(recipe, [_OWN_SPLIT], source)
    only_filled = recipe.source.has("deepspeed_autotp_size")  # from the config, which has divided W
    if not only_filled:
        divide_world(recipe, source, but=_OWN_SPLIT.key)
    if optimizer := source.read(OPTIMIZER.name, word, ""):
        recipe.set(Fields.optimizer, optimizer, source.origin(OPTIMIZER.name))
        if not source.has(LR.name, PEAK.name):
            reason = f"{source.path}: its optimizer has no lr, so the config's is not used"
            recipe.set(Fields.lr, Unknown(reason), source.origin(LR.name))
    if stated(source, GLOBAL_BATCH) and Fields.world_size not in recipe.given:
        recipe.set(Fields.world_size, Derived(link.implied_world), source.origin(GLOBAL_BATCH.name))
    recipe.observe(link.other_batch)
    recipe.observe(link.other_lr)
    if not source.has(TYPE.name):
        return
    stated_type = recipe.source.get(scheduler.name)
    if stated_type and not (is_dump and stated_type == scheduler.default):
        recipe.remark(link.replaced_scheduler(scheduler.name), about=Fields.sched)
    recipe.observe(link.other_lengths)
    recipe.given.pop(Fields.min_lr, None)
    use_scheduler(recipe, source)


class _Link:
    def __init__(self, recipe: Recipe) -> None:
        self.config = recipe.source
        self.source = recipe.source.linked("deepspeed")
        is_inline = self.source.path == self.config.path
        self.where = "the deepspeed section" if is_inline else str(self.source.path)

    def implied_world(self, settings: Settings) -> int | None:
        """The only number of GPUs with which DeepSpeed would start."""
        given = settings.given(Fields.accum)
        if not given or isinstance(given.value, Derived):  # it may depend on W in its turn
            return None
        per_gpu = (settings.batch or 1) * (settings.accum or 1)
        copies, rest = divmod(stated(self.source, GLOBAL_BATCH) or 0, per_gpu)
        return None if rest else copies * gpus_per_model(self.config) * gpus_per_model(self.source)

    def other_batch(self, settings: Settings) -> Iterator[Problem]:
        source = self.source
        for key, ours in ((BATCH, settings.batch), (ACCUM, split_batch(settings)[0])):
            if (theirs := stated(source, key)) not in (None, ours):
                yield Problem(
                    Code.BATCH_MISMATCH,
                    f"{key.name} is {theirs} in {self.where}, but the run has {ours}. The Trainer"
                    " refuses to start.",
                    [use_auto(source, key)],
                    source.origin(key.name),
                    topic=key.name,
                )
        yield from other_global_batch(source, settings, linked=True)

    def other_lr(self, settings: Settings) -> Iterator[Problem]:
        for key in (LR, PEAK):
            if self.source.has(key.name) and not is_auto(self.source, key) and settings.lr:
                theirs, ours = self.source.read(key.name, rate, 0.0), peak_lr(settings)
                if not math.isclose(theirs, ours):
                    name = settings.name(Fields.lr)
                    problem = self._conflict(key, f"{theirs:g}", name, f"{ours:g}")
                    as_theirs = use(Edit(settings.origin(Fields.lr), theirs))
                    yield problem._replace(fixes=[*problem.fixes, as_theirs])

    def replaced_scheduler(self, key: str) -> Problem:
        ours, theirs = self.config.read(key, word, ""), self.source.read(TYPE.name, word, "")
        return overridden(
            self.config.origin(key),
            f"{key} ({shown(ours)}) has no effect: {TYPE.name} ({shown(theirs)}) in {self.where}"
            " replaces it.",
            remove(
                self.source.origin("scheduler"), otherwise=f"remove {key} from the config"
            )._replace(why=f"in {self.where}"),
            remove(self.config.origin(key)),
        )

    def other_lengths(self, settings: Settings) -> Iterator[Problem]:
        source, run, name = self.source, count_run(settings), settings.name(Fields.warmup)
        warmup = max(1, math.ceil(run.steps_of(settings.warmup or NO_WARMUP, name)))  # as it fills
        warms_up = source.read(TYPE.name, word, "").startswith("Warmup")
        if warms_up and warmup > 1 and not source.has(WARMUP.name):
            yield overridden(
                settings.origin(Fields.warmup),
                f"{name} has no effect: {WARMUP.name} is absent from {self.where}, so its default"
                " applies.",
                use_auto(source, WARMUP, why=f"in {self.where}"),
            )
        for key, ours, what in ((WARMUP, warmup, name), (LENGTH, run.total, "the run's length")):
            if (theirs := stated(source, key)) not in (None, ours):
                yield self._conflict(key, f"{theirs:,}", what, counted(ours, "step"))

    def _conflict(self, key: Key, theirs: str, name: str, ours: str) -> Problem:
        return Problem(
            Code.CONFIG_REJECTED,
            f"{name} gives {ours}, but {key.name} in {self.where} is {theirs}. The Trainer refuses"
            " to start while they differ.",
            [use_auto(self.source, key, why=f"in {self.where}")],
            self.source.origin(key.name),
            topic=key.name,
        )
