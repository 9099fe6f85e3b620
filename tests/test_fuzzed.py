"""Inputs that the fuzzer once broke the product with."""

import json
import shlex
from random import Random

import pytest

from tests.fuzz import a_case, assert_survives
from tests.fuzz_scripts import PYTHON

FLAT_LOG = json.dumps(
    {"max_steps": 1000, "log_history": [{"step": k, "learning_rate": 1e-3} for k in range(9)]}
)


@pytest.mark.parametrize(
    ("line", "files"),
    [
        ("check --sched 'espnet.NoamLR(warmup_steps=7)' --log log.json", {"log.json": FLAT_LOG}),
        ("curve --steps 1000 --sched 'get_inverse_sqrt_schedule(timescale=1e-39)'", {}),
        ("plan c.py --N 99", {"c.py": PYTHON[2].replace("[8, 16][1]", "{}")}),
        ("plan c.py --N 99", {"c.py": PYTHON[2].replace("grad_batches=2", "grad_batches=0")}),
    ],
)
def test_inputs_that_once_failed(write, line, files):
    assert_survives(shlex.split(line), files)


def test_a_short_seeded_round(write):
    random = Random(0)
    assert {assert_survives(*a_case(random)) for _ in range(300)} == {0, 1, 2}
