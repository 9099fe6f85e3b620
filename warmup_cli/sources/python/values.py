"""The values of a script that is followed but not run. Each is equal only to itself."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from ..values import NOTHING, Place, Step

if TYPE_CHECKING:
    from .machine import Machine


class Site(NamedTuple):
    """A piece of the source."""

    file: str
    cell: int | None = None
    node: ast.AST | None = None

    @property
    def place(self) -> Place:
        return Place(self.file, getattr(self.node, "lineno", None), self.cell)

    @property
    def text(self) -> str:
        try:
            text = ast.unparse(self.node).partition("\n")[0] if self.node else ""
        except (ValueError, RecursionError):  # a huge number, or a very long sum
            return "an expression"
        return text if len(text) <= 50 else f"{text[:47]}..."

    @property
    def callee(self) -> str:
        return self.text.partition("(")[0]


def named_site(text: str, place: Place) -> Site:
    """For what has no node of its own."""
    return Site(place.file, place.cell, ast.Name(text, lineno=place.line or 0))


class Value:
    site = Site("")
    variable: Step | None = None  # the first that held it
    size = 1  # of the formula that it stands for


class Formula(Value):
    """A function of other values. It is worked out once the run's size is given."""

    def __init__(self, function: Callable[..., Any] | None, operands: Sequence[Value]) -> None:
        self.function = function
        self.operands = operands
        self.size = 1 + sum(operand.size for operand in operands)


class Known(Formula):
    """A number, text, None or range. It keeps its formula, since an option may replace a part."""

    function: Callable[..., Any] | None = None
    operands: Sequence[Value] = ()

    def __init__(self, value: Any) -> None:
        self.value = value


class Either(Value):
    def __init__(self, condition: Value, yes: Value, no: Value) -> None:
        self.condition, self.yes, self.no = condition, yes, no
        self.size = 1 + condition.size + yes.size + no.size


class Opaque(Value):
    """A value of code that is not followed. It remembers how it was come by."""

    def __init__(
        self,
        why: str = "",
        parent: Value | None = None,
        key: object = None,
        path: str = "",
        arguments: "Arguments | None" = None,
    ) -> None:
        self.why = why  # a clause that starts with "which"
        self.parent = parent  # of which it is an attribute, an item or the result of a call
        self.key = key
        self.path = path  # its dotted name, if it was imported
        self.arguments = arguments
        self.children: dict[object, Opaque] = {}
        self.methods: Mapping[Any, Value] = NOTHING  # that are modelled
        self.stored: Box | None = None  # the attributes and items that the script has set
        self.held: Mapping[Any, Value] = NOTHING  # what its receiver had stored when it was made

    @property
    def called(self) -> str:
        """The name of the function, class or method that gave it, if a call did."""
        callee = self.parent if self.arguments else None
        if not isinstance(callee, Opaque):
            return ""
        return callee.path.rpartition(".")[2] or (callee.key if isinstance(callee.key, str) else "")

    @property
    def called_path(self) -> str:
        return self.parent.path if self.arguments and isinstance(self.parent, Opaque) else ""

    @property
    def receiver(self) -> Value | None:
        """The object whose method gave it."""
        callee = self.parent if self.arguments else None
        return callee.parent if isinstance(callee, Opaque) and not callee.path else None

    def lineage(self) -> Iterator[Value]:
        value: Value | None = self
        while value is not None:
            yield value
            value = value.parent if isinstance(value, Opaque) else None


class Tuple(Value):
    def __init__(self, items: Sequence[Value]) -> None:
        self.items = items
        self.size = 1 + sum(item.size for item in items)


class Mapped(Value):
    """A dict as it was at one moment."""

    def __init__(self, items: Mapping[Any, Value]) -> None:
        self.items = items


class Counted(Value):
    """An iterable within `enumerate`, or with no `start` within a progress bar."""

    def __init__(self, source: Value, start: Value | None = None) -> None:
        self.source = source
        self.start = start


class Box(Value):
    """Whatever can change. Only the machine writes to it."""

    def __init__(self, born: int) -> None:
        self.born = born
        self.slots: dict[Any, Value] = {}
        self.sites: dict[Any, Site] = {}


REST = object()  # the slot for the keys that code which was not followed may have added
ITEMS = object()  # the one slot of a list
ONE_FOR_EACH = object()  # the key of a list that has an item for each of its parent's
ABSENT = Known(None)  # in a branch in which a key was not set
NONE, TRUE, FALSE = Known(None), Known(True), Known(False)


class Dict(Box):
    has_attributes = False  # as an EasyDict has


class List(Box):
    pass


class Scope(Box):
    def __init__(self, born: int, outer: "Scope | None", site: Site) -> None:
        super().__init__(born)
        self.outer = outer
        self.site = site
        self.module: Scope = outer.module if outer else self
        self.homes: dict[str, Scope] = {}  # of the names that are global or nonlocal
        self.starred: list[Opaque] = []  # the modules of `from x import *`
        self.function: Function | None = None
        self.is_class = False


class Class(Box):
    def __init__(self, born: int, name: str, bases: Sequence[Value] = ()) -> None:
        super().__init__(born)
        self.name = name
        self.bases = bases
        self.fields: list[str] | None = None  # if it is a dataclass or the like
        self.library = ""  # the import path, if it stands for a library's class
        self.is_open = False  # it has attributes besides its slots

    def ancestry(self) -> list["Class"]:
        inherited = [
            each for base in self.bases if isinstance(base, Class) for each in base.ancestry()
        ]
        return [self, *reversed(dict.fromkeys(reversed(inherited)))]

    def model(self) -> "Class | None":
        """The library's class that it is, or derives from."""
        return next((each for each in self.ancestry() if each.library), None)


class Instance(Box):
    def __init__(self, born: int, of: Class) -> None:
        super().__init__(born)
        self.of = of
        self.arguments = Arguments()  # that it was made with
        self.unmodelled: dict[str, Opaque] = {}
        self.length: Value | None = None  # what its `__len__` gives, once that was asked
        self.is_from_command_line = False


class Function(Value):
    def __init__(
        self,
        node: ast.FunctionDef | ast.Lambda,
        scope: Scope,
        site: Site,
        defaults: Mapping[str, Value],
    ) -> None:
        self.node = node
        self.scope = scope
        self.site = site
        self.defaults = defaults
        self.kind = ""  # property, staticmethod or classmethod
        self.owner: Class | None = None
        self.wrapper: Value | None = None  # a decorator that may supply its arguments
        self.was_called = False


class Traced(Value):
    """What a function gives for any one number, as it was when a library was handed it."""

    def __init__(self, function: Value, parameter: Value, result: Value) -> None:
        self.function = function
        self.parameter = parameter
        self.result = result
        self.at_the_end: Value | None = None  # the same, with the script's last values


class Arguments(NamedTuple):
    positional: Sequence[Value] = ()
    keywords: Mapping[str, Value] = NOTHING
    sites: Mapping[str, Site] = NOTHING  # of the keywords
    rest: Value | None = None  # further ones, behind a * or ** that is not known

    def get(self, position: int | None, *names: str) -> Value | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((self.keywords[name] for name in names if name in self.keywords), self.rest)

    def after(self, *first: Value) -> "Arguments":
        return self._replace(positional=(*first, *self.positional))

    def without_first(self) -> "Arguments":
        return self._replace(positional=self.positional[1:])

    def every(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]


class Native(Value):
    """A function of a library, which is modelled here."""

    def __init__(self, call: Callable[["Machine", Arguments], Value], path: str = "") -> None:
        self.call = call
        self.path = path


class Partial(Value):
    """A bound method, or a `functools.partial`."""

    def __init__(self, function: Value, arguments: Arguments) -> None:
        self.function = function
        self.arguments = arguments


def plain(value: Value | None, kind: type[Any] = object) -> Any:
    """What a known value of this kind is, else None."""
    return value.value if isinstance(value, Known) and isinstance(value.value, kind) else None


def arms(value: Value) -> list[Value]:
    return [*arms(value.yes), *arms(value.no)] if isinstance(value, Either) else [value]


def parts(value: Value) -> Sequence[Value]:
    if isinstance(value, Either):
        return value.condition, value.yes, value.no
    if isinstance(value, Tuple):
        return value.items
    return value.operands if isinstance(value, Formula) else ()


def measured(value: Value) -> Value | None:
    """The x of `len(x)`."""
    return value.operands[0] if isinstance(value, Formula) and value.function is len else None


def range_in(value: Value | None) -> Formula | None:
    return value if isinstance(value, Formula) and value.function is range else None


def within(value: Value) -> Iterator[Value]:
    """The value, and all that its formula is made of."""
    yield value
    for part in parts(value):
        yield from within(part)
