"""The command line. Every failure becomes a message and an exit code here."""

import contextlib
import gc
import io
import os
import sys
from collections.abc import Sequence

from ..core.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141


def run_as_process() -> int:
    """The command's entry point."""
    # Most of a call is imports, which make many objects and no garbage. Looking for some as they
    # load, and once more at exit, would cost more than the answer does.
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    # A stream that the shell closed (`2>&-`) is None.
    if not sys.stdout:
        return CLOSED_PIPE
    sys.stderr = sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _give_up_output(INTERRUPTED)
    except BrokenPipeError:
        return _give_up_output(CLOSED_PIPE)
    except SystemExit as stop:
        if not isinstance(stop.__context__, BrokenPipeError):
            raise
        return _give_up_output(CLOSED_PIPE)  # Typer would exit 1, which means a finding
    except MemoryError as error:
        error.__traceback__ = None  # it holds on to what filled the memory
        _fail("out of memory; give the command more, or a smaller input")
        return _give_up_output(BAD_INPUT)
    except OSError as error:
        _fail(f"cannot write the output: {error.strerror}")
        return _give_up_output(BAD_INPUT)
    return code


def _run(arguments: Sequence[str] | None) -> int:
    # Imported here, so that Ctrl-C during start-up is as quiet as later.
    import typer

    from .app import app

    try:
        return int(app(arguments, prog_name="warmup-cli", standalone_mode=False) or 0)
    except InputError as error:
        _fail(str(error))
    except typer.TyperException as error:
        _fail(error.format_message())
    return BAD_INPUT


def _fail(message: str) -> None:
    from ..output.messages import fail

    with contextlib.suppress(OSError):
        fail(message)


def _give_up_output(code: int) -> int:
    """Python flushes both streams once more as it exits; let that go nowhere."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(nowhere, descriptor)
    return code
