"""What only a real process shows: pipes, signals, terminals and encodings."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import warmup_cli
from tests.command import PROGRAM

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses POSIX pipes and terminals")
ENDLESS = [*PROGRAM, "curve", "--steps", "1T", "--format", "csv"]


def start(command, **streams):
    return subprocess.Popen(
        command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    )


def test_version_and_help(run):
    assert run("--version").out == f"warmup-cli {warmup_cli.__version__}\n"
    for command in ("", "plan", "curve", "sweep", "check", "schedules"):
        assert run(f"{command} -h").out.splitlines()[2].strip() == "Examples:"


@pytest.mark.parametrize(
    "command", [ENDLESS, [*PROGRAM, "plan", "--steps", "100"], [*PROGRAM, "-h"]]
)
def test_a_closed_pipe_is_silent(command):
    reader, writer = os.pipe()
    os.close(reader)
    with start(command, stdout=writer) as process:
        os.close(writer)
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_is_silent():
    with start(ENDLESS, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.communicate(timeout=20)[1], process.returncode) == (b"", 130)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("command", [ENDLESS, [*PROGRAM, "plan", "--steps", "100"]])
def test_a_full_disk(command):
    with open("/dev/full", "w") as full, start(command, stdout=full) as process:
        assert process.stderr.read() == b"error: cannot write the output: No space left on device\n"
        assert process.wait() == 2


def test_ascii_where_the_stream_can_encode_no_more():
    out = subprocess.check_output(
        [*PROGRAM, "curve", "--steps", "99", "--format", "spark"],
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
    )
    assert set(out.decode().strip()) == set("_.,-=+*#")


@pytest.mark.parametrize(("no_color", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_follows_the_terminal_and_no_color(monkeypatch, no_color, coloured):
    monkeypatch.delenv("NO_COLOR", raising=False)
    screen, terminal = os.openpty()
    command = [*PROGRAM, "curve", "--steps", "99", "--format", "spark"]
    subprocess.run(
        command,
        stdout=terminal,
        env=os.environ | {"TERM": "xterm"} | no_color,
        check=True,
    )
    assert (b"\x1b[36m" in os.read(screen, 4096)) == coloured
    os.close(screen)
    os.close(terminal)


def _under_a_memory_cap(mebibytes, *arguments):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (mebibytes * 2**20,) * 2)

    return subprocess.run([*PROGRAM, *arguments], preexec_fn=cap, capture_output=True, text=True)


def test_a_small_log_needs_little_memory_and_running_out_is_exit_2(tmp_path):
    history = [{"step": step, "learning_rate": 0.1} for step in (1, 2, 3)]
    small, large = tmp_path / "small.json", tmp_path / "large.ipynb"
    small.write_text(json.dumps({"max_steps": 3, "log_history": history}))
    large.write_text('{"cells": [' + "[]," * 3_000_000 + "[]]}")
    assert _under_a_memory_cap(150, "check", "--log", small).stdout.startswith("All is well")
    result = _under_a_memory_cap(150, "check", large)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith("error: out of memory")


def test_completion():
    words = {
        "_WARMUP_CLI_COMPLETE": "complete_bash",
        "COMP_WORDS": "warmup-cli plan --trainer hf",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(PROGRAM, env=os.environ | words).split() == [b"hf", b"hf-legacy"]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        (
            "import warmup_cli",
            {"typer", "rich", "yaml", "warmup_cli.output", "warmup_cli.sources.files"},
        ),
        (
            "from warmup_cli.cli import main; main(['plan', '--steps', '4000', '--get', 'warmup'])",
            {"rich", "yaml", "matplotlib", "warmup_cli.sources.files"},
        ),
    ],
)
def test_nothing_is_imported_before_it_is_needed(code, absent):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    )
    assert absent.isdisjoint(loaded.decode().split())
