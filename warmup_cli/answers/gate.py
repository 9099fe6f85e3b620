"""Is anything wrong with any of the runs in these files and folders?"""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..checks.judge import as_finding
from ..core.errors import InputError, Missing, NoSetup, Unreadable
from ..planning.inputs import Inputs
from ..planning.setup import Setup, set_up
from ..settings.merge import Settings
from ..settings.remarks import Code, Problem, Rejected, Spoilt, advise
from ..sources.values import YAML, Origin, Via
from .check import Report, Unchecked, report_on
from .logs import LogOptions, read_log, set_up_with

if TYPE_CHECKING:
    from ..sources.files import Files

Track = Callable[[Sequence[Path]], Iterable[Path]]


def check_any(
    inputs: Inputs,
    paths: Sequence[Path],
    log: LogOptions,
    skip_unknown: bool = False,
    as_one_run: bool = False,
    track: Track = iter,
) -> tuple[Report, Setup | None]:
    """The setup is that of the run, if there is only one."""
    if len(paths) == 1 and log.path is None and not skip_unknown and _is_a_run(paths[0]):
        inputs, paths, log = inputs.for_config(None), [], log._replace(path=paths[0])
    is_one = as_one_run or log.path is not None or bool(inputs.resumed)
    if len(paths) > 1 or (paths and (skip_unknown or os.path.isdir(paths[0]))):
        if is_one:
            option = inputs.naming
            raise InputError(
                f"{option('log')}, {option('resume')} and {option('explain')} are for one run;"
                " give one config or script"
            )
        return _report_on_each(inputs, paths, skip_unknown, track), None
    inputs, logged = read_log(inputs, log)
    try:
        every = [inputs.settings()] if is_one else list(inputs.settings_of_each_run())
    except Spoilt as error:
        return _refused(error, str(paths[0]), is_fault=True), None
    if len(every) > 1:
        return _joined([_report_on_run(settings, str(paths[0])) for settings in every]), None
    setup, logged = set_up_with(logged, every[0])
    return report_on(setup, logged), setup


def _is_a_run(path: Path) -> bool:
    if not os.path.isdir(path):
        return False
    from ..logs.folders import is_run_folder

    return is_run_folder(path)


def _report_on_each(
    inputs: Inputs, paths: Sequence[Path], skip_unknown: bool, track: Track
) -> Report:
    """One file that is refused does not keep the others from being checked."""
    from ..sources.files import Files
    from ..sources.folders import candidates_in

    ignored = inputs.for_config(None).settings(global_batch=None).ignore or ()
    folders = [path for path in paths if os.path.isdir(path)]
    named = {path: None for path in paths if path not in folders}
    found = {path: None for folder in folders for path in candidates_in(folder)}
    reports: list[tuple[Path, Report]] = []
    linked: set[str] = set()
    for path in track([*(named | found)]):
        files, is_named = Files(), path in named and not skip_unknown
        reports += ((path, each) for each in _reports_on_file(inputs, path, files, is_named))
        linked.update(os.path.abspath(each) for each in files.configs_read() if each != path)
    # What a linked config leaves open is for the run that links it to say.
    report = _joined(
        [
            each._replace(unchecked=(), runs={}) if os.path.abspath(path) in linked else each
            for path, each in reports
        ]
    )
    return report._replace(
        findings=tuple(finding for finding in report.findings if finding.code not in ignored),
        notes=() if folders or skip_unknown else report.notes,
    )


def _joined(reports: Sequence[Report]) -> Report:
    """A launch script and the file that it names may have the same finding."""
    findings = {finding[:6]: finding for report in reports for finding in report.findings}
    return Report(
        findings=tuple(findings.values()),
        unchecked=tuple(dict.fromkeys(each for report in reports for each in report.unchecked)),
        notes=tuple(dict.fromkeys(note for report in reports for note in report.notes)),
        runs=Counter(framework for report in reports for framework in report.runs),
    )


def _reports_on_file(
    inputs: Inputs, path: Path, files: "Files", is_named: bool
) -> Iterator[Report]:
    from ..sources.folders import may_train

    file = str(path)
    try:
        if not is_named and not may_train(path, files):
            return
        for settings in inputs.for_config(path, files).settings_of_each_run():
            yield _report_on_run(settings, file)
    except NoSetup:
        return
    except InputError as error:
        if isinstance(error, Unreadable) and (is_named or not os.path.exists(path)):
            raise
        # A file that was only come across may be a template, and no trainer's business.
        is_fault = is_named or isinstance(error, Rejected) or files.was_read(path)
        yield _refused(error, file, is_fault and not isinstance(error, Unreadable))


def _report_on_run(settings: Settings, file: str) -> Report:
    try:
        report = report_on(set_up(settings), log=None)
    except InputError as error:
        report = _refused(error, file, is_fault=not isinstance(error, Unreadable))
    return report._replace(
        findings=tuple(f._replace(file=f.file or file) for f in report.findings),
        notes=tuple(note if note.startswith(file) else f"{file}: {note}" for note in report.notes),
        runs={settings.file_layer.name: 1} if settings.file_layer else {},
    )


def _refused(error: InputError, file: str, is_fault: bool) -> Report:
    if isinstance(error, Spoilt):
        return Report(
            (as_finding(error.problem),),
            (Unchecked(file, "the run, as its command is broken"),),
            (),
        )
    if isinstance(error, Missing) or not is_fault:
        return Report(findings=(), unchecked=(Unchecked(file, str(error)),), notes=())
    why, origin = str(error), Origin("", Via.KEY, YAML, file)
    if isinstance(error, Rejected):
        why, origin = error.why, error.origin
    fix = advise("correct the file: its trainer would not start with it")
    finding = as_finding(Problem(Code.CONFIG_REJECTED, why, [fix], origin))
    return Report(findings=(finding,), unchecked=(), notes=())
