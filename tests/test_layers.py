"""Imports point one way, and the lower layers are pure."""

import ast
import re
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import warmup_cli

ROOT = Path(warmup_cli.__file__).parent
LAYERS = [
    "core",
    "wording",
    "sources",
    "settings",
    "schedules",
    "frameworks",
    "scripts",
    "planning",
    "checks",
    "logs",
    "answers",
    "output",
    "api",
    "cli",
]
PURE = {"core", "wording", "settings", "schedules", "frameworks", "checks"}
IMPURE_MODULES = {"os", "sys", "io", "subprocess", "shutil", "tempfile", "socket"}
FILES = [path for path in ROOT.rglob("*.py") if path.parent != ROOT or "__" not in path.name]


def name_of(path):
    return str(path.relative_to(ROOT))


def layer_of(path):
    return path.relative_to(ROOT).parts[0].removesuffix(".py")


def imports_and_calls(path):
    package = ".".join(path.parent.relative_to(ROOT.parent).parts)
    imported, called = set(), set()
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            imported |= {f"{base}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            called.add(node.func.id)
    return imported - {"warmup_cli.__version__"}, called


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_layers(path):
    layer, (imported, called) = layer_of(path), imports_and_calls(path)
    ours = {name.split(".")[1] for name in imported if name.startswith("warmup_cli")}
    others = {name.split(".")[0] for name in imported} - {"warmup_cli"}
    assert ours <= set(LAYERS[: LAYERS.index(layer) + 1])
    assert not called & {"eval", "exec"}
    assert "typer" not in others or layer == "cli"
    if layer in PURE:
        assert others <= sys.stdlib_module_names - IMPURE_MODULES
        assert not called & {"print", "open"}


def test_the_core_is_small_and_names_no_option():
    source = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "core").glob("*.py"))
    assert 0 < source.count("\n") <= 900
    assert not re.search(r"--[A-Za-z]", source)
