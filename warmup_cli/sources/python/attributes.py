"""Reading and setting attributes."""

from collections.abc import Sequence

from .containers import (
    DICT_METHODS,
    LIST_METHODS,
    Method,
    child,
    forget,
    from_python,
    items_of,
    member,
    otherwise,
    store,
)
from .machine import Machine
from .solving import computed
from .values import (
    REST,
    Arguments,
    Box,
    Class,
    Counted,
    Dict,
    Function,
    Instance,
    Known,
    List,
    Native,
    Opaque,
    Partial,
    Scope,
    Value,
    plain,
)

_OF_TEXT = {"lower", "upper", "strip", "lstrip", "rstrip", "startswith", "endswith", "split"}
_INERT_BASES = ("object", "ABC", "Generic", "NamedTuple", "BaseModel")


class Super(Value):
    def __init__(self, instance: Instance, classes: Sequence[Class]) -> None:
        self.instance = instance
        self.classes = classes


def attribute(machine: Machine, owner: Value, name: str) -> Value:
    return machine.each(owner, lambda each: _attribute(machine, each, name))


def _attribute(machine: Machine, owner: Value, name: str) -> Value:
    match owner:
        case Opaque(path=path) if path:
            return machine.modules.member(machine, owner, name)
        case Instance():
            return otherwise(machine.read(owner, name), lambda: _inherited(machine, owner, name))
        case Super():
            found = _in_classes(machine, owner.classes, name)
            return _bound(machine, found, owner.instance) if found else _library_code(machine, name)
        case Class():
            found = _in_classes(machine, owner.ancestry(), name)
            return _bound(machine, found, owner) if found else child(machine, owner, name)
        case Scope():
            return machine.modules.within(machine, owner, name)
        case Dict() if name in DICT_METHODS:
            return method_of(owner, DICT_METHODS[name])
        case Dict() if owner.has_attributes:
            rest = machine.read(owner, REST) or owner
            return otherwise(machine.read(owner, name), lambda: child(machine, rest, name))
        case List() | Dict():
            return method_of(
                owner,
                LIST_METHODS.get(name, _unknown_change)
                if isinstance(owner, List)
                else _unknown_change,
            )
        case Known(value=str()) if name in _OF_TEXT:
            return Native(lambda machine, arguments: _text_method(machine, owner, name, arguments))
        case Counted() | Known() | Native():
            return _library_code(machine, name)
    return member(machine, owner, name)


def _library_code(machine: Machine, name: str) -> Value:
    return child(machine, Opaque(path="builtins"), name)


def method_of(box: Box, method: Method) -> Value:
    return Native(lambda machine, arguments: method(machine, box, arguments))


def _unknown_change(machine: Machine, box: Box, arguments: Arguments) -> Value:
    forget(machine, box, "which may change it", deeply=False)
    return Opaque()


def _text_method(machine: Machine, text: Known, name: str, arguments: Arguments) -> Value:
    items = items_of(machine, arguments.positional[0]) if arguments.positional else None
    if items is not None and all(isinstance(each, Known) for each in items):
        arguments = Arguments([Known(tuple(map(plain, items)))])
    result = computed(getattr(str, name), text, *arguments.positional)
    if arguments.keywords:
        return Opaque()
    return from_python(machine, plain(result)) if plain(result, list) is not None else result


def _in_classes(machine: Machine, classes: Sequence[Class], name: str) -> Value | None:
    return next(filter(None, (machine.read(each, name) for each in classes)), None)


def defined(machine: Machine, instance: Instance, name: str) -> Value | None:
    """What the instance's classes have under a name."""
    return _in_classes(machine, instance.of.ancestry(), name)


def is_open(machine: Machine, instance: Instance) -> bool:
    """Whether it may have attributes that are not known."""
    classes = instance.of.ancestry()
    bases = (base for each in classes for base in each.bases if not isinstance(base, Class))
    return bool(
        machine.read(instance, REST)
        or any(each.is_open or "__getattr__" in each.slots for each in classes)
        or any(getattr(base, "path", "").rpartition(".")[2] not in _INERT_BASES for base in bases)
    )


def _inherited(machine: Machine, instance: Instance, name: str) -> Value:
    found, rest = defined(machine, instance, name), machine.read(instance, REST)
    if found and not (rest and not isinstance(found, Function | Native)):
        return _bound(machine, found, instance)
    if name == "__dict__":
        return as_dict(machine, instance)
    if rest:
        return child(machine, rest, name)
    if name not in instance.unmodelled:
        instance.unmodelled[name] = child(machine, instance, name)
    return instance.unmodelled[name]


def as_dict(machine: Machine, box: Box) -> Dict:
    """`vars`: a dict that shares the object's slots."""
    view = Dict(box.born)
    view.slots, view.sites = box.slots, box.sites
    return view


def _bound(machine: Machine, found: Value, owner: Instance | Class) -> Value:
    from .calls import call

    kind = found.kind if isinstance(found, Function) else ""
    if not isinstance(found, Function | Native) or kind == "staticmethod":
        return found
    if kind == "classmethod":
        return Partial(found, Arguments([owner.of if isinstance(owner, Instance) else owner]))
    if isinstance(owner, Class):
        return found
    bound = Arguments([owner])
    return call(machine, found, bound) if kind == "property" else Partial(found, bound)


def _has_setter(machine: Machine, instance: Instance, name: str) -> bool:
    found = defined(machine, instance, name)
    is_property = isinstance(found, Function) and found.kind == "property"
    return is_property or isinstance(defined(machine, instance, "__setattr__"), Function)


def set_attribute(machine: Machine, owner: Value, name: str, value: Value) -> Value:
    def set_in(each: Value) -> Value:
        if isinstance(each, Instance) and _has_setter(machine, each, name):
            forget(machine, each, "which runs a setter that is not followed", deeply=False)
        elif isinstance(each, Box):
            machine.write(each, name, machine.named(value, name))
        else:
            store(machine, each, name, value)
        return value

    return machine.each(owner, set_in)
