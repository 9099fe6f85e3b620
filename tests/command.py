"""Runs the command as a user's shell would."""

import io
import json
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from warmup_cli.cli import main
from warmup_cli.planning.inputs import Inputs
from warmup_cli.planning.scheduled import schedule_run
from warmup_cli.settings.naming import AS_KEYWORDS

PROGRAM = [sys.executable, "-m", "warmup_cli"]


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code in (0, 1), self.err
        return json.loads(self.out)

    @property
    def codes(self):
        return [finding["code"] for finding in self.json["findings"]]

    def refused(self, *mentions):
        """Asserts the contract for bad input."""
        assert (self.code, self.out) == (2, ""), self
        assert self.err.startswith("error: ") and self.err.count("\n") == 1, self.err
        for mention in mentions:
            assert mention in self.err


class _Stream(io.StringIO):
    encoding = "utf-8"


def run_in_process(line, *more):
    out, err = _Stream(), _Stream()
    with redirect_stdout(out), redirect_stderr(err):
        code = main([*shlex.split(line), *more])
    return Result(code, out.getvalue(), err.getvalue())


def scheduled_run(sched=None, config=None, **options):
    return schedule_run(Inputs({"sched": sched, **options}, AS_KEYWORDS, config).settings())
