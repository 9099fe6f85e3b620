"""Which keys make the trainer run this plan? Each candidate is read back and compared."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.errors import InputError, Missing
from ..core.exact import plain
from ..core.warmup import Measure
from ..frameworks.keys import Outline, written
from ..frameworks.printing import Printing, Values, shape_of
from ..frameworks.reading import read_as
from ..frameworks.recipe import Recipe
from ..frameworks.registry import find_trainer, framework_of, printing_of
from ..frameworks.trainer import Trainer
from ..planning.scheduled import ScheduledRun, schedule_run
from ..planning.selection import spread
from ..planning.setup import Setup
from ..settings.fields import Field, Fields
from ..settings.layers import Given, Layer
from ..settings.merge import merge
from ..settings.remarks import Code
from ..sources.files import Files
from ..sources.source import Document, Source
from ..sources.values import Origin, Unknown, Via
from ..wording import percent
from .plan import plan_of

_PROBES = 60
_SAME = 1e-9  # of the peak
_NEAR = 0.1  # of the peak, on average: further off is another schedule altogether
_NEW_FILE = Path("the new config")
_OF_THE_LENGTH = (Fields.accum, Fields.steps, Fields.epochs)
_OF_THE_PLAN = (*_OF_THE_LENGTH, Fields.warmup, Fields.sched, Fields.min_lr)
_OF_THE_DATA_AND_GPUS = (
    Fields.samples,
    Fields.iters_per_epoch,
    Fields.world_size,
    Fields.drop_last,
    Fields.trainer,
)


class Changes(NamedTuple):
    values: Values
    removed: Sequence[Origin]  # from the user's files


class Choice(NamedTuple):
    keys: Changes
    shortfall: str = ""  # how it differs from the plan


def printing_trainer(setup: Setup) -> tuple[Trainer, Recipe | None]:
    """Whose keys to print, and the user's file if it has those keys."""
    settings, trainer = setup.settings, setup.require_run().trainer
    recipe = settings.file_layer
    if not isinstance(recipe, Recipe):
        return trainer, None
    own = recipe.reader.keys_of or recipe.given[Fields.trainer].value
    if framework_of(own) == framework_of(trainer.name):
        return trainer, recipe
    if settings.is_option(Fields.trainer):
        return trainer, None
    return find_trainer(own, settings.option(Fields.trainer)), recipe


def outline_of(setup: Setup, recipe: Recipe | None) -> Outline:
    settings, run, scheduled = setup.settings, setup.require_run(), setup.scheduled
    plan, warmup = plan_of(setup, without_fix=set(Code)), settings.known(Fields.warmup)
    return Outline(
        batch=settings.known(Fields.batch),
        accum=plan.accum,
        world_size=run.sizes.world_size,
        global_batch=plan.global_batch,
        drop_last=settings.drop_last or None,
        seq_len=settings.seq_len,
        epochs=plain(settings.epochs) if settings.epochs and run.by_epochs else None,
        steps=None if run.by_epochs else run.total,
        warmup=plan.warmup,
        lr=plan.lr,
        per_epoch=run.sizes.per_epoch,
        total=run.total,
        scheduler_steps=plan.scheduler_steps,
        scheduler_warmup=plan.scheduler_warmup,
        schedule=scheduled.bound if scheduled else None,
        interval=scheduled.timeline.clock.interval if scheduled else "step",
        warmup_share=float(warmup.amount) if warmup and warmup.measure is Measure.SHARE else None,
        cooldown_epochs=plain(settings.cooldown_epochs or 0),
        source=recipe.source if recipe else None,
        option=settings.option,
    )


def best_keys(setup: Setup, trainer: Trainer, recipe: Recipe | None) -> Choice:
    outline, printing = outline_of(setup, recipe), printing_of(trainer)
    counts = written(trainer.keys, outline)
    takes_global_batch = any(key.field is Fields.global_batch for key in trainer.keys)
    if outline.global_batch and not (outline.batch or takes_global_batch or recipe):
        raise Missing(
            f"{trainer.name} has no key for the global batch; give {outline.option(Fields.batch)}"
        )
    if (planned := setup.scheduled) is None:
        return Choice(_keys(counts, printing.of_the_length, recipe, _OF_THE_LENGTH))
    of_counts = (*printing.of_the_length, *printing.of_the_warmup)
    leaving_schedule = _keys(counts, of_counts, recipe, (*_OF_THE_LENGTH, Fields.warmup))
    shape = shape_of(planned.timeline, planned.bound, outline.total, planned.warmup)
    candidates = []
    for offer in printing.offers(outline, shape):
        undone = [key for key, value in offer.items() if value is None]
        stale = (*of_counts, *printing.of_the_schedule, *undone)
        candidates.append(_keys({**counts, **offer}, stale, recipe, _OF_THE_PLAN))
    nearest: tuple[_Difference, Changes] | None = None
    for keys in [*candidates, leaving_schedule] if recipe else candidates:
        with contextlib.suppress(InputError):
            difference = _difference(planned, _read_back(keys, planned, trainer, printing, recipe))
            if not difference.words:
                return Choice(keys)
            if nearest is None or difference.mean < nearest[0].mean:
                nearest = difference, keys
    if nearest is None or nearest[0].mean > _NEAR:
        return Choice(leaving_schedule, "none comes near, so these keys give only the counts")
    return Choice(nearest[1], f"these keys come nearest: {nearest[0].words}")


def _keys(
    values: Values, stale: Sequence[str], recipe: Recipe | None, fields: Sequence[Field[Any]]
) -> Changes:
    printed = {key: value for key, value in values.items() if value is not None}
    if recipe is None:
        return Changes(printed, removed=())
    fighting = _fighting(values, stale, recipe, fields)
    removed = {(each.document, each.path): each for each in fighting if each.via is Via.KEY}
    is_kept = {(str(recipe.file), tuple(key.split("."))) for key in printed}
    return Changes(printed, [each for place, each in removed.items() if place not in is_kept])


def _fighting(
    values: Values, stale: Sequence[str], recipe: Recipe, fields: Sequence[Field[Any]]
) -> Iterator[Origin]:
    """The file's keys that set what is printed, under whichever name."""
    source = recipe.source
    for key in stale:
        if any(printed.startswith(f"{key}.") for printed in values):
            yield from (source.origin(f"{key}.{name}") for name in source.mapping(key))
        elif source.get(key) not in (-1, {}):
            yield source.origin(key)
    for field in fields:
        origin = recipe.given[field].origin if field in recipe.given else None
        if origin is None:
            continue
        is_linked = (origin.document, origin.path) != (
            str(recipe.file),
            tuple(origin.key.split(".")),
        )
        if is_linked and field is Fields.sched:  # all of its section must go
            yield origin._replace(key=origin.path[-2], path=origin.path[:-1], spelled="")
        elif is_linked or isinstance(recipe.given[field].value, Unknown):
            yield origin


def _read_back(
    keys: Changes,
    planned: ScheduledRun,
    trainer: Trainer,
    printing: Printing,
    recipe: Recipe | None,
) -> ScheduledRun:
    """What the trainer would make of the keys, with the same data and the same GPUs."""
    settings, sizes = planned.settings, planned.run.sizes
    empty = Files({_NEW_FILE: Document({}, trainer.syntax)}).open(_NEW_FILE)
    source: Source = recipe.source if recipe else empty
    changes: list[tuple[Origin, object]] = [(origin, None) for origin in keys.removed]
    changes += [(source.origin(key), value) for key, value in keys.values.items()]
    merged = source.files.edited(changes).open(source.path)
    read = read_as(
        recipe.reader if recipe else printing.reader, merged, recipe.script if recipe else None
    )

    outside = Layer("the options")
    for field in _OF_THE_DATA_AND_GPUS:
        if recipe is None or settings.layer_of(field) not in (recipe, None):
            value = settings.before_adjustments(field) if recipe else settings.known(field)
            if value is not None:
                outside.given[field] = Given(value, settings.option.origin(field))
    if checkpoint := settings.given(Fields.checkpoint):
        outside.given[Fields.checkpoint] = checkpoint
    if planned.lr_is_assumed:
        outside.given[Fields.lr] = Given(planned.targets.lr, settings.option.origin(Fields.lr))
    if not any(key.field in (Fields.steps, Fields.epochs) for key in trainer.keys):
        outside.given[Fields.steps] = Given(sizes.total, settings.option.origin(Fields.steps))
    return schedule_run(merge([outside, read], settings.option))


class _Difference(NamedTuple):
    mean: float  # of the peak
    words: str  # empty if there is none


def _difference(planned: ScheduledRun, other: ScheduledRun) -> _Difference:
    total, peak = planned.run.total, planned.timeline.curve.peak
    spans = planned.timeline.spans(0, total - 1)
    edges = {step for span in spans for step in (span.first, span.first + 1, span.last)}
    steps = sorted({*spread(range(total), _PROBES), *(step for step in edges if step < total)})
    other.timeline.require(total - 1)
    gaps = [abs(planned.timeline.lr(step) - other.timeline.lr(step)) / peak for step in steps]
    worst, mean = max(gaps), sum(gaps) / len(gaps)
    if other.run.total != total:
        return _Difference(
            mean + abs(other.run.total / total - 1),
            f"they take {other.run.total:,} steps, not {total:,}",
        )
    if worst <= _SAME:
        return _Difference(0, "")
    step = steps[gaps.index(worst)]
    return _Difference(mean, f"at step {step:,} they are off by {percent(worst, 1)} of the peak")
