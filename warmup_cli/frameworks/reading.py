"""Tells which framework a file is for, and has that framework read it."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError, NoSetup, NotRead
from ..settings.fields import Field, Fields
from ..settings.layers import Given, Layer
from ..settings.naming import Naming
from ..settings.remarks import Problem, advise, overridden
from ..sources.source import Source
from ..sources.values import Origin, Unknown, Via
from ..wording import shown
from .others import other_framework, sign_of
from .parallelism import divide_world
from .recipe import ConfigReader, Recipe
from .registry import config_readers, readers_of_one_syntax
from .rows import prefer_batches
from .spellings import (
    Lookalike,
    Speller,
    seems_to_mean,
    sets_a_run,
    suggested_options,
    unread_lookalikes,
)

if TYPE_CHECKING:
    from .script import Script

_MOST_REPEATED_KEYS = 20
_INHERITING = ("defaults", "_base_", "_BASE_", "base_config", "extends", "inherit_from", "includes")
_OF_A_PLAN = (Fields.batch, Fields.accum, Fields.epochs, Fields.lr, Fields.warmup, Fields.sched)
# Their absence is a default too, and these values of theirs agree with it.
_AS_IF_ABSENT: dict[Field[Any], tuple[int, ...]] = {
    Fields.steps: (0, -1),
    Fields.min_lr: (0,),
    Fields.warmup: (0,),
    Fields.accum: (1,),
    Fields.world_size: (1,),
}


def read_recipe(source: Source, option: Naming) -> Recipe:
    if source.document.saved_class:
        from .hf.saved import as_config

        if not source.has("learning_rate"):
            raise NoSetup(f"{source.path} holds no TrainingArguments")
        return read_as(*as_config(source))
    for reader in readers_of_one_syntax(source.document.syntax.name):
        document = reader.arranged(source.document)
        arranged = source.files.with_document(source.path, document).open(source.path)
        if bears_out(arranged, reader):
            return read_as(reader, arranged)
    return read_as(recognise(source, option), source)


def bears_out(source: Source, reader: ConfigReader) -> bool:
    return bool(sign_of(source, reader.signs)) and not sign_of(source, reader.ruled_out_by)


def recognise(source: Source, option: Naming) -> ConfigReader:
    if other := other_framework(source):
        raise _refusal(
            source, option, "is for {} (it has {}), which is not read here".format(*other)
        )
    if reader := next((each for each in config_readers() if sign_of(source, each.signs)), None):
        return reader
    for reader in config_readers():
        if sign_of(source, reader.shared_signs) and not _has_foreign_keys(reader, source):
            return reader
    if source.has("log_history"):
        raise NoSetup(f"{source.path} is a log, not a config: give it with {option('log')}")
    if source.document.only_hjson:
        raise InputError(source.document.only_hjson)
    raise _refusal(source, option, "is of no framework that is read here")


def read_edited(recipe: Layer, changes: Iterable[tuple[Origin, object]], option: Naming) -> Recipe:
    assert isinstance(recipe, Recipe)
    source = recipe.source.files.edited(changes).open(recipe.source.path)
    if recipe.script or source.document.saved_class:
        return read_as(recipe.reader, source, recipe.script)
    return read_recipe(source, option)


def _refusal(source: Source, option: Naming, what: str) -> NotRead:
    edits, unclear = suggested_options(source, option)
    if edits:
        rest = f", and what {' and '.join(unclear[:4])} mean" if unclear else ""
        return (NotRead if sets_a_run(edits, option) else NoSetup)(
            f"{source.path} {what}; {seems_to_mean(edits, option)}{rest}"
        )
    known = ", ".join(reader.framework for reader in (*config_readers(), *readers_of_one_syntax()))
    return NoSetup(f"{source.path} {what}. Configs are read for {known}")


def _has_foreign_keys(reader: ConfigReader, source: Source) -> bool:
    """Words that many frameworks share prove nothing beside those of another."""
    recipe = Recipe(reader, source.files.open(source.path))
    try:
        reader.read(recipe)
    except InputError:
        return bool(sign_of(source, reader.ruled_out_by))  # its error is then the best answer
    return bool(unread_lookalikes(recipe.source) or sign_of(source, reader.ruled_out_by))


def read_as(reader: ConfigReader, source: Source, script: "Script | None" = None) -> Recipe:
    if source.document.only_hjson and not reader.takes_hjson:
        raise InputError(source.document.only_hjson)
    source = source.files.open(source.path)  # so that only the reader's keys count as asked
    recipe = Recipe(reader, source, script)
    for problem in _set_twice(source):
        recipe.remark(problem)
    divide_world(recipe, source)
    if script:
        script.change_rows(recipe)
    reader.read(recipe)
    if script:
        script.add_to(recipe)
    prefer_batches(recipe)
    for lookalike in unread_lookalikes(source):
        _doubt_default(recipe, lookalike)
    if key := source.first(_INHERITING):
        recipe.doubt_defaults(key, f"{key} takes keys from another file, perhaps {{}}", _OF_A_PLAN)
    recipe.note(lambda settings: _misspelt(source))
    return recipe


def _doubt_default(recipe: Recipe, lookalike: Lookalike) -> None:
    """A default never stands in beside a key that seems to set the same thing."""
    field = Fields.accum if lookalike.field is Fields.global_batch else lookalike.field
    given = recipe.given.get(field)
    if given and (given.origin.via is Via.KEY or isinstance(given.value, Unknown)):
        return
    if field is Fields.epochs and Fields.steps in recipe.given:
        return
    if not given and (field not in _AS_IF_ABSENT or lookalike.value in _AS_IF_ABSENT[field]):
        return
    origin = recipe.source.origin(lookalike.key)
    instead = f", but {given.origin.name}" if given else ""
    reason = f"{origin.place}: {recipe.name} does not read {origin.name}{instead}"
    recipe.given[field] = Given(Unknown(reason, otherwise=", or remove that key"), origin)


def _set_twice(source: Source) -> Iterator[Problem]:
    differing = [path for path, differs in source.document.repeated.items() if differs]
    for path in differing[:_MOST_REPEATED_KEYS]:
        key = ".".join(path)
        origin = source.origin(key)._replace(path=path, line=source.document.lines.get(path))
        message = f"{key[:80]} is set twice in {source.path}; only the last counts."
        yield overridden(origin, message, advise(f"keep one {key[:80]}"))


def _misspelt(source: Source) -> Iterator[str]:
    """Keys that nothing asked for, and that nearly spell an absent one."""
    data = source.document.data
    absent = Speller(sorted(key for key in source.asked if key not in data))
    read = {key.partition(".")[0] for key in source.asked}
    for key in [key for key in data if isinstance(key, str) and key not in read][:1000]:
        if meant := absent.meant_by(key):
            yield f"{shown(key)} is not read; is it meant to be {meant}?"
