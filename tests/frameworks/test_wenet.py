"""WeNet. On 1000 rows, WENET has 100 batches and 33 steps an epoch."""

from tests.frameworks.cases import HIDDEN, NOT_READ, case, cases
from tests.frameworks.configs import WENET

DYNAMIC = "dataset_conf: {batch_conf: {batch_type: dynamic, batch_size: 26}}"
CYCLE = "dataset_conf: {batch_conf: {batch_size: 10}, cycle: 2}"


@cases(
    case(
        "leftover batches",
        total_steps=1650,
        warmup=100,
        lr=0.002,
        note="config of WeNet",
        no_note="cycle",
    ),
    case("defaults", "max_epoch: null, optim_conf: null", total_steps=3300, lr=0.001),
    case("cycle", CYCLE, iters_per_epoch=200, total_steps=3300),
    case("one long epoch", "save_interval: 100", total_steps=1666),
    case("which replaces cycle", f"save_interval: 100, {CYCLE}", "--W 2", total_steps=833),
    case("dynamic", DYNAMIC, error=("batch_type: dynamic", *HIDDEN)),
    case(
        "dynamic, by batches", DYNAMIC, "--iters-per-epoch 90", total_steps=1500, global_batch=None
    ),
    case("dynamic, by steps", DYNAMIC, "--steps 5000", N=None, total_steps=5000),
    case("half an epoch", "", "--E 1.5", error="whole epochs"),
    case("DeepSpeed", "train_engine: deepspeed", error=NOT_READ),
    case("DDP", "train_engine: torch_ddp", total_steps=1650),
)
def test_counts(expect, keys, options, expected):
    expect(WENET, keys, options, expected)


HOLD = "scheduler: NoamHoldAnnealing"
BY_RATIO = f"{HOLD}, scheduler_conf: {{max_steps: 2000, warmup_ratio: 0.05}}"


@cases(
    case("the first LR twice", lrs={0: 2e-5, 1: 2e-5, 100: 0.002, 400: 0.001}),
    case("an LR that is text", "optim_conf: {lr: 1e-3}", error="reads as text"),
    case("letter case", "scheduler: WarmupLR", curve_error=("warmuplr", "letter case")),
    case("hold without max_steps", HOLD, curve_error="needs scheduler_conf.max_steps"),
    case("a ratio of max_steps", BY_RATIO, warmup=100),
    case("--warmup replaces it", BY_RATIO, "--warmup 70", warmup=70),
)
def test_schedules(expect, keys, options, expected):
    expect(WENET, keys, options, expected)
