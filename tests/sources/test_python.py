"""The evaluator, against Python itself: what it claims to know is what running the code gives."""

import sys
from pathlib import Path
from random import Random
from textwrap import indent

import pytest

from warmup_cli.sources import budget
from warmup_cli.sources.files import Files
from warmup_cli.sources.python.containers import frozen
from warmup_cli.sources.python.evaluator import follow
from warmup_cli.sources.python.machine import Launch
from warmup_cli.sources.python.solving import NotKnown, Solver

UNKNOWN = "unknown"


@pytest.fixture
def followed(write):
    """From a script to a function that gives each of its variables."""

    def followed(script):
        path = Path(write("script.py", script))
        machine = follow(Files(), path, Launch(), lambda *_: None, lambda _: True)

        def value_of(name):
            try:
                return Solver().value(frozen(machine, machine.read(machine.scope, name)))
            except NotKnown:
                return UNKNOWN

        return value_of

    return followed


def executed(script, **given):
    exec(script, given)
    return given


PRELUDE = """\
import math
class Box:
    n = 1
    def add(self, more=1):
        self.n += more
        return self.n
def clip(value, low=0, *, high=9):
    if value < low:
        return low
    return min(value, high)
a, b, c = 3, 4, 5
box, items, table = Box(), [1, 2], {"k": 6}
same_box, same_items, same_table = box, items, table
"""
TARGETS = ("a", "b", "c", "same_box.n", "same_items[0]", "same_table['k']", "table['new']")
ATOMS = ("a", "b", "c", "box.n", "items[-1]", "len(items)", "table.get('new', 2)", "0", "7", "-2")
FORMS = (
    *("({} + {})", "({} - {})", "({} * {} % 11)", "({} // (abs({}) + 1))", "max({}, {})"),
    *("math.ceil({} / 3)", "round({} / 2)", "int({} * 0.7)", "({} or {})", "({} and {})"),
    *("({} if {} else {})", "({} < {} <= {})", "(not {})", "({} in ({}, {}))", "box.add({})"),
    *("clip({}, high={})", "clip(**dict(value={}))", "sum([n * {} for n in (1, 2)])"),
    *("len({{{}, {}}})", "(lambda n: n + {})({})", "len(str({}))"),
)
BLOCKS = (
    ("if {}:", "else:"),
    ("if {}:",),
    ("if coin:", "else:"),
    ("for n in (1, 2):",),
    ("for n in range({} % 3):",),
    ("for n in (1, 2):\n    if {}:\n        break", "else:"),
    ("for n in (1, 2):\n    if {}:\n        continue",),
    ("while {}:\n    break", "else:"),
    ("try:", "finally:"),
    ("try:", "except KeyError:"),
)
RESULTS = "n, new, first, count = box.n, table.get('new'), items[0], len(items)\n"


def expression(random, depth=2):
    if depth == 0 or random.random() < 0.3:
        return random.choice(ATOMS)
    return random.choice(FORMS).format(*(expression(random, depth - 1) for _ in range(3)))


def statement(random, depth=2):
    if depth and random.random() < 0.25:
        return "".join(
            f"{head.format(expression(random))}\n{indent(statement(random, depth - 1), '    ')}"
            for head in random.choice(BLOCKS)
        )
    target, value = random.choice(TARGETS), expression(random)
    forms = (f"{target} = {value}", f"a, {target} = b, {value}", f"c += {value}")
    return random.choice((*forms, forms[0], f"same_items.append({value})")) + "\n"


def test_generated_programs(followed):
    random, known = Random(0), []
    for _ in range(150):
        body = "".join(statement(random) for _ in range(4))
        script = PRELUDE + body + RESULTS
        value_of, runs = followed(script), [executed(script, coin=coin) for coin in (0, 1)]
        for name in ("a", "b", "c", "n", "new", "first", "count"):
            known.append((ours := value_of(name)) != UNKNOWN)
            assert ours == UNKNOWN or [ours, ours] == [each[name] for each in runs], (name, body)
    assert sum(known) > 0.8 * len(known)


@pytest.mark.parametrize(
    "script",
    [
        "a = {'n': 1}; b = a; b['n'] = 2; x = a['n']",
        "a = [1]; b = a; b += [2]; x = len(a)",
        "a = {'n': 1}; b = dict(a); b['n'] = 2; x = a['n']",
        "import copy; a = {'n': [1]}; copy.deepcopy(a)['n'].append(2); x = len(a['n'])",
        "import copy; a = {'n': [1]}; copy.copy(a)['n'].append(2); x = len(a['n'])",
        "def f(d): d.update(n=2)\na = {'n': 1}; f(a); x = a['n']",
        "x = 1\ndef f():\n global x\n x = 2\nf()",
        "def f():\n n = 1\n def g():\n  nonlocal n\n  n = 2\n g()\n return n\nx = f()",
        "class A:\n n = 2\n @property\n def m(self): return self.n\nclass B(A): n = 3\nx = B().m",
        "import types; a = types.SimpleNamespace(n=1); vars(a)['n'] = 2; x = a.n",
        "a, *b, c = 1, 2, 3, 4; x = b[-1] * c",
        "match 'b':\n case 'a': x = 1\n case 'b' | 'c': x = 2\n case _: x = 3",
        "x = 1\ndef f():\n global x\n try: return\n finally: x = 2\nf()",
        "x = 1; [x := n for n in (2, 3)]",
        "x = len({1, 1, 2})",
        "x = len({n % 2 for n in (1, 2, 3)})",
        "a = (1,) + (2,); b = a; b += (3,); x = len(a)",
        "a = tuple([1, 2])[:1]; b = a; b += (3,); x = len(a)",
        "a = [1, 2]; del a[0]; x = len(a)",
    ],
)
def test_known(followed, script):
    assert followed(script)("x") == executed(script)["x"]


@pytest.mark.parametrize(
    "script",
    [
        "a = {}\nfor n in range(3): a['n'] = a.get('n', 0) + 1\nx = a['n']",
        "class A: n = 0\na = A()\nfor n in range(3): a.n += 1\nx = a.n",
        "x = 0\ndef f(n):\n global x\n x += 1\n if n: f(n - 1)\nf(3)",
        "a = {'n': 1}\ndef f():\n a['n'] = 2\n yield\nlist(f()); x = a['n']",
        "def f(d):\n d['n'] = 2\n yield\na = {'n': 1}; list(f(a)); x = a['n']",
        "a = [1]; sorted((1, 2), key=lambda n: a.append(n) or n); x = len(a)",
        "import heapq; a = [2]; heapq.heappush(a, 1); x = a[0]",
        "import random; a = [1, 2, 3]; random.Random(1).shuffle(a); x = a[0]",
        "def twice(f): return lambda: 2 * f()\n@twice\ndef f(): return 1\nx = f()",
        "class A:\n def __setattr__(s, k, v): vars(s)[k] = 2 * v\na = A(); a.n = 1; x = a.n",
        "class A:\n @property\n def n(s): return 5\n @n.setter\n def n(s, v): pass\n"
        "a = A(); a.n = 1; x = a.n",
        "class A:\n def __len__(self): return 0\nx = 1 if A() else 2",
        "x = 1\nclass A:\n def __enter__(s):\n  global x\n  x = 2\n def __exit__(s, *_): pass\n"
        "with A(): pass",
        "x = 1\ntry: import not_installed\nexcept ImportError: x = 2",
        "x = 1\ntry:\n x = 2\n int('a')\n x = 1\nexcept ValueError: pass",
        "a = [1]\nfor n in a:\n x = n\n if n < 3: a.append(n + 1)",
        "a = iter([1, 2]); next(a); x = len(list(a))",
        "x = 1\nwhile False: pass\nelse: x = 2",
        "a = [1]; b = a; b *= 3; x = len(a)",
        "x = 1; exec('x = 2')",
    ],
)
def test_right_or_unknown(followed, script):
    assert followed(script)("x") in (executed(script)["x"], UNKNOWN)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("tune(a)", UNKNOWN),
        ("tune([a])", UNKNOWN),
        ("tune(key={'inner': a})", UNKNOWN),
        ("b = a; tune(b)", UNKNOWN),
        ("a[tune()] = 2", UNKNOWN),
        ("a.update(tune())", UNKNOWN),
        ("def f(): a['n'] = 2\ntune(f)", UNKNOWN),
        ("class A:\n def f(self): self.a['n'] = 2\nb = A(); b.a = a; tune(b.f)", UNKNOWN),
        ("if tune(): a['n'] = 2", UNKNOWN),
        ("for each in tune(): a['n'] += 1", UNKNOWN),
        ("try: tune(); a['n'] = 2\nexcept OSError: pass", UNKNOWN),
        ("tune(dict(a))", 1),
        ("tune(a['n'])", 1),
        ("def f(): a['other'] = 2\ntune(f)", 1),
        ("import json; json.dumps(a); print(a)", 1),
        ("if tune(): a['n'] = 2\nelse: a['n'] = 2", 2),
        ("if tune(): a['n'] = 2; raise SystemExit", 1),
        ("try: tune()\nexcept OSError: pass\nfinally: a['n'] = 2", 2),
    ],
)
def test_code_that_is_not_followed(followed, change, expected):
    assert followed(f"from far import tune\na = {{'n': 1}}\n{change}\nx = a['n']")("x") == expected


HOSTILE = {
    "power": "x = 9**9**9",
    "shift": "x = 1 << 10**12",
    "squares": "x = 9\n" + "x = x * x\n" * 60,
    "repeated text": "x = 'a' * 10**12",
    "doubled text": "x = 'ab'\n" + "x = x + x\n" * 60,
    "padded text": "x = f'{1:1000000000000}'",
    "repeated list": "x = len([0] * 10**12)",
    "sum of a range": "x = sum(range(10**15))",
    "largest of a range": "x = max(range(10**15))",
    "search of a range": "x = 0.5 in range(10**15)",
    "endless loop": "x = 1\nwhile True:\n x += 1",
    "long loop": "x = 1\nfor n in range(10**15):\n x += 1",
    "recursion": "def f(n): return f(n) + f(n)\nx = f(1)",
    "long sum": "x = " + "+".join(["1"] * 20_000),
    "brackets": "x = " + "(" * 500 + "1" + ")" * 500,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_limits(run, write, name):
    write("train.py", f"{HOSTILE[name]}\nTrainingArguments(max_steps=x)")
    run("plan train.py").refused("train.py")


def test_calls_that_multiply(run, write, monkeypatch):
    monkeypatch.setattr(budget, "MOST_STEPS", 10_000)
    calls = "".join(f"def f{n}(): " + f"f{n + 1}(); " * 9 + "\n" for n in range(11))
    run("plan", write("train.py", f"{calls}f0()")).refused("train.py", "limit")


def test_newer_syntax(run, write):
    write("train.py", "x = 1\nlazy from future import syntax as of 2040")
    run("plan train.py").refused("train.py:2", f"Python 3.{sys.version_info.minor}", "newer Python")


def test_nothing_is_run_or_imported(run, write, monkeypatch):
    monkeypatch.setenv("STEPS", "7")
    write("beside.py", "open('imported', 'w')\nSTEPS = 20")
    script = """\
import os, subprocess, beside
open('opened', 'w')
os.mkdir('made')
subprocess.run(['touch', 'touched'])
eval("open('evaluated', 'w')")
TrainingArguments(max_steps=int(os.environ.get('STEPS', beside.STEPS)))
"""
    assert run("plan --json", write("train.py", script)).json["total_steps"] == 20
    assert sorted(path.name for path in Path().iterdir()) == ["beside.py", "train.py"]
    assert "beside" not in sys.modules
