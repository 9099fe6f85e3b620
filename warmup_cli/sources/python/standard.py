"""The builtins, and those parts of the standard library and of small helpers that carry values."""

import copy
import math
import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...core.errors import InputError
from .arithmetic import ARITHMETIC_FUNCTIONS
from .attributes import Super, as_dict, attribute, defined, is_open, set_attribute
from .calls import call, not_followed
from .containers import (
    entries,
    forget,
    from_python,
    frozen,
    items_of,
    new_dict,
    new_list,
    otherwise,
    update,
    with_attributes,
)
from .machine import Machine
from .operators import truth
from .solving import computed, either
from .values import (
    FALSE,
    NONE,
    TRUE,
    Arguments,
    Box,
    Class,
    Counted,
    Dict,
    Formula,
    Instance,
    Known,
    List,
    Native,
    Opaque,
    Partial,
    Scope,
    Tuple,
    Value,
    plain,
)

Model = Callable[[Machine, Arguments], Value]

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **ARITHMETIC_FUNCTIONS,
    **{f"os.path.{name}": getattr(posixpath, name) for name in ("join", "dirname")},
    # Files are looked for from the script, so a path finds the same one however it is spelled.
    **dict.fromkeys(("os.path.abspath", "os.path.realpath"), posixpath.normpath),
}
CONSTANTS = {"math.pi": math.pi, "math.e": math.e, "numpy.pi": math.pi, "math.inf": math.inf}
_TYPES = {"int", "float", "str", "bool", "list", "tuple", "dict"}
_OF_A_LAUNCHER = ("RANK", "LOCAL_RANK", "WORLD_SIZE")


def _library(path: str) -> Opaque:
    return Opaque(path=path)


def _pure(path: str) -> Model:
    def model(machine: Machine, arguments: Arguments) -> Value:
        operands = [frozen(machine, each) for each in arguments.positional]
        if arguments.keywords or arguments.rest:
            return not_followed(machine, _library(path), arguments)
        if len(operands) == 1 and isinstance(operands[0], Tuple):
            function = FUNCTIONS[path]
            return computed(lambda *items: function(items), *operands[0].items)
        return computed(FUNCTIONS[path], *operands)

    return model


def _first(arguments: Arguments) -> Value:
    return arguments.get(0) or NONE


def _len(machine: Machine, arguments: Arguments) -> Value:
    def length(value: Value) -> Value:
        value = value.source if isinstance(value, Counted) else value
        if isinstance(value, Known):
            return computed(len, value)
        items = items_of(machine, value)
        return Formula(len, [frozen(machine, value)]) if items is None else Known(len(items))

    return machine.each(_first(arguments), length)


def _collected(machine: Machine, arguments: Arguments) -> Value:
    items = items_of(machine, _first(arguments)) if arguments.positional else []
    if items is None:
        return not_followed(machine, _library("builtins.list"), arguments)
    return new_list(machine, items)


def _tuple(machine: Machine, arguments: Arguments) -> Value:
    listed = _collected(machine, arguments)
    return listed if (items := items_of(machine, listed)) is None else Tuple(items)


def _next(machine: Machine, arguments: Arguments) -> Value:
    result = not_followed(machine, _library("builtins.next"), arguments)
    if isinstance(iterator := _first(arguments), Counted):
        iterator.source = machine.made(Opaque("which uses up some of it", parent=iterator.source))
    return result


def _zip(machine: Machine, arguments: Arguments) -> Value:
    columns = [items_of(machine, each) for each in arguments.positional]
    if None in columns or arguments.rest:
        return not_followed(machine, _library("builtins.zip"), arguments)
    return Tuple([Tuple(row) for row in zip(*(each or () for each in columns), strict=False)])


def _map(machine: Machine, arguments: Arguments) -> Value:
    function, *sources = arguments.positional or [NONE]
    items = items_of(machine, sources[0]) if len(sources) == 1 else None
    if items is None:
        return not_followed(machine, _library("builtins.map"), arguments)
    return Tuple([call(machine, function, Arguments([each])) for each in items])


def _dict(machine: Machine, arguments: Arguments, has_attributes: bool = False) -> Value:
    box = new_dict(machine, {})
    update(machine, box, arguments)
    return with_attributes(box) if has_attributes else box


def namespace(machine: Machine, arguments: Arguments) -> Instance:
    instance = machine.made(Instance(machine.now(), Class(0, "namespace")))
    update(machine, instance, arguments)
    return instance


def _vars(machine: Machine, arguments: Arguments) -> Value:
    def of(value: Value) -> Value:
        return as_dict(machine, value) if isinstance(value, Box) else Opaque(parent=value)

    return machine.each(arguments.get(0) or machine.scope, of)


def _copy(machine: Machine, arguments: Arguments, depth: int = 0) -> Value:
    machine.budget.spend()
    original = _first(arguments)
    if isinstance(original, Tuple) and depth <= 4:
        return Tuple([_copy(machine, Arguments([each]), depth + 1) for each in original.items])
    if not isinstance(original, Instance | Dict | List) or depth > 4:
        return original
    twin, slots = copy.copy(original), entries(machine, original)
    twin.born, twin.sites = machine.now(), dict(original.sites)
    twin.slots = {key: _copy(machine, Arguments([each]), depth + 1) for key, each in slots.items()}
    return twin


def _shallow_copy(machine: Machine, arguments: Arguments) -> Value:
    return _copy(machine, arguments, depth=4)


def _replace(machine: Machine, arguments: Arguments) -> Value:
    twin = _shallow_copy(machine, arguments)
    if isinstance(twin, Box):
        update(machine, twin, arguments.without_first())
    return twin


def _has(machine: Machine, owner: Value, name: Value) -> Value:
    text = plain(name, str)
    if text is None or not isinstance(owner, Instance | Class | Dict):
        return Opaque(parent=owner)
    if isinstance(owner, Instance) and defined(machine, owner, text):
        return TRUE
    is_unsure = not isinstance(owner, Instance) or is_open(machine, owner)
    missing = machine.made(Opaque(parent=owner)) if is_unsure else FALSE
    value = otherwise(machine.read(owner, text), lambda: missing)
    return machine.each(value, lambda each: missing if each is missing else TRUE)


def _getattr(machine: Machine, arguments: Arguments) -> Value:
    owner, name, default = _first(arguments), arguments.get(1) or NONE, arguments.get(2)
    if (text := plain(name, str)) is None:
        return Opaque(parent=owner)
    if default is None or isinstance(owner, Opaque | Scope):
        return attribute(machine, owner, text)
    has = _has(machine, owner, name)
    return machine.branch(has, lambda: attribute(machine, owner, text), lambda: default)


def _setattr(machine: Machine, arguments: Arguments) -> Value:
    owner, name = _first(arguments), plain(arguments.get(1), str)
    if name is not None:
        set_attribute(machine, owner, name, arguments.get(2) or NONE)
    elif isinstance(owner, Box):
        forget(machine, owner, "which may change any attribute", deeply=False)
    return NONE


def _isinstance(machine: Machine, arguments: Arguments) -> Value:
    value, kinds = _first(arguments), arguments.get(1) or NONE
    named = [
        getattr(kind, "path", "").removeprefix("builtins.")
        for kind in items_of(machine, kinds) or [kinds]
    ]
    if set(named) <= _TYPES and isinstance(value, Known | List | Dict | Tuple):
        own = type(value.value if isinstance(value, Known) else value).__name__.lower()
        return TRUE if own in named or (own == "bool" and "int" in named) else FALSE
    if isinstance(value, Instance) and kinds in value.of.ancestry():
        return TRUE
    return not_followed(machine, _library("builtins.isinstance"), arguments)


def _super(machine: Machine, arguments: Arguments) -> Value:
    function = machine.scope.function
    parameters = function.node.args.args if function else []
    instance = machine.scope.slots.get(parameters[0].arg) if parameters else None
    if (
        not function
        or not isinstance(instance, Instance)
        or function.owner not in instance.of.ancestry()
    ):
        return _library("builtins.super")
    classes = instance.of.ancestry()
    assert function.owner
    return Super(instance, classes[classes.index(function.owner) + 1 :])


def _exec(machine: Machine, arguments: Arguments) -> Value:
    forget(machine, machine.scope.module, "which is not followed and may change it")
    return NONE


def _eval(machine: Machine, arguments: Arguments) -> Value:
    """Configs hold numbers such as "1e-4" that scripts pass through it."""
    text = plain(arguments.get(0), str) or ""
    return computed(int if text.isdecimal() else float, _first(arguments))


def _exit(machine: Machine, arguments: Arguments) -> Value:
    is_failure = _first(arguments) is not NONE and plain(arguments.get(0)) != 0
    return NONE if is_failure and machine.is_sure else machine.jump("exit")


def _field(machine: Machine, arguments: Arguments) -> Value:
    if factory := arguments.keywords.get("default_factory"):
        return Partial(factory, Arguments())
    return arguments.get(0, "default") or Opaque("which the command line must give")


def _progress(machine: Machine, arguments: Arguments) -> Value:
    source = arguments.get(0, "iterable", "sequence")
    return Counted(source) if source else not_followed(machine, _library("tqdm"), arguments)


def is_in_environment(machine: Machine, name: Value) -> Value:
    if plain(name) in _OF_A_LAUNCHER:
        return machine.is_distributed
    value = from_environment(machine, Arguments([name]))
    return machine.each(
        value,
        lambda each: (
            FALSE if each is NONE else TRUE if isinstance(each, Known) else Opaque(parent=each)
        ),
    )


def from_environment(machine: Machine, arguments: Arguments, is_required: bool = False) -> Value:
    name = plain(arguments.get(0, "key"), str)

    def default() -> Value:
        unset = machine.made(Opaque("which the environment must give"))
        fallback = unset if is_required or name is None else arguments.get(1, "default") or NONE
        if name not in _OF_A_LAUNCHER:
            return fallback
        launched = Formula(str, [machine.world_size]) if name == "WORLD_SIZE" else Known("0")
        return either(machine.is_distributed, launched, launched if is_required else fallback)

    return otherwise(machine.read(machine.modules.environment(machine), name), default)


def loaded(machine: Machine, name: Value) -> Value | None:
    """What a YAML, JSON or TOML file holds, if it is there."""
    while isinstance(name, Opaque) and name.called in ("open", "read", "Path", "read_text"):
        assert name.arguments
        name = name.receiver or _first(name.arguments)
    text, files = plain(name, str), machine.modules.files
    if not text or Path(text).name in machine.launch.rewritten:
        return None
    path = files.find(text, beside=Path(machine.file), folder=machine.launch.folder)
    try:
        return from_python(machine, files.document(path).data) if path else None
    except InputError:
        return None


def _load(path: str, has_attributes: bool = False) -> Model:
    def model(machine: Machine, arguments: Arguments) -> Value:
        data = loaded(machine, _first(arguments))
        if data is None:
            return not_followed(machine, _library(path), arguments)
        return with_attributes(data) if has_attributes else data

    return model


def _running(positional: Callable[[Machine, Arguments], list[Value]]) -> Model:
    """A launcher that calls its first argument."""

    def model(machine: Machine, arguments: Arguments) -> Value:
        given = items_of(machine, arguments.get(1, "args") or Tuple([]))
        rest = arguments.get(1, "args") if given is None else None
        first = positional(machine, arguments)
        machine.processes = arguments.get(2, "nprocs", "num_processes")
        function = arguments.get(0, "fn", "function") or NONE
        return call(machine, function, Arguments([*first, *(given or ())], rest=rest))

    return model


def _command_line(name: str) -> Model:
    def model(machine: Machine, arguments: Arguments) -> Value:
        from . import command_line

        result: Value = getattr(command_line, name)(machine, arguments)
        return result

    return model


_MODELS: dict[str, Model] = {
    **{path: _pure(path) for path in FUNCTIONS},
    "builtins.str": lambda machine, given: (
        computed(str, _first(given))
        if isinstance(_first(given), Formula)
        else Opaque(parent=_library("builtins"))
    ),
    "builtins.bool": lambda machine, arguments: truth(machine, _first(arguments)),
    "builtins.len": _len,
    "builtins.list": _collected,
    "builtins.tuple": _tuple,
    "builtins.next": _next,
    "builtins.iter": lambda machine, arguments: Counted(_first(arguments)),
    "builtins.zip": _zip,
    "builtins.map": _map,
    "builtins.enumerate": lambda machine, given: Counted(
        _first(given), given.get(1, "start") or Known(0)
    ),
    "builtins.dict": _dict,
    "collections.OrderedDict": _dict,
    **dict.fromkeys(
        ("easydict.EasyDict", "omegaconf.OmegaConf.create", "munch.Munch", "addict.Dict"),
        lambda machine, arguments: _dict(machine, arguments, has_attributes=True),
    ),
    **dict.fromkeys(("types.SimpleNamespace", "argparse.Namespace"), namespace),
    "builtins.vars": _vars,
    "builtins.locals": _vars,
    "builtins.globals": lambda machine, arguments: as_dict(machine, machine.scope.module),
    "builtins.getattr": _getattr,
    "builtins.setattr": _setattr,
    "builtins.hasattr": lambda machine, given: machine.each(
        _first(given), lambda each: _has(machine, each, given.get(1) or NONE)
    ),
    "builtins.isinstance": _isinstance,
    "builtins.super": _super,
    "builtins.exec": _exec,
    "builtins.eval": _eval,
    "builtins.print": lambda machine, arguments: NONE,
    **dict.fromkeys(("builtins.exit", "builtins.quit", "sys.exit"), _exit),
    "copy.copy": _shallow_copy,
    "copy.deepcopy": _copy,
    "dataclasses.field": _field,
    "dataclasses.replace": _replace,
    "dataclasses.asdict": lambda machine, given: _vars(machine, Arguments([_copy(machine, given)])),
    "functools.partial": lambda machine, given: Partial(_first(given), given.without_first()),
    **dict.fromkeys(("os.getenv", "os.environ.get"), from_environment),
    "os.environ.setdefault": lambda machine, given: call(
        machine, attribute(machine, machine.modules.environment(machine), "setdefault"), given
    ),
    "os.environ.update": lambda machine, given: call(
        machine, attribute(machine, machine.modules.environment(machine), "update"), given
    ),
    **{
        path: _load(path)
        for path in ("json.load", "yaml.load", "yaml.safe_load", "yaml.full_load", "tomllib.load")
    },
    "omegaconf.OmegaConf.load": _load("omegaconf.OmegaConf.load", has_attributes=True),
    "torch.multiprocessing.spawn": _running(lambda machine, arguments: [Known(0)]),
    "accelerate.notebook_launcher": _running(lambda machine, arguments: []),
    "argparse.ArgumentParser": _command_line("argument_parser"),
    "fire.Fire": _command_line("fire"),
    "rich.progress.track": _progress,
}


def standard(machine: Machine, path: str) -> Value | None:
    root, _, name = path.partition(".")
    if path in CONSTANTS:
        return Known(CONSTANTS[path])
    if path == "sys.argv":
        return _command_line("argv")(machine, Arguments())
    if root == "tqdm" and name.endswith(("tqdm", "tqdm_notebook")):
        return Native(_progress)
    if root == "tqdm" and name.endswith("trange"):
        return Native(lambda machine, given: computed(range, *given.positional))
    if path not in _MODELS:
        return None
    return Native(_MODELS[path], path)
