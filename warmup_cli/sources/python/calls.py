"""Calls: into the script's own functions and classes, and out to code that is not followed."""

import ast
import re
from collections.abc import Iterator

from .attributes import defined
from .containers import (
    entries,
    forget,
    frozen,
    items_of,
    new_dict,
    otherwise,
    update,
    with_attributes,
)
from .effects import forget_effects
from .machine import Machine
from .modules import is_library
from .solving import either
from .trace import Kind
from .values import (
    ITEMS,
    NONE,
    REST,
    Arguments,
    Box,
    Class,
    Counted,
    Dict,
    Formula,
    Function,
    Instance,
    Native,
    Opaque,
    Partial,
    Scope,
    Site,
    Traced,
    Tuple,
    Value,
    arms,
)

_DEEPEST = 12  # calls within calls; a deeper one is not followed
_ONLY_LOOKS = re.compile(r"(info|debug|warn(ing)?|error|(p?print|log|save|write|dump)(_\w+)?)$")
_CHANGES_ITS_ARGUMENT = re.compile(
    r"heapq\.heap|bisect\.insort|operator\.(set|del)item|omegaconf\.OmegaConf\.update"
    r"|builtins\.(delattr|object\.__setattr__)"
)
_CALL_WITH_A_COUNT = ("LambdaLR", "CyclicLR")
_YIELDS = (ast.Yield, ast.YieldFrom)


def call(machine: Machine, callee: Value, arguments: Arguments) -> Value:
    return machine.made(machine.each(callee, lambda each: _call(machine, each, arguments)))


def _call(machine: Machine, callee: Value, arguments: Arguments) -> Value:
    machine.budget.spend()
    match callee:
        case Native():
            return callee.call(machine, arguments)
        case Partial(arguments=first):
            keywords = {**first.keywords, **arguments.keywords}
            joined = arguments.after(*first.positional)._replace(keywords=keywords)
            return call(machine, callee.function, joined)
        case Function() if callee not in machine.running and len(machine.running) < _DEEPEST:
            return _follow(machine, callee, arguments)
        case Class():
            return instantiate(machine, callee, arguments)
        case Instance() if special := defined(machine, callee, "__call__"):
            return call(machine, special, arguments.after(callee))
    return not_followed(machine, callee, arguments)


def not_followed(machine: Machine, callee: Value, arguments: Arguments) -> Opaque:
    """Unless it is a known library's, it may change whatever it is given."""
    traces = isinstance(callee, Opaque) and callee.path.endswith(_CALL_WITH_A_COUNT)
    kept = traced if traces else frozen
    as_given = arguments._replace(
        positional=[kept(machine, each) for each in arguments.positional],
        keywords={name: kept(machine, each) for name, each in arguments.keywords.items()},
    )
    result = machine.made(Opaque(parent=callee, arguments=as_given))
    machine.record(Kind.CALL, result, as_given)
    why = "which is not followed and may change it"
    stored = result.receiver.stored if isinstance(result.receiver, Opaque) else None
    if stored:
        result.held = entries(machine, stored)
    for value in _reachable([*arguments.every(), *filter(None, [stored])]):
        if isinstance(value, Function | Partial):
            forget_effects(machine, value)
        elif isinstance(value, Box) and not (machine.launch.is_trusting or is_harmless(result)):
            forget(machine, value, why)
    forget_effects(machine, callee, arguments.positional)
    _forget_changed_by_library(machine, result, arguments.get(0))
    return result


def traced(machine: Machine, value: Value) -> Value:
    """A function is followed for a number that is not known. What it keeps count of is unknown."""
    if isinstance(value := frozen(machine, value), Tuple):
        return Tuple([traced(machine, each) for each in value.items])
    is_callable = isinstance(value, Instance) and defined(machine, value, "__call__")
    if not is_callable and not isinstance(value, Function | Partial):
        return value
    forget_effects(machine, Partial(is_callable, Arguments([value])) if is_callable else value)
    parameter, node = Opaque(), machine.node
    result: Value = machine.made(Opaque("which may raise"))
    with machine.apart():
        result = call(machine, value, Arguments([parameter]))
    machine.node = node
    return machine.made(Traced(value, parameter, result))


def is_harmless(result: Opaque) -> bool:
    *_, root = result.lineage()
    if isinstance(root, Instance):  # a method that it inherits, or a network's forward pass
        bases = [base for each in root.of.ancestry() for base in each.bases]
        return all(is_library(base.path) for base in bases if isinstance(base, Opaque))
    return is_library(getattr(root, "path", "")) or bool(_ONLY_LOOKS.match(result.called))


def _reachable(values: list[Value]) -> Iterator[Value]:
    for value in values:
        for arm in arms(value):
            yield from (
                arm.items if isinstance(arm, Tuple) else [getattr(arm, "stored", None) or arm]
            )


def _forget_changed_by_library(machine: Machine, result: Opaque, first: Value | None) -> None:
    """The few functions of libraries that change their first argument."""
    if not isinstance(first, Box):
        return
    why = "which may change it"
    if result.called == "shuffle" and (items := items_of(machine, first)):
        machine.write(first, ITEMS, Tuple([machine.made(Opaque(why)) for _ in items]))
    elif _CHANGES_ITS_ARGUMENT.match(result.called_path):
        forget(machine, first, why)


def _follow(machine: Machine, function: Function, arguments: Arguments) -> Value:
    from .expressions import evaluate
    from .statements import run

    node, function.was_called = function.node, True
    scope = Scope(machine.now(), function.scope, function.site)
    scope.function = function
    _bind(machine, function, scope, arguments)
    if isinstance(node, ast.FunctionDef) and machine.modules.is_generator(node):
        forget_effects(machine, function, arguments.positional)
        return _passed_through(node, scope) or not_followed(
            machine, Opaque(path="builtins"), arguments
        )
    machine.running.append(function)
    try:
        with machine.inside(scope, function.site), machine.frame("return") as frame:
            if isinstance(node, ast.Lambda):
                machine.jump("return", evaluate(machine, node.body))
            else:
                run(machine, node.body)
                machine.jump("return")
    finally:
        machine.running.pop()
    result = frame.results.pop()[1] if frame.results else NONE
    for condition, earlier in reversed(frame.results):
        result = either(condition, earlier, result)
    if function.wrapper and any(isinstance(arm, Formula) for arm in arms(result)):
        return Opaque("whose result a decorator may change")
    return result


def _passed_through(node: ast.FunctionDef, scope: Scope) -> Value | None:
    """A generator that only hands on the items of an argument, as one that logs progress does."""
    loops = [each for each in node.body if isinstance(each, ast.For)]
    inner = [
        each for each in ast.walk(node) if isinstance(each, (*_YIELDS, ast.Break, ast.Continue))
    ]
    match loops, inner:
        case [ast.For(iter=ast.Name(id=name), target=ast.Name(id=each), body=body)], [
            ast.Yield(value=ast.Name(id=given)) as only
        ] if given == each and name in scope.slots:
            is_unconditional = any(getattr(statement, "value", None) is only for statement in body)
            return Counted(scope.slots[name]) if is_unconditional else None
    return None


def _bind(machine: Machine, function: Function, scope: Scope, arguments: Arguments) -> None:
    signature = function.node.args
    names = [each.arg for each in (*signature.posonlyargs, *signature.args)]
    slots = dict(zip(names, arguments.positional, strict=False))
    keywords = dict(arguments.keywords)

    def left_out(name: str) -> Value:
        supplier = arguments.rest or function.wrapper
        if supplier is None and name in function.defaults:
            return function.defaults[name]
        missing = Opaque("" if arguments.rest else "which its caller must give", parent=supplier)
        missing.site = function.site._replace(node=parameters[name])
        return missing

    parameters = {
        p.arg: p for p in (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
    }
    for name in parameters.keys() - slots.keys():
        slots[name] = otherwise(keywords.pop(name, None), lambda: left_out(name))  # noqa: B023
    if signature.vararg:
        slots[signature.vararg.arg] = Tuple(arguments.positional[len(names) :])
    if signature.kwarg:
        extra = new_dict(machine, keywords | ({REST: arguments.rest} if arguments.rest else {}))
        extra.sites.update(arguments.sites)
        slots[signature.kwarg.arg] = extra
    scope.slots.update(slots)


def instantiate(machine: Machine, of: Class, arguments: Arguments) -> Value:
    instance = machine.made(Instance(machine.now(), of))
    instance.arguments, classes = arguments, of.ancestry()
    if of.model():
        machine.record(Kind.MODELLED, instance)
    if any(getattr(base, "path", "") == "builtins.dict" for each in classes for base in each.bases):
        return _as_dict_subclass(machine, arguments)
    first = next(
        (each for each in classes if "__init__" in each.slots or each.fields is not None), None
    )
    if first and "__init__" not in first.slots:
        fill_fields(machine, instance, arguments)
    elif first and not _is_only_a_network(of, arguments):
        call(machine, first.slots["__init__"], arguments.after(instance))
    return instance


def _as_dict_subclass(machine: Machine, arguments: Arguments) -> Value:
    box = new_dict(machine, {})
    update(machine, box, arguments)
    return with_attributes(box)


def _is_only_a_network(of: Class, arguments: Arguments) -> bool:
    """Building its layers takes many steps, and tells nothing of the run."""
    bases = [base for each in of.ancestry() for base in each.bases if isinstance(base, Opaque)]
    methods = " ".join(
        name for each in of.ancestry() for name in each.slots if isinstance(name, str)
    )
    return (
        any(base.path.endswith("nn.Module") for base in bases)
        and not any(isinstance(value, Instance | Dict) for value in arguments.every())
        and not re.search("train|fit|optim|step|learn", methods)
    )


def fill_fields(machine: Machine, instance: Instance, arguments: Arguments) -> None:
    """As a dataclass's `__init__` does."""
    classes = instance.of.ancestry()[::-1]
    fields = list(dict.fromkeys(name for each in classes for name in each.fields or ()))
    for each in (each for each in classes if not each.library):
        for name, value in entries(machine, each).items():
            if name in fields:
                is_made = isinstance(value, Partial | Native)  # by a default_factory
                instance.slots[name] = call(machine, value, Arguments()) if is_made else value
                instance.sites[name] = each.sites[name]
    if arguments.rest:
        for name in list(instance.slots):
            instance.slots[name] = arguments.rest
        instance.slots[REST] = arguments.rest
    given = {**dict(zip(fields, arguments.positional, strict=False)), **arguments.keywords}
    for name, value in given.items():
        default = instance.slots.get(name)
        instance.slots[name] = otherwise(value, lambda: default) if default else value  # noqa: B023
        site: Site = arguments.sites.get(name) or machine.site
        instance.sites[name] = site
    if finish := defined(machine, instance, "__post_init__"):
        call(machine, finish, Arguments([instance]))
