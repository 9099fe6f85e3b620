import os
import secrets
from random import Random

import pytest


@pytest.fixture(scope="session")
def seed():
    return os.environ.get("LIVE_SEED") or secrets.token_hex(4)


@pytest.fixture
def random(seed):
    """Fresh each time; a failure prints the seed, which LIVE_SEED repeats."""
    print(f"LIVE_SEED={seed}")
    return Random(seed)
