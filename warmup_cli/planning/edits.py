"""The settings as they would be after some edits. No file is written."""

from collections.abc import Sequence
from typing import Any

from ..core.errors import InputError
from ..settings.fields import OPTIONS, Field, Fields
from ..settings.layers import Given, Layer, Options
from ..settings.merge import Settings
from ..settings.remarks import Edit
from ..sources.values import Call, Via
from .scheduled import match_schedule


def edited(settings: Settings, edits: Sequence[Edit]) -> Settings:
    of_options = {
        _field_named(edit.origin.key, settings): edit
        for edit in edits
        if edit.origin.via in (Via.OPTION, Via.LOG)
    }
    of_arguments = [edit for edit in edits if edit.origin.via is Via.ARGUMENT]
    of_files = [(edit.origin, _as_read(edit.value)) for edit in edits if edit.origin.is_in_file]

    def changed(layer: Layer) -> Layer:
        has_schedule = layer is settings.layer_of(Fields.sched)
        if layer.file and of_files:
            from ..frameworks.reading import read_edited

            layer = read_edited(layer, of_files, settings.option)
        given: dict[Field[Any], Given | None] = {}
        if of_arguments and has_schedule:
            given[Fields.sched] = _with_arguments(settings, of_arguments)
        if isinstance(layer, Options):
            for field, (origin, value) in of_options.items():
                read = None if value is None else field.read(value, origin.key)
                given[field] = None if read is None else Given(read, settings.option.origin(field))
        return layer.with_given(given) if given else layer

    return settings.with_layers(*map(changed, settings.layers), but=of_options)


def _field_named(option: str, settings: Settings) -> Field[Any]:
    return next(field for field in OPTIONS.values() if settings.option(field) == option)


def _as_read(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _with_arguments(settings: Settings, edits: Sequence[Edit]) -> Given:
    origin = settings.origin(Fields.sched)
    matched = match_schedule(settings)
    is_a_call = any(each.via is Via.ARGUMENT for each in matched.origins.values())
    if origin.is_in_file and not is_a_call:
        raise InputError(f"{origin.label} has no key for {edits[0].origin.key}")
    call = matched.as_call()
    for edit in edits:
        call = _with_argument(call, edit)
    return Given(call, origin)


def _with_argument(call: Call, edit: Edit) -> Call:
    keywords: dict[str, Any] = dict(call.keywords)
    if edit.origin.path:
        name, index, _ = edit.origin.path
        parts = keywords[name] = list(keywords[name])
        within = edit._replace(origin=edit.origin._replace(path=()))
        parts[int(index)] = _with_argument(parts[int(index)], within)
    else:
        keywords[edit.origin.key] = _as_read(edit.value)
    return call._replace(keywords=keywords)
