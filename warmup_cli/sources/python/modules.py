"""Imports. A library is modelled or opaque; a module beside the script is followed when needed."""

import ast
import builtins
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import InputError
from .values import Dict, Known, Opaque, Scope, Site, Value

if TYPE_CHECKING:
    from ..files import Files
    from .machine import Machine

# From an import path to its model, if it has one. A name that was never imported has no dot.
Models = Callable[["Machine", str], Value | None]

_BUILTINS = frozenset(dir(builtins))
_MOST_MODULES = 25
_FOLDERS_ABOVE = 3
# None of these changes the settings that it is handed.
_LIBRARIES = frozenset(
    """torch torchvision torchaudio torchtext torchmetrics torch_geometric transformers trl peft
    datasets accelerate evaluate tokenizers diffusers timm lightning pytorch_lightning deepspeed
    apex bitsandbytes unsloth huggingface_hub sentence_transformers numpy pandas scipy sklearn
    matplotlib seaborn PIL cv2 albumentations tqdm rich wandb mlflow tensorboardX swanlab yaml
    omegaconf loguru einops safetensors monai torchinfo torchsummary easydict fire
    IPython""".split()
)


def is_library(path: str) -> bool:
    root = path.partition(".")[0]
    return root in _LIBRARIES or root in sys.stdlib_module_names


class Modules:
    def __init__(self, files: "Files", models: Models) -> None:
        self.files = files
        self._models = models
        self._names: dict[str, Opaque] = {}
        self._meanings: dict[Opaque, Value] = {}
        self._loaded: dict[Path, Scope | None] = {}
        self._beside: dict[Opaque, Path] = {}  # the folder that a relative import starts from
        self._generators: dict[ast.AST, bool] = {}
        self._environment: Dict | None = None

    def environment(self, machine: "Machine") -> Dict:
        """The variables that the launch, or the script itself, has set."""
        from .command_line import value_of_word

        if self._environment is None:
            self._environment = Dict(born=0)
            for name, word in machine.launch.environment.items():
                self._environment.slots[name] = value_of_word(word, machine.file)
        return self._environment

    def has_imported(self, library: str) -> bool:
        return any(name.path.partition(".")[0] == library for name in self._names.values())

    def is_generator(self, node: ast.FunctionDef) -> bool:
        if node not in self._generators:
            self._generators[node] = _yields(node.body)
        return self._generators[node]

    def imported(
        self, machine: "Machine", node: ast.Import | ast.ImportFrom
    ) -> Iterator[tuple[str, Value]]:
        for alias in node.names:
            if isinstance(node, ast.Import):
                path = alias.name if alias.asname else alias.name.partition(".")[0]
                yield alias.asname or path, self._name(path)
                continue
            folders = Path(machine.unit.file).absolute().parents
            folder = folders[node.level - 1] if 0 < node.level <= len(folders) else None
            path = ".".join(filter(None, [node.module, alias.name if alias.name != "*" else ""]))
            if alias.name == "*":
                machine.scope.module.starred.append(self._name(path, folder))
            else:
                yield alias.asname or alias.name, self._name(path, folder)

    def _name(self, path: str, folder: Path | None = None) -> Opaque:
        key = f"{folder or ''}:{path}"
        if key not in self._names:
            self._names[key] = Opaque(path=f".{path}" if folder else path)
            self._beside |= {self._names[key]: folder} if folder else {}
        return self._names[key]

    def member(self, machine: "Machine", module: Opaque, name: str) -> Value:
        path = f"{module.path.removeprefix('.')}.{name}"[:500]
        return self.resolved(machine, self._name(path, self._beside.get(module)))

    def resolved(self, machine: "Machine", value: Value) -> Value:
        """What an imported name stands for."""
        if not isinstance(value, Opaque) or not value.path:
            return value
        if value not in self._meanings:
            self._meanings[value] = value  # for an import that leads back to itself
            found = None if is_library(value.path) else self._beside_the_script(machine, value)
            self._meanings[value] = found or self._modelled(machine, value.path) or value
        return self._meanings[value]

    def _modelled(self, machine: "Machine", path: str) -> Value | None:
        from .standard import standard

        return standard(machine, path) or self._models(machine, path)

    def unbound(self, machine: "Machine", module: Scope, name: str) -> Value:
        """A name that the module does not set: a builtin, or one that came with a `*`."""
        if name in ("__name__", "__file__"):
            is_main = module.site.file == machine.file
            return Known(module.site.file if name == "__file__" else "__main__" if is_main else "")
        if name in _BUILTINS:
            return self.resolved(machine, self._name(f"builtins.{name}"))
        return self._starred(machine, module, name, set()) or self.resolved(
            machine, self._name(name)
        )

    def _starred(
        self, machine: "Machine", module: Scope, name: str, seen: set[Scope]
    ) -> Value | None:
        seen.add(module)
        for each in reversed(module.starred):
            inner = self.resolved(machine, each)
            if isinstance(inner, Scope) and inner not in seen:
                found = machine.read(inner, name) or self._starred(machine, inner, name, seen)
                if found:
                    return self.resolved(machine, found)
        libraries = [each for each in module.starred if is_library(each.path)]
        is_sure = len(libraries) == len(module.starred) == 1
        return self.member(machine, libraries[0], name) if is_sure and len(seen) == 1 else None

    def within(self, machine: "Machine", module: Scope, name: str) -> Value:
        if found := machine.read(module, name) or self._starred(machine, module, name, set()):
            return self.resolved(machine, found)
        file = Path(module.site.file)
        if file.stem == "__init__" and (inner := self._load(machine, file.parent / name)):
            return inner
        return machine.made(Opaque())

    def _beside_the_script(self, machine: "Machine", name: Opaque) -> Value | None:
        script = Path(machine.file)
        folders = [*script.parents[: _FOLDERS_ABOVE + 1], Path(machine.launch.folder)]
        *package, last = name.path.removeprefix(".").split(".")
        for folder in [self._beside[name]] if name in self._beside else dict.fromkeys(folders):
            outer = self._load(machine, folder.joinpath(*package)) if package else None
            if outer and machine.read(outer, last):
                found = self.within(machine, outer, last)
                if found is not name:
                    return found
            if module := self._load(machine, folder.joinpath(*package, last)):
                return module
            if outer:
                return self.within(machine, outer, last)
        return None

    def _load(self, machine: "Machine", stem: Path) -> Scope | None:
        from .statements import run

        if stem not in self._loaded:
            self._loaded[stem] = None
            candidates = (stem.parent / f"{stem.name}.py", stem / "__init__.py")
            file = next((each for each in candidates if self.files.exists(each)), None)
            if file is None or sum(map(bool, self._loaded.values())) >= _MOST_MODULES:
                return None
            try:
                (cell,) = self.files.cells(file)
            except InputError:
                return None
            scope = self._loaded[stem] = Scope(
                0,
                None,
                Site(os.path.relpath(file) if not Path(machine.file).is_absolute() else str(file)),
            )
            with machine.apart(), machine.inside(scope, scope.site):
                run(machine, cell.statements)
        return self._loaded[stem]


def _yields(statements: list[ast.stmt]) -> bool:
    """Only statements are searched, which is quick, and finds all but the rarest of yields."""
    for node in statements:
        if isinstance(getattr(node, "value", None), ast.Yield | ast.YieldFrom):
            return True
        blocks = (getattr(node, name, []) for name in ("body", "orelse", "finalbody", "handlers"))
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) and any(map(_yields, blocks)):
            return True
    return False
