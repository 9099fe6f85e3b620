"""A script's optimizers and schedulers, which are known by the calls that made them."""

import re
from collections.abc import Iterator
from typing import Any

from ...core.errors import InputError
from ...schedules.arguments import Role
from ...schedules.matching import by_name
from ...settings.remarks import argument
from ...sources.python.calls import traced
from ...sources.python.solving import NotKnown
from ...sources.python.values import (
    Arguments,
    Instance,
    Known,
    Mapped,
    Opaque,
    Site,
    Traced,
    Tuple,
    Value,
    arms,
)
from ...sources.values import Call, HandWritten, Unknown
from ..registry import CATALOG
from .loaders import unprepared
from .sizes import Sized, written

_DEFAULT_LRS = {
    **dict.fromkeys(("Adam", "AdamW", "SGD", "RAdam", "SparseAdam"), 1e-3),
    **dict.fromkeys(("RMSprop", "Adagrad", "ASGD", "Rprop", "Adafactor"), 1e-2),
    **dict.fromkeys(("Adamax", "NAdam"), 2e-3),
    **dict.fromkeys(("Adadelta", "LBFGS"), 1.0),
}
_OF_ANY_LIBRARY = re.compile(
    r"(AdamW?|SGD|Lion|LAMB|Lamb|LARS|Ranger|Muon|Adafactor)(8bit|32bit)?$"
)
_WITH_OWN_SCHEDULES = ("BertAdam", "OpenAIAdam", "ScheduleFree", "Prodigy", "DAdapt")


def is_optimizer(value: Value) -> bool:
    if not isinstance(value, Opaque) or not value.called[:1].isupper():
        return False
    module = value.called_path.rpartition(".")[0]
    is_by_name = bool(_OF_ANY_LIBRARY.search(value.called))
    return is_by_name or module.endswith(("optim", "optimizers", "torch_optimizer"))


def arguments_of(value: Value) -> Arguments:
    given = value.arguments if isinstance(value, Opaque | Instance) else None
    return given or Arguments()


def is_given(wanted: Value, arguments: Arguments, solver: Sized) -> bool:
    def holds(value: Value) -> bool:
        inner = value.items if isinstance(value, Tuple) else ()
        inner = list(value.items.values()) if isinstance(value, Mapped) else inner
        options = (arm for each in arms(value) for arm in arms(unprepared(each, solver)[0]))
        return wanted in options or any(map(holds, inner))

    return any(map(holds, arguments.every()))


def lr_of(optimizer: Opaque, solver: Sized) -> Value:
    given = arguments_of(optimizer)
    lr = given.get(1, "lr", "learning_rate") if is_optimizer(optimizer) else None
    if (
        lr is None
        and optimizer.called_path.startswith("torch.")
        and optimizer.called in _DEFAULT_LRS
    ):
        lr = Known(_DEFAULT_LRS[optimizer.called])
    lr = lr or _unknown(optimizer, "whose LR is not known")
    groups = solver.chosen(given.get(0, "params") or lr)
    listed = groups.items if isinstance(groups, Tuple) else ()
    own = [group.items.get("lr", lr) for group in listed if isinstance(group, Mapped)]
    if len({repr(solver.setting(each)) for each in own}) > 1:
        return _unknown(optimizer, "whose parameter groups have different LRs")
    return own[0] if own else lr


def _unknown(about: Value, why: str) -> Value:
    value = Opaque(why)
    value.site = about.site
    return value


def has_own_schedule(optimizer: Opaque) -> bool:
    return any(word in optimizer.called for word in _WITH_OWN_SCHEDULES)


def call_of(scheduler: Value, solver: Sized) -> Call | Unknown:
    """The call as if it had been pasted, with its values filled in."""
    place, text = scheduler.site.place, scheduler.site.text.partition("(")[0]
    path = scheduler.called_path if isinstance(scheduler, Opaque) else ""
    if "Plateau" in text:
        return Unknown(f"{place}: {text} depends on the loss")
    if not path or not CATALOG.in_libraries(path):
        return Unknown(f"{place}: the curve of {text} is not known here")
    given = arguments_of(scheduler)
    if given.rest:
        return Unknown(
            f"{place}: the arguments of {text} are unknown, as {solver.setting(given.rest).reason}"
        )
    try:
        spec = CATALOG.find(path, text, keywords=given.keywords)
        as_names = [
            Unknown("") if is_optimizer_like(each, solver) else each for each in given.positional
        ]
        named = by_name(spec, Call(path, tuple(as_names), given.keywords))
    except InputError as error:
        return Unknown(f"{place}: {error}")
    keywords: dict[str, Any] = {}
    origins = {}
    for name, value in named.items():
        if Role.IGNORED in spec.arguments[name].accepts.roles or not isinstance(value, Value):
            continue
        site = given.sites.get(name, scheduler.site)
        is_parts = Role.PARTS in spec.arguments[name].accepts.roles
        keywords[name] = list(_parts(value, solver)) if is_parts else _argument(value, site, solver)
        origins[name] = argument(name).as_written(written(name, value, site))
        if isinstance(keywords[name], Unknown):
            return Unknown(f"{site.place}: {name} is unknown, as {keywords[name].reason}")
        if is_parts and (
            unknown := next((p for p in keywords[name] if isinstance(p, Unknown)), None)
        ):
            return unknown
    return Call(path, keywords=keywords, origins=origins)


def _argument(value: Value, site: Site, solver: Sized) -> Any:
    value = solver.chosen(value)
    listed = value.items if isinstance(value, Tuple) else [value]
    if not listed or not all(isinstance(each, Traced) for each in listed):
        return solver.setting(value, site.file)
    functions = [_function(each, solver) for each in listed if isinstance(each, Traced)]
    if len(set(map(repr, functions))) > 1:
        return Unknown("the parameter groups have different functions")
    return functions[0]


def _function(given: Traced, solver: Sized) -> HandWritten | Unknown:
    """It reads its variables only when it is called, so they must not have changed since."""
    from ...sources.python.functions import hand_written

    at_the_end = given.at_the_end = given.at_the_end or traced(solver.machine, given.function)
    assert isinstance(at_the_end, Traced)
    try:
        first, last = (hand_written(f.result, f.parameter, solver) for f in (given, at_the_end))
    except NotKnown as unknown:
        return solver.why_unknown(given.result, unknown)
    return first if first == last else Unknown("a variable that its function reads is set again")


def is_optimizer_like(value: Value, solver: Sized) -> bool:
    inner = (unprepared(arm, solver)[0] for arm in arms(value))
    return all(
        is_optimizer(arm) or arm in solver.optimizers for each in inner for arm in arms(each)
    )


def _parts(listed: Value, solver: Sized) -> Iterator[Any]:
    listed = solver.chosen(listed)
    for part in listed.items if isinstance(listed, Tuple) else [listed]:
        yield call_of(solver.chosen(part), solver)
