"""Several runs as one: what they agree on is known, and the rest is not."""

from collections.abc import Sequence
from typing import Any

from ..core.errors import NotRead
from ..frameworks.script import Rows, Script, ScriptedRun
from ..sources.values import Call, KeyPath, Unknown, Written


def _comparable(value: Any) -> Any:
    if isinstance(value, Call):
        return value.name, {name: _comparable(each) for name, each in value.keywords.items()}
    return list(map(_comparable, value)) if isinstance(value, list) else value


def _differs(written: Sequence[Written | None], runs: Sequence[ScriptedRun]) -> str:
    given = [each for each in written if each]
    file = given[0].place.file if given else runs[0].script.place.file
    variables = {each.through[0] if each.through else None for each in given}
    if len(variables) == 1 and len(given) == len(written) and (step := variables.pop()):
        return (
            f"{step.name} ({step.place.beside(file)}) differs between the script's {len(runs)} runs"
        )
    places = list(dict.fromkeys(run.script.place.beside(file) for run in runs))
    return f"it differs between the script's {len(runs)} runs ({' and '.join(places[:3])})"


def as_one(runs: Sequence[ScriptedRun]) -> ScriptedRun:
    first, *others = runs
    if not others:
        return first
    if other := next((run for run in others if run.reader.read != first.reader.read), None):
        raise NotRead(
            f"{first.script.place}: a run of {first.reader.framework} starts here, and one of"
            f" {other.reader.framework} at {other.script.place}; a plan is of one run"
        )
    data: dict[str, Any] = {}
    written: dict[KeyPath, Written] = {}
    for run in reversed(runs):
        written |= run.document.written
    for key in dict.fromkeys(key for run in runs for key in run.document.data):
        values = [run.document.data.get(key) for run in runs]
        data[key] = values[0]
        if any(_comparable(value) != _comparable(values[0]) for value in values):
            data[key] = Unknown(_differs([run.document.written.get((key,)) for run in runs], runs))
    document = first.document._replace(data=data, written=written)
    return ScriptedRun(first.reader, document, _script(runs))


def _script(runs: Sequence[ScriptedRun]) -> Script:
    scripts = [run.script for run in runs]
    first, gpus = scripts[0], [script.gpus for script in scripts]
    if len({each and each.number for each in gpus}) > 1:
        why = Unknown(_differs([each and each.written for each in gpus], runs))
        first = first._replace(gpus=next(filter(None, gpus))._replace(number=why))
    if len({(script.rows.kept, script.rows.is_hidden) for script in scripts}) > 1:
        first = first._replace(
            rows=Rows(first.place, "a dataset that differs between its runs", is_hidden=True)
        )
    remarks = {str(remark): remark for script in scripts for remark in script.remarks}
    several = f"the script starts {len(runs)} runs; the plan is of each"
    return first._replace(
        remarks=[several, *remarks.values()],
        hidden_by=next(filter(None, (script.hidden_by for script in scripts)), ""),
    )
