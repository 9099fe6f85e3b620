"""The options that a file gives itself, in a comment: `# warmup-cli: --N 52002 --W 8`."""

import re
import shlex

from ..core.errors import InputError
from ..settings.fields import OPTIONS, Fields
from ..settings.layers import Layer, Options
from ..settings.naming import AS_FLAGS, Naming
from ..settings.quantities import flag
from ..wording import shown, suggestion

_MARK = "warmup-cli:"
# In a notebook's file, each line of a cell stands in a JSON string.
_COMMENT = re.compile(rf'(?:^|^[ \t]*"|\\n|"source": *\[?")[ \t]*#[ \t]*{_MARK}(.*)', re.MULTILINE)
_BY_FLAG = {name: field for field in OPTIONS.values() for name in field.flags}


def with_comment(options: Options, text: str, file: str, naming: Naming) -> list[Layer]:
    """The options beat the comment, but what either ignores is ignored."""
    if _MARK not in text:
        return [options]
    values: dict[str, object] = {}
    place = file
    try:
        for found in _COMMENT.finditer(text):
            in_notebook = '"' in found[0].partition("#")[0] or found[0].startswith("\\")
            place = file if in_notebook else f"{file}:{text.count(chr(10), 0, found.start()) + 1}"
            _read(_unquoted(found[1]) if in_notebook else found[1], values)
        comment = Options(values, AS_FLAGS, name=f"the comment at {place}")
    except ValueError as error:
        raise InputError(f"{place}: in the warmup-cli comment, {error}") from None
    ours, theirs = options.given.get(Fields.ignore), comment.given.get(Fields.ignore)
    if ours and theirs:
        options.given[Fields.ignore] = ours._replace(value=ours.value | theirs.value)
    for field, given in comment.given.items():
        comment.given[field] = given._replace(origin=naming.origin(field))
    return [options, comment]


def _unquoted(rest: str) -> str:
    return re.split(r'\\r|\\n|(?<!\\)"', rest)[0].replace('\\"', '"')


def _read(text: str, values: dict[str, object]) -> None:
    words = iter(shlex.split(text[:10_000], comments=True))
    for word in words:
        name, equals, value = word.partition("=")
        if (field := _BY_FLAG.get(name)) is None:
            raise InputError(f"{shown(name)} is no option of a run; {suggestion(name, _BY_FLAG)}")
        given = "true" if field.read is flag else value if equals else next(words, None)
        if given is None:
            raise InputError(f"{name} needs a value")
        is_listed = field is Fields.ignore and field.name in values
        values[field.name] = f"{values[field.name]},{given}" if is_listed else given
