"""Lists and dicts."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from .machine import Machine
from .solving import computed, either
from .trace import Kind
from .values import (
    ABSENT,
    ITEMS,
    NONE,
    REST,
    Arguments,
    Box,
    Class,
    Counted,
    Dict,
    Either,
    Function,
    Known,
    List,
    Mapped,
    Native,
    Opaque,
    Scope,
    Tuple,
    Value,
    arms,
    plain,
)

MOST_ITEMS = 1000
_DEEPEST = 4


def new_list(machine: Machine, items: Sequence[Value] | Value) -> Value:
    box = machine.made(List(machine.now()))
    box.slots[ITEMS] = items if isinstance(items, Value) else _contents(machine, items)
    return box


def sequence_like(machine: Machine, original: Value, items: Sequence[Value]) -> Value:
    return _contents(machine, items) if isinstance(original, Tuple) else new_list(machine, items)


def new_set(machine: Machine, items: Sequence[Value]) -> Value:
    """As a list, if it is known which of its items are equal."""
    if not all(isinstance(each, Known) and isinstance(each.value, Hashable) for each in items):
        return Opaque()
    return new_list(machine, list({plain(each): each for each in items}.values()))


def _contents(machine: Machine, items: Sequence[Value]) -> Value:
    machine.budget.spend(len(items) // 10)
    return Tuple(items) if len(items) <= MOST_ITEMS else machine.made(Opaque("which is too long"))


def new_dict(machine: Machine, slots: Mapping[Any, Value], like: Box | None = None) -> Dict:
    box = machine.made(Dict(machine.now()))
    machine.budget.spend(len(slots) // 10)
    box.slots.update(slots)
    box.sites.update(like.sites if like else {})
    return box


def with_attributes(value: Value, depth: int = 0) -> Value:
    if isinstance(value, Dict) and depth < 8:
        value.has_attributes = True
        for inner in value.slots.values():
            with_attributes(inner, depth + 1)
    return value


def from_python(machine: Machine, data: object, depth: int = 0) -> Value:
    if depth > 2 * _DEEPEST:
        return machine.made(Opaque("which is nested too deeply"))
    if type(data) is dict:
        return new_dict(machine, {k: from_python(machine, v, depth + 1) for k, v in data.items()})
    if type(data) is list:
        return new_list(machine, [from_python(machine, item, depth + 1) for item in data])
    return machine.made(Known(data) if isinstance(data, int | float | str | None) else Opaque())


def entries(machine: Machine, box: Box) -> dict[Any, Value]:
    """With `REST`, if it may have others."""
    machine.budget.spend(len(box.slots) // 10)
    return {key: value for key in box.slots if (value := machine.read(box, key))}


def items_of(machine: Machine, value: Value) -> Sequence[Value] | None:
    """What iterating would give, if that is known."""
    if isinstance(value, List):
        value = machine.read(value, ITEMS) or value
    if isinstance(value, Tuple):
        return value.items
    if isinstance(value, Dict):
        slots = entries(machine, value)
        is_open = REST in slots or any(map(_may_be_absent, slots.values()))
        return None if is_open else [machine.made(Known(key)) for key in slots]
    if isinstance(value, Counted) and (items := items_of(machine, value.source)) is not None:
        if value.start is None:
            return items
        numbers = (computed(int.__add__, value.start, Known(n)) for n in range(len(items)))
        return [Tuple(pair) for pair in zip(numbers, items, strict=True)]
    numbers_in_range = plain(value, range)
    if numbers_in_range is not None and not numbers_in_range[MOST_ITEMS:]:
        machine.budget.spend(len(numbers_in_range) // 10)
        return [machine.made(Known(number)) for number in numbers_in_range]
    return None


def _may_be_absent(value: Value) -> bool:
    return value is ABSENT or (
        isinstance(value, Either) and (_may_be_absent(value.yes) or _may_be_absent(value.no))
    )


def otherwise(value: Value | None, default: Callable[[], Value]) -> Value:
    """A slot's value, with the default wherever the slot is not set."""
    if value is None or value is ABSENT:
        return default()
    if not _may_be_absent(value) or not isinstance(value, Either):
        return value
    filled = either(value.condition, otherwise(value.yes, default), otherwise(value.no, default))
    filled.variable = filled.variable or value.variable
    return filled


def frozen(machine: Machine, value: Value, depth: int = 0) -> Value:
    """A list or dict as it is now, whatever becomes of it."""
    if depth > _DEEPEST or not isinstance(value, List | Dict | Tuple):
        return value
    machine.budget.spend()
    if isinstance(value, Dict):
        slots = entries(machine, value)
        result = slots.get(REST) or Mapped(
            {key: frozen(machine, item, depth + 1) for key, item in slots.items()}
        )
    elif (items := items_of(machine, value)) is not None:
        result = Tuple([frozen(machine, item, depth + 1) for item in items])
    else:
        return machine.read(value, ITEMS) or value if isinstance(value, List) else value
    result.site, result.variable = value.site, result.variable or value.variable
    return result


def child(machine: Machine, parent: Value, key: object) -> Opaque:
    """An attribute or item of an opaque value: the same one each time that it is asked for."""
    children = parent.children if isinstance(parent, Opaque) else {}
    if key not in children:
        children[key] = machine.made(Opaque(parent=parent, key=key))
    return children[key]


def member(machine: Machine, parent: Value, key: object) -> Value:
    """As `child`, unless the script has set it."""
    if isinstance(parent, Opaque) and key in parent.methods:
        return parent.methods[key]
    stored = parent.stored if isinstance(parent, Opaque) else None
    value = stored and (machine.read(stored, key) or machine.read(stored, REST))
    return otherwise(value, lambda: child(machine, parent, key))


def store(machine: Machine, parent: Value, key: object, value: Value) -> None:
    machine.record(Kind.STORE, child(machine, parent, key), Arguments([value]))
    if not isinstance(parent, Opaque) or parent.path:
        return
    parent.stored = parent.stored or Box(born=0)
    if isinstance(key, str):
        machine.write(parent.stored, key, value)
    elif isinstance(key, Opaque) and parent in key.lineage():  # for each of its keys
        machine.write(parent.stored, REST, value)


def item(machine: Machine, container: Value, index: Value) -> Value:
    key = index.value if isinstance(index, Known) else index
    if isinstance(container, Dict):
        if isinstance(index, Either):
            return machine.each(index, lambda each: item(machine, container, each))
        rest = machine.read(container, REST)
        return otherwise(machine.read(container, key), lambda: child(machine, rest or index, key))
    if isinstance(container, Known) and isinstance(key, int | Cut):
        return computed(
            lambda text: text[key.as_slice() if isinstance(key, Cut) else key], container
        )
    if isinstance(container, List | Tuple) and (items := items_of(machine, container)) is not None:
        if isinstance(key, int) and -len(items) <= key < len(items):
            return items[key]
        if isinstance(key, Cut) and key.is_known():
            return sequence_like(machine, container, items[key.as_slice()])
    if isinstance(container, List):
        container = machine.read(container, ITEMS) or container
    return member(machine, container, key)


class Cut(Value):
    """A slice."""

    def __init__(self, bounds: Sequence[Value]) -> None:
        self.bounds = bounds

    def is_known(self) -> bool:
        whole = all(plain(each, int) is not None or each is NONE for each in self.bounds)
        return whole and plain(self.bounds[2]) != 0

    def as_slice(self) -> slice:
        return slice(*(plain(bound) for bound in self.bounds))


def set_item(machine: Machine, container: Value, index: Value, value: Value) -> None:
    if isinstance(container, Dict) and isinstance(index, Known):
        machine.write(container, index.value, machine.named(value, f"{index.value}"[:40]))
    elif isinstance(container, Box):
        items, at = list(items_of(machine, container) or ()), plain(index, int)
        if isinstance(container, List) and at is not None and -len(items) <= at < len(items):
            items[at % len(items) : at % len(items) + 1] = [] if value is ABSENT else [value]
            machine.write(container, ITEMS, Tuple(items))
        else:
            forget(machine, container, "which may change any key", deeply=False)
    else:
        store(machine, container, index.value if isinstance(index, Known) else index, value)


def forget(machine: Machine, box: Box, why: str, deeply: bool = True, depth: int = 0) -> None:
    """Code that is not followed may have changed anything in it."""
    machine.budget.spend()
    for key, value in entries(machine, box).items():
        inner = list(_boxes_in(value)) if deeply else []
        for each in inner if depth < _DEEPEST else ():
            forget(machine, each, why, depth=depth + 1)
        if (
            value not in inner
            and not isinstance(value, Function | Native | Class | Scope)
            and not (
                isinstance(value, Opaque) and (value.path or value.why == why or value.arguments)
            )
        ):
            changed = machine.made(Opaque(why))
            machine.write(
                box,
                key,
                machine.named(changed, key) if isinstance(key, str) else changed,
                box.sites.get(key),
            )
    if not isinstance(box, List) and machine.read(box, REST) is None:
        machine.write(box, REST, machine.made(Opaque(why)))


def _boxes_in(value: Value) -> Iterator[Box]:
    for arm in arms(value):
        if isinstance(arm, Tuple):
            yield from (box for each in arm.items for box in _boxes_in(each))
        elif isinstance(arm, Box) and not isinstance(arm, Scope | Class):
            yield arm


def update(machine: Machine, box: Box, arguments: Arguments) -> None:
    for other in filter(None, (*arguments.positional[:1], arguments.rest)):
        machine.each(other, lambda each: _update_from(machine, box, each))
    for key, value in arguments.keywords.items():
        _set_if_present(machine, box, key, value, arguments.sites.get(key))


def _set_if_present(machine: Machine, box: Box, key: Any, value: Value, site: Any) -> None:
    machine.write(box, key, otherwise(value, lambda: machine.read(box, key) or ABSENT), site)


def _update_from(machine: Machine, box: Box, other: Value) -> Value:
    pairs = [items_of(machine, pair) for pair in items_of(machine, other) or [other]]
    if isinstance(other, Box) and not isinstance(other, List):
        slots = entries(machine, other)
        if REST in slots:
            forget(machine, box, "which may change any key", deeply=False)
        for key, value in slots.items():
            _set_if_present(machine, box, key, value, other.sites.get(key))
    elif all(pair and len(pair) == 2 and isinstance(pair[0], Known) for pair in pairs):
        for key, value in filter(None, pairs):
            machine.write(box, plain(key), value)
    else:
        forget(machine, box, "which may change any key", deeply=False)
    return NONE


def _get(machine: Machine, box: Box, arguments: Arguments) -> Value:
    key, rest = arguments.get(0), machine.read(box, REST)
    if not isinstance(key, Known):
        return Opaque(parent=key)
    default = arguments.get(1, "default") or NONE
    return otherwise(machine.read(box, key.value), lambda: rest or default)


def _then_storing(stored: Callable[[Value], Value]) -> "Method":
    def method(machine: Machine, box: Box, arguments: Arguments) -> Value:
        value = _get(machine, box, arguments)
        set_item(machine, box, arguments.get(0) or NONE, stored(value))
        return value

    return method


def _view(shape: Callable[[Value, Value], Value]) -> "Method":
    def method(machine: Machine, box: Box, arguments: Arguments) -> Value:
        keys = items_of(machine, new_dict(machine, box.slots))
        if keys is None:
            return Opaque(parent=machine.read(box, REST))
        return Tuple([shape(key, machine.read(box, plain(key)) or NONE) for key in keys])

    return method


def _updating(machine: Machine, box: Box, arguments: Arguments) -> Value:
    update(machine, box, arguments)
    return NONE


def _extending(more: Callable[[Machine, Value], Sequence[Value] | None]) -> "Method":
    def method(machine: Machine, box: Box, arguments: Arguments) -> Value:
        items, added = items_of(machine, box), more(machine, arguments.get(0) or NONE)
        if items is None or added is None:
            longer = Opaque(parent=machine.read(box, ITEMS), key=len(added) if added else None)
            machine.write(box, ITEMS, machine.made(longer))
        else:
            machine.write(box, ITEMS, _contents(machine, [*items, *added]))
        return NONE

    return method


Method = Callable[[Machine, Box, Arguments], Value]
DICT_METHODS: dict[str, Method] = {
    "get": _get,
    "pop": _then_storing(lambda value: ABSENT),
    "setdefault": _then_storing(lambda value: value),
    "update": _updating,
    "copy": lambda machine, box, arguments: new_dict(machine, entries(machine, box), box),
    "keys": _view(lambda key, value: key),
    "values": _view(lambda key, value: value),
    "items": _view(lambda key, value: Tuple([key, value])),
}
LIST_METHODS: dict[str, Method] = {
    "append": _extending(lambda machine, value: [value]),
    "extend": _extending(items_of),
    "copy": lambda machine, box, arguments: new_list(machine, machine.read(box, ITEMS) or box),
    "index": lambda *_: Opaque(),
    "count": lambda *_: Opaque(),
}
