"""The scheduler that sd-scripts builds from its keys."""

import ast
import warnings
from collections.abc import Mapping

from ...core.errors import InputError, Missing
from ...core.exact import ratio
from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import amount_or_zero, count, count_or_zero, rate, rate_or_zero, word
from ...settings.remarks import Rejected, argument
from ...sources.source import Source
from ...sources.values import FLAGS, Call, Origin, Unit, Unknown
from ...wording import shown, suggestion
from ..hf.schedule_keys import set_floor
from ..keys import Key
from ..recipe import Recipe, require_arguments
from ..registry import CATALOG
from ..run import count_run
from .trainer import LR, WARMUP, lr_key

TYPE = Key("lr_scheduler", default="constant")
CLASS = Key("lr_scheduler_type")
ARGUMENTS = "lr_scheduler_args"
DECAY = "lr_decay_steps"
CYCLES = Key("lr_scheduler_num_cycles", default=1, read=rate)
POWER = Key("lr_scheduler_power", default=1, read=rate)
TIMESCALE = Key("lr_scheduler_timescale", read=count)
FLOOR = Key("lr_scheduler_min_lr_ratio", read=rate_or_zero)
OPTIMIZER = Key("optimizer_type", default="AdamW")
OPTIMIZER_ARGUMENTS = "optimizer_args"
SHAPING = (CYCLES, POWER, TIMESCALE, FLOOR)

_PIECEWISE, _WSD, _WITH_FLOOR = "piecewise_constant", "warmup_stable_decay", "cosine_with_min_lr"
# Each type's arguments, with the key that gives it and the factor on that key.
_TYPES: dict[str, Mapping[str, tuple[Key, float]]] = {
    "constant": {},
    "constant_with_warmup": {},
    "linear": {},
    "cosine": {},
    "cosine_with_restarts": {"num_cycles": (CYCLES, 1)},
    "polynomial": {"power": (POWER, 1)},
    "inverse_sqrt": {"timescale": (TIMESCALE, 1)},
    _WITH_FLOOR: {"num_cycles": (CYCLES, 0.5)},
    _WSD: {"num_cycles": (CYCLES, 0.5)},
    _PIECEWISE: {},
}
_ALWAYS_PASSED = ("num_warmup_steps", "num_training_steps", "num_stable_steps", "num_decay_steps")
_IN_TICKS = ("inverse_sqrt", _PIECEWISE)  # their pace depends on W, with any warmup
_LONGEST_ARGUMENT = 2000


def read_schedule(recipe: Recipe) -> None:
    source = recipe.source
    source.claim(TYPE.name, CLASS.name, WARMUP.name, ARGUMENTS, DECAY, OPTIMIZER_ARGUMENTS)
    source.claim(*(key.name for key in SHAPING))
    try:
        optimizer = recipe.value_of(OPTIMIZER).lower()
        if optimizer.endswith("schedulefree"):
            recipe.set(Fields.warmup, NO_WARMUP, OPTIMIZER.name)
            recipe.set(Fields.sched, Call("hf.constant"), OPTIMIZER.name)
            recipe.remark(
                "a schedule-free optimizer gets no scheduler; any warmup of its own is not shown"
            )
            return
        _read_warmup(recipe)
        if optimizer == "adafactor" and _steps_relatively(source):
            place = source.origin(OPTIMIZER.name).place
            own = Unknown(f"{place}: Adafactor sets its own LR, unless relative_step=False")
            recipe.set(Fields.lr, own, OPTIMIZER.name)
            recipe.set(Fields.sched, own, OPTIMIZER.name)
        elif recipe.value_of(CLASS):
            recipe.set(Fields.sched, _of_class(recipe), CLASS.name)
        else:
            recipe.set(Fields.sched, _of_type(recipe), TYPE.name)
    except Missing as error:
        recipe.set(Fields.sched, Unknown(str(error)), TYPE.name)
        if Fields.warmup not in recipe.given:
            recipe.set(Fields.warmup, Unknown(str(error)), WARMUP.name)


def _assignments(source: Source, key: str) -> dict[str, object]:
    """A list of name=value, where each value is a Python literal."""
    listed = source.read(key, lambda value, name: value, [])
    found = {}
    for item in listed if isinstance(listed, list) else [listed] * (listed not in (True, "")):
        if isinstance(item, Unknown):
            raise Missing(f"{source.origin(key).place}: {key} is unknown, as {item.reason}")
        name, _, text = str(item)[:_LONGEST_ARGUMENT].partition("=")
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, OverflowError):
            raise Rejected(
                f"{key} must list name=value with Python's values, not {shown(item)}",
                source.origin(key),
            ) from None
        found[name] = list(value) if isinstance(value, tuple) else value
    return found


def _steps_relatively(source: Source) -> bool:
    arguments = _assignments(source, OPTIMIZER_ARGUMENTS)
    return bool(arguments.get("relative_step", True) or arguments.get("warmup_init"))


def _ticks_or_share(recipe: Recipe, key: str) -> int | float:
    """An int counts ticks. A float is a share of the run, even from 1 up."""
    value: object = recipe.source.read(key, lambda value, name: value, 0)
    label = recipe.source.label(key)
    if not isinstance(value, str):
        return (
            rate_or_zero(value, label) if isinstance(value, float) else count_or_zero(value, label)
        )
    if recipe.source.origin(key).syntax.name != FLAGS.name:
        raise recipe.rejects(key, f"{key} in quotes; write a number, such as 100 or 0.1")
    if value.endswith("%"):
        return rate_or_zero(value[:-1], label) / 100
    if (number := rate_or_zero(value, label)) < 1:
        return number
    if not value.isdigit():
        raise recipe.rejects(key, f"--{key} {shown(value)}; from 1 up it takes only digits")
    return count(value, label)


def _read_warmup(recipe: Recipe) -> None:
    stated = _ticks_or_share(recipe, WARMUP.name)
    is_share = isinstance(stated, float)

    def duration(settings: Settings) -> Duration:
        world = settings.world_size or 1  # a share is rounded to ticks, so it needs W too
        if is_share:
            return Duration(Measure.SHARE, amount_or_zero(stated, WARMUP.name))
        return Duration(Measure.STEPS, ratio(int(stated), world))

    def on_processes(settings: Settings) -> list[str]:
        world = settings.world_size or 1
        said = f"{WARMUP.name} counts the scheduler's moves, {world} to a step"
        return [f"{said}: {stated} lasts {stated / world:.6g} steps"] if world > 1 else []

    origin = recipe.source.origin(WARMUP.name, Unit.SHARE_OF_LENGTH if is_share else Unit.TICKS)
    recipe.set(Fields.warmup, Derived(duration) if stated else NO_WARMUP, origin)
    if stated and not is_share:
        recipe.note(on_processes, about=Fields.warmup)


def _refuse_warmup(recipe: Recipe, name: str, instead: str) -> None:
    if _ticks_or_share(recipe, WARMUP.name):
        raise recipe.rejects(WARMUP.name, f"a warmup beside {name[:60]}; {instead}")


def _with_arguments(source: Source, name: str) -> Call:
    keywords, listed = _assignments(source, ARGUMENTS), source.origin(ARGUMENTS)
    origins = {
        each: argument(each)._replace(file=listed.file, line=listed.line) for each in keywords
    }
    return Call(name, keywords=keywords, origins=origins)


def _once_w_is_known(call: Call) -> Derived:
    def checked(settings: Settings) -> Call:
        if why := settings.why_unknown(Fields.world_size):
            raise Missing(why)
        return call

    return Derived(checked)


def _of_class(recipe: Recipe) -> Derived | Unknown:
    source, path = recipe.source, recipe.value_of(CLASS)
    _refuse_warmup(recipe, CLASS.name, f"set {WARMUP.name} to 0")
    name = path.removeprefix("torch.optim.lr_scheduler.")
    specs = [] if "." in name else CATALOG.in_libraries(f"torch.{name}")
    if not specs:
        return Unknown(f"{source.origin(CLASS.name).place}: {shown(path)} is not known here")
    call = _with_arguments(source, specs[0].name)
    require_arguments(specs[0], call.keywords, source.origin(ARGUMENTS))
    return _once_w_is_known(call)


def _of_type(recipe: Recipe) -> Call | Derived | Unknown:
    source, name = recipe.source, recipe.source.read(TYPE.name, word, "constant")
    if name not in _TYPES:
        hint = suggestion(name, _TYPES)
        place = source.origin(TYPE.name).place
        return Unknown(
            f"{place}: {shown(name)} is no schedule that sd-scripts can run here ({hint})"
        )
    if name == "constant":
        _refuse_warmup(recipe, name, "constant_with_warmup takes one")
    call = _with_arguments(source, f"{'diffusers' if name == _PIECEWISE else 'hf'}.{name}")
    for each in call.keywords.keys() & {*_TYPES[name], *_ALWAYS_PASSED}:
        raise recipe.rejects(ARGUMENTS, f"{each} in {ARGUMENTS}, as it sets that itself")
    keywords, origins = dict(call.keywords), dict(call.origins)
    for each, (key, factor) in _TYPES[name].items():
        if source.has(key.name):
            keywords[each] = recipe.value_of(key) * factor
            origins |= {each: source.origin(key.name)} if factor == 1 else {}
    _read_floor(recipe, name, keywords, origins)
    _note_unused(recipe, name)
    call = call._replace(keywords=keywords, origins=origins)
    if name == _WSD:
        return _with_decay(recipe, call)
    return _once_w_is_known(call) if name in _IN_TICKS else call


def _read_floor(
    recipe: Recipe, name: str, keywords: dict[str, object], origins: dict[str, Origin]
) -> None:
    source = recipe.source
    share = recipe.value_of(FLOOR) if name in (_WITH_FLOOR, _WSD) else None
    if share is not None:
        set_floor(recipe, share, source.origin(FLOOR.name, Unit.SHARE_OF_LR))
    elif name == _WITH_FLOOR and "min_lr" not in keywords:
        raise recipe.rejects(TYPE.name, f"{name} without {FLOOR.name}")
    # transformers turns these floors into shares of learning_rate, whichever LR a group has.
    floor = {"polynomial": "lr_end", _WITH_FLOOR: "min_lr"}.get(name)
    value = keywords.get(floor or "", 1e-7 if name == "polynomial" else None)
    if floor and isinstance(value, int | float) and lr_key(source) != LR.name:
        growth = source.read(lr_key(source), rate_or_zero, 0) / recipe.value_of(LR)
        if growth != 1:
            keywords[floor] = value * growth
            origins.pop(floor, None)


def _note_unused(recipe: Recipe, name: str) -> None:
    used = {key for key, _ in _TYPES[name].values()} | (
        {FLOOR} if name in (_WITH_FLOOR, _WSD) else set()
    )
    for key in (CYCLES, FLOOR):
        try:
            is_set = recipe.value_of(key) not in (key.default, 0)
        except InputError:
            continue
        if is_set and key not in used:
            recipe.remark(f"{key.name} has no effect on {name}", about=Fields.sched)


def _with_decay(recipe: Recipe, call: Call) -> Derived:
    stated = _ticks_or_share(recipe, DECAY)

    def sized(settings: Settings) -> Call:
        world = settings.world_size or 1
        is_share = isinstance(stated, float)
        ticks = int(stated * (count_run(settings).total * world)) if is_share else stated
        origin = {"num_decay_steps": recipe.source.origin(DECAY)} if stated else {}
        return call._replace(
            keywords={**call.keywords, "num_decay_steps": ticks}, origins={**call.origins, **origin}
        )

    return Derived(sized)
