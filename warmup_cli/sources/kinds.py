"""What kind of file this is: by its suffix or, where that does not tell, by its first lines."""

import re
from enum import Enum
from pathlib import Path


class FileKind(Enum):
    YAML = "YAML file"
    JSON = "JSON file"
    TOML = "TOML file"
    SHELL = "launch script"
    PYTHON = "Python script"
    NOTEBOOK = "notebook"
    SAVED = "run's saved settings"

    @property
    def is_script(self) -> bool:
        return self in (FileKind.SHELL, FileKind.PYTHON, FileKind.NOTEBOOK)


BY_SUFFIX = {
    **dict.fromkeys((".yaml", ".yml"), FileKind.YAML),
    **dict.fromkeys((".json", ".hjson"), FileKind.JSON),
    ".toml": FileKind.TOML,
    **dict.fromkeys((".sh", ".bash", ".slurm", ".sbatch", ".slrm"), FileKind.SHELL),
    ".py": FileKind.PYTHON,
    ".ipynb": FileKind.NOTEBOOK,
}

_COMMENTS = r"\A(?:[ \t]*(?:#.*)?\n)*+[ \t]*"
# The first that is found tells.
_SIGNS = (
    (r"\A#!.*python", FileKind.PYTHON),
    (r"\A#!|^#SBATCH", FileKind.SHELL),
    (r'\A\s*\{\s*"(cells|nbformat)"|\A\s*\{[^\0]*"cell_type"', FileKind.NOTEBOOK),
    (_COMMENTS + r"""(---|\{|[\w."'-]+:(?![^\n]* = )(\s|$))""", FileKind.YAML),
    (r"^[ \t]*(import \w|from [\w.]+ import |def \w+\()|(Arguments|Config)\(", FileKind.PYTHON),
    (r"(^|\s)--[a-z]|^[ \t]*(\w+=\S* +)*[\w./-]+ [^=\n]*\.(py|ya?ml|json)\b", FileKind.SHELL),
    (r"^[ \t]*[\w.-]+[ \t]*=", FileKind.TOML),
)


def kind_by_content(text: str) -> FileKind:
    found = (kind for sign, kind in _SIGNS if re.search(sign, text, re.MULTILINE))
    return next(found, FileKind.YAML)


def kind_by_name(path: Path) -> FileKind | None:
    if path.suffix.lower() in (".bin", ".pt") or ".tfevents" in path.name:
        return FileKind.SAVED
    return BY_SUFFIX.get(path.suffix.lower())
