"""Imports point one way, and the lower layers are pure."""

import ast
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import warmup_cli

ROOT = Path(warmup_cli.__file__).parent
LAYERS = ["core", "schedules", "engine", "configs", "output", "cli"]
PURE = LAYERS[:3]
IMPURE_MODULES = {"os", "sys", "io", "pathlib", "subprocess", "shutil", "tempfile", "socket"}
FILES = [path for path in ROOT.rglob("*.py") if path.name != "__main__.py"]


def layer_of(module):
    """The modules at the top of the package, and logs/, are the engine."""
    part = [*module.split("."), ""][1]
    return part if part in LAYERS else "engine"


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_layers(path):
    package = ".".join(path.parent.relative_to(ROOT.parent).parts)
    layer, imported, called = layer_of(package), set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            imported |= {f"{base}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called.add(node.func.id)

    ours = {layer_of(name) for name in imported if name.startswith("warmup_cli")}
    others = {name.split(".")[0] for name in imported} - {"warmup_cli"}
    assert ours <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert not called & {"eval", "exec"}
    assert "typer" not in others or layer == "cli"
    if layer in PURE:
        assert others <= sys.stdlib_module_names - IMPURE_MODULES
        assert not called & {"print", "open"}
