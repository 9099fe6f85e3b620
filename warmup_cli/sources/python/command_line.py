"""What a script makes of its command line: `sys.argv`, argparse and Fire."""

import contextlib
from collections.abc import Callable, Sequence

from ..flags import Flag, Flags, read_flags, why_unknown
from ..shell.words import Word, known, literal
from .calls import call
from .containers import entries, items_of, new_list, update
from .machine import Machine
from .solving import either
from .standard import namespace
from .values import (
    FALSE,
    NONE,
    REST,
    TRUE,
    Arguments,
    Box,
    Class,
    Function,
    Instance,
    Known,
    Native,
    Opaque,
    Site,
    Value,
    named_site,
    plain,
)

_LONGEST_LITERAL = 200


def site_of(word: Word) -> Site:
    return named_site("the command line", word[0].place)


def value_of_word(word: Word, beside: str) -> Value:
    text = known(word)
    value = Known(text) if text is not None else Opaque(f"where {why_unknown(word, '')}")
    value.site = site_of(word)
    value.variable = word[0].through[0] if word[0].through and text is not None else None
    return value


def as_literal(value: Value) -> Value:
    """What a flag's text means where no type is named."""
    text = plain(value, str)
    if text is None or len(text) > _LONGEST_LITERAL:
        return value
    meant = {"true": True, "false": False, "none": None}.get(text.lower(), text)
    for kind in (float, int):
        with contextlib.suppress(ValueError):
            meant = kind(text) if any(map(str.isdigit, text)) else meant
    result = Known(meant)
    result.site, result.variable = value.site, value.variable
    return result


def argv(machine: Machine, arguments: Arguments) -> Value:
    words = [value_of_word(word, machine.file) for word in machine.launch.words]
    return new_list(machine, [Known(machine.file), *words])


def flags_given(machine: Machine, listed: Value | None) -> Flags:
    """Those of the launch, unless the script lists its own."""
    if listed is None or listed is NONE:
        return read_flags(machine.launch.words)
    texts = [plain(each, str) for each in items_of(machine, listed) or ()]
    is_known = items_of(machine, listed) is not None or plain(listed) == ""
    if not is_known or None in texts:
        return Flags([], {}, hidden_by=f"{machine.site.text} is not known")
    return read_flags([literal(text, machine.site.place) for text in texts])


def hidden(machine: Machine, reason: str) -> Value:
    return machine.made(Opaque(f"where {reason}"))


def keywords_from(machine: Machine, flags: Flags) -> Arguments:
    """Each flag as a keyword argument."""
    keywords, sites = {}, {}
    for name, flag in flags.named.items():
        values = [as_literal(value_of_word(word, machine.file)) for word in flag.values]
        value = values[0] if len(values) == 1 else new_list(machine, values) if values else TRUE
        keywords[name] = hidden(machine, flag.doubt) if flag.doubt else value
        sites[name] = site_of(flag.word)
    rest = hidden(machine, flags.hidden_by) if flags.hidden_by else None
    return Arguments([], keywords, sites, rest)


def fire(machine: Machine, arguments: Arguments) -> Value:
    function, flags = arguments.get(0, "component"), flags_given(machine, None)
    if not isinstance(function, Function):
        return Opaque()
    given = [as_literal(value_of_word(word, machine.file)) for word in flags.positional]
    return call(machine, function, keywords_from(machine, flags).after(*given))


class _Option(Value):
    """One call of `add_argument`."""

    def __init__(self, arguments: Arguments, site: Site) -> None:
        self.site = site
        self.keywords = arguments.keywords
        self.strings: list[str] = [plain(each, str) or "" for each in arguments.positional]
        self.is_positional = not any(text.startswith("-") for text in self.strings)
        named = next((text for text in self.strings if text.startswith("--")), None)
        first = (named or "".join(self.strings[:1])).lstrip("-").replace("-", "_")
        self.dest: str = plain(self.keywords.get("dest"), str) or first
        self.action = self.keywords.get("action", Known("store"))

    def converted(self, machine: Machine, value: Value) -> Value:
        if "type" not in self.keywords or plain(value, str) is None:
            return value
        result = call(machine, self.keywords["type"], Arguments([value]))
        if isinstance(result, Known) and result not in (TRUE, FALSE, NONE):
            result.site, result.variable = value.site, value.variable
        return result

    def default(self, machine: Machine) -> Value:
        required = self.keywords.get("required", FALSE)
        if plain(required) or (self.is_positional and "default" not in self.keywords):
            missing = Opaque("which the command line must give")
            missing.site = named_site(self.strings[0], self.site.place)
            return missing
        absent = {"store_true": FALSE, "store_false": TRUE}.get(plain(self.action), NONE)
        default = self.converted(machine, self.keywords.get("default", absent))
        if self.dest == "local_rank":  # the old launcher adds this flag
            return either(machine.is_distributed, Known(0), default)
        return default

    def given(self, machine: Machine, words: Sequence[Word]) -> Value:
        action, count = plain(self.action), self.keywords.get("nargs", NONE)
        constants = {
            "store_true": TRUE,
            "store_false": FALSE,
            "store_const": self.keywords.get("const"),
        }
        if action in constants or (plain(count) == "?" and not words):
            return constants.get(action) or self.keywords.get("const", NONE)
        values = [self.converted(machine, value_of_word(word, machine.file)) for word in words]
        if action != "store" or not values:
            return machine.made(Opaque("which its flag sets in a way that is not followed"))
        return values[0] if plain(count) in (None, "?") else new_list(machine, values)


def _options(machine: Machine, parser: Box) -> list[_Option]:
    return [key for key in entries(machine, parser) if isinstance(key, _Option)]


def _option_for(flag: Flag, options: Sequence[_Option]) -> _Option | None:
    """argparse takes any abbreviation that fits one option only."""
    exact = [each for each in options if flag.written in each.strings]
    begun = [each for each in options if any(s.startswith(flag.written) for s in each.strings)]
    return exact[-1] if exact else begun[0] if len(begun) == 1 else None


def _parse(machine: Machine, parser: Box, arguments: Arguments) -> Value:
    options, flags = _options(machine, parser), flags_given(machine, arguments.get(0, "args"))
    result = arguments.get(1, "namespace")
    result = result if isinstance(result, Box) else namespace(machine, Arguments())
    defaults = {
        k: v for k, v in entries(machine, parser).items() if isinstance(k, str) or k is REST
    }

    def store(name: str, value: Value, site: Site | None) -> None:
        with machine.inside(machine.scope, site or machine.unit):
            machine.node = site.node if site else machine.node
            machine.write(result, name, machine.named(value, name))

    doubt = hidden(machine, flags.hidden_by) if flags.hidden_by else defaults.get(REST)
    for option in options:
        if machine.read(result, option.dest) is None:
            default = (
                option.converted(machine, defaults[option.dest])
                if option.dest in defaults
                else option.default(machine)
            )
            store(option.dest, doubt or default, option.site)
    for name, value in defaults.items():
        if machine.read(result, name) is None:
            machine.write(result, name, value)
    for option, word in zip(
        (o for o in options if o.is_positional), flags.positional, strict=False
    ):
        store(option.dest, option.given(machine, [word]), option.site)
    for flag in flags.named.values():
        if meant := _option_for(flag, options):
            value = hidden(machine, flag.doubt) if flag.doubt else meant.given(machine, flag.values)
            store(meant.dest, value, site_of(flag.word))
    return result


def _add_argument(machine: Machine, parser: Box, arguments: Arguments) -> Value:
    option = _Option(arguments, machine.site)
    if "" in option.strings or arguments.rest or not option.strings:
        machine.write(parser, REST, machine.made(Opaque("which adds options that are not known")))
    elif "default" in arguments.keywords and machine.read(parser, option.dest):
        parser.slots.pop(option.dest)  # it replaces an earlier set_defaults
    if option.strings:
        parser.slots[option] = option
    return Opaque(parent=Opaque(path="argparse"))


def _set_defaults(machine: Machine, parser: Box, arguments: Arguments) -> Value:
    update(machine, parser, arguments)
    return NONE


def _parse_known(machine: Machine, parser: Box, arguments: Arguments) -> Value:
    rest = argv(machine, arguments)
    rest = new_list(machine, (items_of(machine, rest) or [])[1:])  # those already read do no harm
    return new_list(machine, [_parse(machine, parser, arguments), rest])


def _subparsers(machine: Machine, parser: Box, arguments: Arguments) -> Value:
    return Opaque("which depends on a subcommand", parent=Opaque(path="argparse"))


def method(model: Callable[[Machine, Instance, Arguments], Value]) -> Native:
    def bound(machine: Machine, arguments: Arguments) -> Value:
        own = arguments.get(0)
        return model(machine, own, arguments.without_first()) if isinstance(own, Instance) else NONE

    return Native(bound)


PARSER_METHODS = {
    "add_argument": method(_add_argument),
    "set_defaults": method(_set_defaults),
    "parse_args": method(_parse),
    "parse_known_args": method(_parse_known),
    "add_subparsers": method(_subparsers),
    "add_argument_group": method(lambda machine, parser, arguments: parser),
    "add_mutually_exclusive_group": method(lambda machine, parser, arguments: parser),
}


def argument_parser(machine: Machine, arguments: Arguments) -> Value:
    kind = Class(0, "ArgumentParser")
    kind.slots.update(PARSER_METHODS)
    parser = Instance(machine.now(), kind)
    for parent in items_of(machine, arguments.keywords.get("parents", NONE)) or ():
        parser.slots.update(parent.slots if isinstance(parent, Box) else {REST: parent})
    return parser
