"""Records the offline fixtures from whichever frameworks are installed.

python -m tests.real.record [schedules|trainers] [NAME ...]
"""

import json
import sys
from pathlib import Path
from random import Random

from . import schedulers, sources, trainers
from .calls import CALLS

FIXTURES = Path(__file__).parent.parent / "fixtures"
CASES_PER_LIBRARY = 24


def _thinned(case, random):
    """The first and last steps, the sharpest bends, and a few at random."""
    lrs = case["lr"]
    inner = range(1, len(lrs) - 1)
    bends = sorted(inner, key=lambda t: -abs(lrs[t - 1] - 2 * lrs[t] + lrs[t + 1]))[:4]
    some = random.sample(inner, min(4, len(inner)))
    steps = sorted({0, 1, len(lrs) - 1, *bends, *(t + 1 for t in bends), *some} & {*case["steps"]})
    return case | {"steps": steps, "lr": [lrs[step] for step in steps]}


def _save(path, version, cases):
    path.parent.mkdir(exist_ok=True)
    lines = [json.dumps({"recorded_from": version}), *map(json.dumps, cases)]
    path.write_text("\n".join(lines) + "\n")
    print(f"{path.name}: {len(cases)} cases from {version}")


def record_schedules(library):
    try:
        sources.module(library)
    except sources.Unavailable as reason:
        return print(f"{library}: skipped, {reason}")
    random, cases, rounds = Random(library), [], 0
    while len(cases) < CASES_PER_LIBRARY or rounds < 4:
        cases += [_thinned(case, random) for case in schedulers.cases(library, random)]
        rounds += 1
    _save(FIXTURES / "schedules" / f"{library}.jsonl", sources.version(library), cases)


def record_trainer(trainer):
    if not trainers.is_installed(trainer):
        return print(f"{trainer}: skipped, not installed")
    random = Random(trainer)
    cases = [case for world in (1, 2) for case in trainers.cases(trainer, world, random, 12)]
    _save(FIXTURES / "trainers" / f"{trainer}.jsonl", trainers.version(trainer), cases)


if __name__ == "__main__":
    kinds = {
        "schedules": (record_schedules, CALLS),
        "trainers": (record_trainer, trainers.PACKAGES),
    }
    for kind in sys.argv[1:2] or kinds:
        record, names = kinds[kind]
        for name in sys.argv[2:] or names:
            record(name)
