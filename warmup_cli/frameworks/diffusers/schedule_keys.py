"""The scheduler that an example script builds from its flags."""

from collections.abc import Iterator

from ...core.counts import Sizes
from ...core.errors import Missing
from ...core.exact import ceil_div, plain, ratio
from ...core.warmup import Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.remarks import argument
from ...sources.values import Call, Origin, Unknown
from ...wording import shown, suggestion
from ..recipe import Recipe, deferred
from ..run import count_run
from .examples import RIGHT, Example
from .trainer import MAX_STEPS, SHAPING, TYPE, WARMUP
from .types import ARGUMENTS_OF_TYPE, LENGTH, WARMUP_TICKS


def read_schedule(recipe: Recipe, script: str, example: Example) -> None:
    recipe.source.claim(*(key.name for key in SHAPING.values()))
    name = deferred(recipe.value_of, TYPE)
    if not isinstance(name, str):
        recipe.set(Fields.sched, name, TYPE.name)
        _read_warmup(recipe, example)
        return
    if name not in ARGUMENTS_OF_TYPE:
        hint = suggestion(name, ARGUMENTS_OF_TYPE)
        raise recipe.rejects(TYPE.name, f"--{TYPE.name} {shown(name)}; {hint}")
    arguments = ARGUMENTS_OF_TYPE[name]
    if "step_rules" in arguments:
        raise recipe.rejects(TYPE.name, f"{name}, for whose rules {script} has no flag")
    _read_warmup(recipe, example if WARMUP_TICKS in arguments else Example())
    recipe.set(Fields.sched, deferred(_call, recipe, script, example, name), TYPE.name)
    if example.sizing.fault and arguments:
        recipe.note(lambda settings: _on_sizing(recipe, settings, script, example), Fields.sched)


def _sizes(settings: Settings) -> Sizes:
    """Raises where they are unknown, rather than take 1."""
    world, accum = settings.world_size or 1, settings.accum
    if accum is None:
        accum = count_run(settings).sizes.accum
    return Sizes(accum=accum, world_size=world)


def _read_warmup(recipe: Recipe, example: Example) -> None:
    def in_steps(settings: Settings) -> Duration:
        steps = recipe.value_of(WARMUP)
        if steps and example.sizing.factor is not RIGHT.factor:
            sizes = _sizes(settings)
            steps = ratio(steps * example.sizing.factor(sizes), sizes.world_size)
        return Duration(Measure.STEPS, steps)

    recipe.set(Fields.warmup, Derived(in_steps), recipe.source.origin(WARMUP.name, WARMUP.unit))


def _call(recipe: Recipe, script: str, example: Example, name: str) -> Call | Derived | Unknown:
    keywords: dict[str, object] = {}
    origins: dict[str, Origin] = {}
    for each, key in SHAPING.items():
        if each in ARGUMENTS_OF_TYPE[name] and (value := recipe.value_of(key)) is not None:
            keywords[each], origins[each] = value, recipe.source.origin(key.name)
            if each not in example.shaping:
                return Unknown(
                    f"{origins[each].place}: diffusers' own {script} has no --{key.name}"
                )
    call = Call(f"diffusers.{name}", keywords=keywords, origins=origins)
    if LENGTH not in ARGUMENTS_OF_TYPE[name]:
        return call

    def sized(settings: Settings) -> Call:
        if (length := _wrong_length(settings, script, example)) is None:
            return call
        ticks, sizes = {LENGTH: length}, _sizes(settings)
        factor = example.sizing.factor(sizes)
        warmup = settings.known(Fields.warmup) if recipe.holds(Fields.warmup, settings) else None
        if warmup and warmup.amount and factor != sizes.world_size:
            ticks[WARMUP_TICKS] = int(warmup.amount * sizes.world_size)
        # A fix goes where these origins point: into the script, unless a flag can mend it.
        sources = {
            each: argument(each)._replace(file=script, spelled=f"the script's {each}")
            for each in ticks
        }
        if factor == sizes.world_size and recipe.holds(Fields.epochs, settings):
            sources[LENGTH] = recipe.source.origin(MAX_STEPS.name)._replace(file=script)
        return call._replace(keywords={**keywords, **ticks}, origins={**origins, **sources})

    return Derived(sized)


def _wrong_length(settings: Settings, script: str, example: Example) -> int | None:
    """In ticks. None if it is the run's."""
    sizing, run = example.sizing, count_run(settings)
    sizes, steps = run.sizes, run.total
    by_epochs = run.by_epochs and not settings.steps
    miscounts = by_epochs and (not sizing.shards or sizes.drop_last)
    if not miscounts and sizing.factor is RIGHT.factor:
        return None
    known = _sizes(settings)
    if miscounts and known.world_size > 1:
        if settings.iters_per_epoch:
            raise Missing(
                f"{script} sizes its schedule by the batches of all processes; give"
                f" {settings.option(Fields.samples)} or {settings.option(Fields.steps)}"
            )
        whole, rest = divmod(sizes.samples, sizes.batch)
        batches = whole + bool(rest and not sizes.drop_last)
        sharing = known.world_size if sizing.shards else 1
        steps = int(sizes.epochs) * ceil_div(batches, sharing * known.accum)
    ticks = steps * sizing.factor(known)
    return None if ticks == run.total * known.world_size else ticks


def _on_sizing(recipe: Recipe, settings: Settings, script: str, example: Example) -> Iterator[str]:
    call, warmup, run = settings.sched, settings.warmup, count_run(settings)
    effects = []
    if call and isinstance(ticks := call.keywords.get(LENGTH), int):
        steps = ceil_div(ticks, run.sizes.world_size)
        effects.append(f"the schedule is {steps:,} steps long in a run of {run.total:,}")
    stated = recipe.value_of(WARMUP)
    if warmup and recipe.holds(Fields.warmup, settings) and warmup.amount != stated:
        effects.append(f"--{WARMUP.name} {stated} lasts {plain(warmup.amount):,.6g} steps")
    if effects:
        yield f"{script} {example.sizing.fault}: {', and '.join(effects)}"
