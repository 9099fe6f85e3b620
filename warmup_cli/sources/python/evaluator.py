"""Follows a script or a notebook from its first line to its last."""

import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import NotRead
from .calls import call
from .machine import Jump, Launch, Machine
from .modules import Models, Modules
from .notebook import Cell
from .statements import run
from .values import Arguments, Opaque, Site

if TYPE_CHECKING:
    from ..files import Files


def follow(
    files: "Files", path: Path, launch: Launch, models: Models, has_run: Callable[[Machine], bool]
) -> Machine:
    """If the top level starts no run, each function that was not called is, with unknown values."""
    machine = Machine(str(path), launch, Modules(files, models))
    cells = files.cells(path)
    try:
        for cell in cells:
            _run_cell(machine, cell)
        for function in machine.defined[::-1]:
            if not function.was_called and not has_run(machine):
                machine.node = function.node
                with machine.frame("exit"):
                    function.wrapper = function.wrapper or machine.made(Opaque())
                    call(machine, function, Arguments())
    except RecursionError:
        raise machine.budget.refusal("is nested too deeply") from None
    return machine


def _run_cell(machine: Machine, cell: Cell) -> None:
    machine.unit = Site(machine.file, cell.number)
    if cell.error:
        _doubt(machine, cell)
    try:
        run(machine, cell.statements)
    except Jump:
        machine.guards = []


def _doubt(machine: Machine, cell: Cell) -> None:
    """A cell that cannot be read may be in a newer syntax, and may set any name that it holds."""
    words = set(re.findall(r"\w+", cell.text))
    if re.search(r"Arguments\(|Config\(|\.step\(|Trainer\(", cell.text):
        raise NotRead(cell.error)
    for name in words & machine.scope.slots.keys():
        if re.search(rf"\b{name}\b[\w.\[\]'\"]*\s*[-+*/]?=(?!=)", cell.text):
            machine.node = ast.Name(name, lineno=1)
            changed = machine.made(Opaque("which a cell that cannot be read may set"))
            machine.write(machine.scope, name, machine.named(changed, name))
