"""Schedules that people write themselves. Python's own `eval` gives the expected values."""

import bisect
import math
import os

import pytest
from pytest import approx, param

import warmup_cli

COSINE = "(1 + math.cos(math.pi * {})) / 2"


def pasted(body):
    return f"LambdaLR(optimizer, lambda t: {body})"


@pytest.mark.parametrize(
    "body",
    [
        "0.9 ** t",
        "min((t + 1) ** -0.5, (t + 1) * 8 ** -1.5)",
        "t / 5 if t < 5 else max(0.1, 1 - t / 30)",
        "0.1 ** bisect.bisect_right([10, 25], t)",
        "1 if 3 <= t < 9 or t in (20, 21) else 0.5 if not t % 2 else math.exp(-t)",
        "float(t + 1) / float(max(1, 7)) * math.tanh(1 / (t + 1))",
    ],
)
def test_a_pasted_lambda(run, body):
    function = eval(f"lambda t: {body}", {"math": math, "bisect": bisect})
    line = "curve --steps 40 --lr 0.5 --every 1 --json --sched"
    (curve,) = run(line, pasted(body)).json["curves"]
    assert curve["lr"] == [0.5 * function(t) for t in range(40)]
    assert run(line, curve["sched"]).json["curves"] == [curve]


def test_a_pasted_function_with_the_lines_before_it():
    lines = """
RAMP = 4
def factor(step, floor=0.25):
    if step < RAMP:
        return step / RAMP
    return np.interp(step, [RAMP, 14], [1, floor])
scheduler = LambdaLR(optimizer, lr_lambda=[factor, factor])
"""
    schedule = warmup_cli.schedule(lines, lr=2, steps=20)
    assert [schedule(step) for step in (2, 4, 9, 19)] == approx([1, 2, 1.25, 0.5])


@pytest.mark.parametrize(
    ("sched", "mention"),
    [
        (pasted("1 - t / total"), "'total'"),
        (pasted("open('written', 'w').write('x')"), "cannot work out"),
        (pasted("__import__('os').mkdir('written')"), "cannot work out"),
        (pasted("1 / (t - 50)"), "raises at step 50"),
        (pasted("(1 - t / 70) ** 0.9"), "raises at step 71"),
        (pasted("t ** -0.5"), "raises at step 0"),
        (pasted("9 ** 9 ** (t + 9)"), "raises at step 0"),
        (pasted("'a' * 10 ** 9 * t"), "cannot work out"),
        ("LambdaLR(optimizer, [lambda t: 1, lambda t: t])", "one lambda"),
        ("LambdaLR(optimizer, my_function)", "my_function"),
        ("lambda t: 1", "LambdaLR(optimizer"),
        ("def f(t):\n    return f(t)\nLambdaLR(optimizer, f)", "cannot work out"),
    ],
)
def test_what_is_refused(run, write, sched, mention):
    run("curve --steps 100 --sched", sched).refused(mention)
    assert os.listdir() == []


@pytest.mark.parametrize("total", [1000, 10**6, 10**12])
@pytest.mark.parametrize(
    ("body", "warmup", "codes"),
    [
        param("t / W if t < W else " + COSINE.format("(t - W) / (T - W)"), 1, [], id="cosine"),
        param("min(t / W, 1)", 1, [], id="constant"),
        param("min(t / W, (W / max(t, 1)) ** 0.5)", 1, [], id="inverse-sqrt"),
        param("0.1 ** (t // (6 * W))", 0, [], id="stairs"),
        param("1 if t < 9 * W else 0.1", 0, [], id="one-drop"),
        param(COSINE.format("(t % (5 * W)) / (5 * W)"), 0, [], id="restarts"),
        param("min(t / (6 * W), (T - t) / (14 * W))", 6, ["warmup-dominates"], id="long-warmup"),
        param("min(1, t / (30 * W))", 30, ["warmup-exceeds-run"], id="endless-warmup"),
        param(COSINE.format("t / (12 * W)"), 0, ["rebounds"], id="short-cosine"),
        param("max(0, 1 - t / (12 * W))", 0, ["ends-early"], id="short-line"),
        param("1 - t / (12 * W)", 0, ["lr-implausible"], id="below-zero"),
        param("max(0, 1 - t / (8 * T))", 0, ["decay-unfinished"], id="long-line"),
    ],
)
def test_findings_at_any_length(total, body, warmup, codes):
    """W is a twentieth of the run."""
    sched = pasted(body.replace("W", str(total // 20)).replace("T", str(total)))
    plan = warmup_cli.plan(sched, steps=total, lr=0.1)
    assert [finding.code for finding in plan.findings] == codes
    assert plan.warmup == approx(warmup * total // 20, rel=1e-6)
    assert all("no change" not in finding.fix for finding in plan.findings)


def test_a_verdict_says_when_it_rests_on_samples():
    def notes(steps):
        return " ".join(warmup_cli.check(pasted("1 / (1 + t)"), steps=steps).notes)

    assert "samples" in notes(2001) and "samples" not in notes(2000)


def test_decay_start(run):
    sched = pasted("min(t / 100, 1, (50000 - t) / 7000)")
    assert run("plan --steps 50k --get decay_start --sched", sched).out == "43000\n"


LOOP = """
import math, torch
from functools import partial
loader = torch.utils.data.DataLoader(data, batch_size=10)
optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
{before}
for epoch in range(1, 4):
    {each_epoch}
    for i, batch in enumerate(loader):
        {each_batch}
        optimizer.step()
        {after_update}
{after}
"""
SETS = "for group in optimizer.param_groups: group['lr'] = "
LAMBDA = "scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, {})"
STEPPED = {"after_update": "scheduler.step()"}


@pytest.fixture
def curve(run, write):
    """Three epochs of four steps."""

    def curve(**parts):
        empty = dict.fromkeys(("before", "each_epoch", "each_batch", "after_update", "after"), "")
        write("t.py", LOOP.format(**(empty | parts)))
        return run("curve t.py --N 40 --every 1 --json")

    return curve


@pytest.mark.parametrize(
    ("parts", "lr_at"),
    [
        param({"each_epoch": f"{SETS}1 / epoch"}, lambda t: 1 / (t // 4 + 1), id="by-epoch"),
        param(
            {"each_batch": f"{SETS}1 / ((epoch - 1) * len(loader) + i + 1)"},
            lambda t: 1 / (t + 1),
            id="by-step",
        ),
        param(
            {"each_batch": f"{SETS}1 / (epoch + i / len(loader))"},
            lambda t: 1 / (1 + t / 4),
            id="by-fraction",
        ),
        param(
            {"before": "n = 0", "after_update": "n += 1; optimizer.param_groups[0]['lr'] = 1 / n"},
            lambda t: 1 / t if t else 0.5,
            id="after-the-update",
        ),
        param(
            {"before": LAMBDA.format("lambda t: 1 - t / (3 * len(loader))"), **STEPPED},
            lambda t: 0.5 * (1 - t / 12),
            id="lambda",
        ),
        param(
            {"before": "def f(t, n): return 1 / (t + n)\n" + LAMBDA.format("partial(f, n=2)")}
            | STEPPED,
            lambda t: 0.5 / (t + 2),
            id="partial",
        ),
    ],
)
def test_a_scripts_own_function(curve, parts, lr_at):
    assert curve(**parts).json["curves"][0]["lr"] == approx(list(map(lr_at, range(12))))


@pytest.mark.parametrize(
    "parts",
    [
        param({"before": "n = 9\n" + LAMBDA.format("lambda t: 1 / n") + "\nn = 3"}, id="rebound"),
        param(
            {"before": "n = 9\n" + LAMBDA.format("lambda t: 1 / n"), "each_epoch": "n += 1"},
            id="changed-in-the-loop",
        ),
        param(
            {
                "before": "n = 0\ndef f(t):\n global n\n n += 1\n return 1 / n\n"
                + LAMBDA.format("f")
            },
            id="keeps-count",
        ),
        param({"before": LAMBDA.format("lambda t: random.random()")}, id="random"),
        param({"before": LAMBDA.format("[lambda t: 1, lambda t: t]")}, id="groups"),
    ],
)
def test_a_function_that_may_give_something_else_is_unknown(curve, parts):
    curve(**parts, **STEPPED).refused("t.py:", "--sched")


@pytest.mark.parametrize(
    "parts",
    [
        param({"each_epoch": f"{SETS}group['lr'] * 0.1"}, id="from-the-last"),
        param({"each_batch": f"{SETS}1 / (i + 1)"}, id="anew-each-epoch"),
        param({"each_batch": f"{SETS}epoch / (i + 1)"}, id="two-counts"),
        param({"each_batch": "if epoch < 2: optimizer.param_groups[0]['lr'] = i"}, id="at-first"),
        param({"each_epoch": "optimizer.param_groups[1]['lr'] = 1 / epoch"}, id="second-group"),
        param({"each_epoch": f"{SETS}loss.item()"}, id="from-the-loss"),
    ],
)
def test_other_ways_to_set_the_lr_are_unknown(curve, parts):
    curve(**parts).refused("t.py:", "--sched")


def test_a_chain_that_has_no_formula_is_refused(run):
    chain = "ChainedScheduler([ExponentialLR(o, 0.9), CosineAnnealingLR(o, 50)])"
    run("curve --steps 100 --sched", chain).refused("must stop changing")
