import pytest
from hypothesis import HealthCheck, settings

from tests.command import run_in_process

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val):
    """Names a case by its values, where pytest would number lists and mappings."""
    if isinstance(val, dict):
        return ",".join(f"{key}={value}" for key, value in list(val.items())[-2:])[:60]
    return str(val)[:60] if isinstance(val, list | tuple) else None


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture
def run():
    return run_in_process


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file into a fresh working directory."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write
