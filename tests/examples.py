"""Finds and runs the `console` examples of the manual."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from tests.command import PROGRAM

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Each command, with the output shown for it."""
    blocks = re.findall(r"^```console\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)
    return [
        pair
        for block in blocks
        for pair in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    ]


def output_of(command, shown, folder):
    """`cat FILE` makes the file that it shows, for the commands after it."""
    if command.startswith("cat "):
        (folder / command[4:]).write_text(shown, encoding="utf-8")
    script = f'warmup-cli() {{ {shlex.join(PROGRAM)} "$@"; }}; export -f warmup-cli; {command}'
    environment = os.environ | {"COLUMNS": "80", "PYTHONUTF8": "1", "PYTHONPATH": str(ROOT)}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.run(["bash", "-c", script], cwd=folder, env=environment, **streams).stdout
