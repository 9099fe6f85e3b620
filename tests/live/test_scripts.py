"""Generated training scripts are really run, and the LR of each update is compared with `curve`."""

import warnings
from textwrap import indent

import pytest

pytestmark = pytest.mark.live

SCRIPTS = 200
SETUP = """\
import math
import torch
from torch.optim.lr_scheduler import *
from torch.utils.data import DataLoader, TensorDataset

A, EPOCHS, LIMIT = {accum}, {epochs}, {limit}
dataset = TensorDataset(rows)
loader = DataLoader(dataset, batch_size={batch}, drop_last={drop_last})
model = torch.nn.Linear(1, 1)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
scheduler = {scheduler}
batches = steps = epoch = i = 0
"""
SCHEDULERS = (
    "ExponentialLR(optimizer, 0.97)",
    "StepLR(optimizer, step_size=2, gamma=0.9)",
    "CosineAnnealingLR(optimizer, T_max=EPOCHS * len(loader) + 1)",
    "LinearLR(optimizer, 0.1, total_iters=math.ceil(len(loader) / A))",
    "OneCycleLR(optimizer, 0.1, total_steps=EPOCHS * len(loader) + 20)",
    "LambdaLR(optimizer, lambda t: min((t + 1) / LIMIT, 1 / (1 + t / len(loader))))",
)
BY_HAND = "for group in optimizer.param_groups: group['lr'] = 0.1 / (2 + {})"
COUNTS = ("steps", "batches", "epoch", "epoch * len(loader) + i", "epoch + i / len(loader)", "i")
# Each is a few usual forms, and then some odd ones, which may be refused.
EPOCH_LOOPS = (
    ("for epoch in range(EPOCHS):", "for epoch in range(1, EPOCHS + 1):"),
    ("epoch = 0\nwhile epoch < EPOCHS:\n    epoch += 1", "for epoch in range(1, EPOCHS + 3, 2):"),
)
BATCH_LOOPS = (
    ("for i, (x,) in enumerate(loader):",),
    ("for i, (x,) in enumerate(loader, 1):", "for i, (x,) in zip(range(3), loader):"),
)
SKIPS = (
    ("", "if torch.isnan(x).any():\n    continue"),
    ("if len(x) < loader.batch_size:\n    continue", "if i == 0:\n    continue"),
)
UPDATES = (
    (
        "True",
        "(i + 1) % A == 0",
        "i % A == A - 1",
        "i % A == 0",
        "(i + 1) % A == 0 or i + 1 == len(loader)",
        "i % A == 0 or i == len(loader) - 1",
        "batches % A == 0",
    ),
    ("(batches - 1) % A == 0", "i % A == 0 and i > 0", "(epoch * len(loader) + i) % A == 0"),
)
STEP = "scheduler.step()"
TICKS = (
    [{place: STEP} for place in ("update", "before_update", "batch", "epoch", "before_epoch")],
    (
        {"epoch": f"if epoch % A == 0:\n    {STEP}"},
        {"epoch": f"if epoch > 0:\n    {STEP}"},
        {"update": f"if steps < LIMIT:\n    {STEP}"},
        {"update": STEP, "epoch": STEP},
        {"update": STEP, "before_epoch": "scheduler = ExponentialLR(optimizer, 0.9)"},
    ),
)
AT_LIMIT, PAST_LIMIT = "if steps >= LIMIT:\n    break", "if steps > LIMIT:\n    break"
EXITS = (
    (
        {},
        {},
        {"batch": AT_LIMIT, "epoch": AT_LIMIT},
        {"update": PAST_LIMIT, "epoch": PAST_LIMIT},
        {"before_batch": AT_LIMIT},
    ),
    (
        {"batch": AT_LIMIT},
        {"epoch": AT_LIMIT},
        dict.fromkeys(("before_batch", "epoch"), "if steps == LIMIT:\n    break"),
        dict.fromkeys(("update", "before_epoch"), "if steps == LIMIT:\n    break"),
        {"batch": "if i >= LIMIT:\n    break"},
        {"before_batch": "if batches >= LIMIT:\n    break"},
        {"before_batch": "if batches * len(x) >= LIMIT:\n    break"},
    ),
)


def generated(random):
    def pick(forms):
        usual, odd = forms
        return random.choice(odd if random.random() < 0.07 else usual)

    ticks, exits = pick(TICKS), pick(EXITS)

    def at(place):
        return ticks.get(place, ""), exits.get(place, "")

    def block(head, *lines):
        return "\n".join([head, indent("\n".join(filter(None, lines)), "    ")])

    update = block(
        f"if {pick(UPDATES)}:",
        *at("before_update"),
        "optimizer.step()",
        "steps += 1",
        *at("update"),
    )
    batch = (*at("before_batch"), pick(SKIPS), "batches += 1", update, *at("batch"))
    if random.random() < 0.1:
        loop = block("while steps < LIMIT:", "epoch, i = 0, batches", "batches += 1", update)
    else:
        inner = block(pick(BATCH_LOOPS), *batch)
        loop = block(pick(EPOCH_LOOPS), *at("before_epoch"), inner, *at("epoch"))
    scheduler = random.choice(SCHEDULERS)
    if random.random() < 0.25:
        scheduler, loop = None, loop.replace(STEP, BY_HAND.format(random.choice(COUNTS)))
    setup = SETUP.format(
        accum=random.choice((1, 2, 2, 3, 4, 5)),
        epochs=random.randint(1, 5),
        limit=random.randint(2, 20),
        batch=random.randint(1, 6),
        drop_last=random.random() < 0.3,
        scheduler=scheduler,
    )
    return f"{setup}{loop}\n"


def lrs_really_used(script, rows):
    import torch
    from torch.optim.optimizer import register_optimizer_step_pre_hook

    lrs = []
    hook = register_optimizer_step_pre_hook(lambda of, *_: lrs.append(of.param_groups[0]["lr"]))
    try:
        with warnings.catch_warnings(action="ignore"):
            exec(script, {"rows": torch.zeros(rows, 1)})
    except ValueError:  # a OneCycleLR that is stepped past its end
        return None
    finally:
        hook.remove()
    return lrs


def test_curve_is_that_of_the_real_run(random, run, write):
    pytest.importorskip("torch")
    answered, wrong = 0, []
    for _ in range(SCRIPTS):
        script, rows = generated(random), random.randint(30, 70)
        real = lrs_really_used(script, rows)
        options = f"{write('train.py', script)} --N {rows}"
        plan, curve = run(f"plan {options} --json"), run(f"curve {options} --every 1 --get lr")
        if not real:
            continue
        if plan.code != 2 and plan.json["total_steps"] != len(real):
            wrong.append(f"{rows} rows take {len(real)} steps:\n{script}")
        elif curve.code != 2:
            answered += 1
            if [float(lr) for lr in curve.out.split()][: len(real)] != pytest.approx(real):
                wrong.append(f"{rows} rows have other LRs:\n{script}")
    print(f"{answered} of {SCRIPTS} answered, {len(wrong)} wrong")
    assert not wrong, min(wrong, key=len)
    assert answered > SCRIPTS * 0.38
