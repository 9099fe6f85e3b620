"""Logs of every form, and saved arguments, for the fuzzer: sound ones with some bytes changed."""

import re

from tests.logs.saved import ARGUMENTS, events, pickled_arguments, zipped
from tests.logs.test_forms import FORMS, of_the_trainer

_NUMBERS = [b"0", b"-1", b"1e999", b"NaN", b"9" * 30, b"1e-320", b"0.5", b"null", b"[]", b"1e17"]


def _damaged(data, random):
    for _ in range(random.choice([0, 1, 1, 3])):
        if random.random() < 0.5 and (numbers := list(re.finditer(rb"\d[\d.e-]*", data))):
            start, end = random.choice(numbers[:9] + numbers[-9:]).span()
            data = data[:start] + random.choice(_NUMBERS) + data[end:]
        else:
            at = random.randrange(len(data))
            data = data[:at] + random.randbytes(1) + data[at + random.choice([1, 1, 1, 0, 50]) :]
    return data


def another_log(random):
    form = random.choice([*FORMS.values(), events(of_the_trainer(), ARGUMENTS)])
    return _damaged(form if isinstance(form, bytes) else form.encode(), random)


def saved_arguments(random):
    pickled = pickled_arguments(protocol=random.choice([2, 4]))
    if random.random() < 0.8:
        return zipped(_damaged(pickled, random))
    return _damaged(zipped(pickled), random)
