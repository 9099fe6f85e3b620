import os
import secrets
from random import Random

import pytest


@pytest.fixture
def random():
    """Fresh each time; a failure prints the seed, which LIVE_SEED repeats."""
    seed = os.environ.get("LIVE_SEED") or secrets.token_hex(4)
    print(f"LIVE_SEED={seed}")
    return Random(seed)
