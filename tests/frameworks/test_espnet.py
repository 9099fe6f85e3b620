"""ESPnet. On 1000 rows, ESPNET has 33 batches an epoch, for the default of 40 epochs."""

from tests.frameworks.cases import EARLY, HIDDEN, NOT_READ, OVERRIDDEN, case, cases
from tests.frameworks.configs import ESPNET


@cases(
    case("the batch is of all GPUs", "", "--W 2", total_steps=1320, global_batch=30, lr=0.001),
    case("and need not divide", "", "--W 4", total_steps=1320, global_batch=30),
    case("nor with accumulation", "accum_grad: 2", "--W 4", total_steps=640, global_batch=60),
    case("default batch", "batch_size: null", total_steps=2000),
    case("less than a batch", "max_epoch: 2000", N=7, total_steps=2000),
    case("folded by default", "batch_type: null", error=("folded", *HIDDEN)),
    case(
        "stated batches",
        "batch_type: numel, num_iters_per_epoch: 805, accum_grad: 8",
        N=None,
        total_steps=4000,
    ),
    case("stated batches beat N", "num_iters_per_epoch: 50", total_steps=2000),
    case("chunks count utterances", "iterator_type: chunk, num_iters_per_epoch: 50", error=HIDDEN),
    case(
        "categories count batches",
        "iterator_type: category, num_iters_per_epoch: 50",
        total_steps=2000,
    ),
    case("several iterators", "multiple_iterator: true", error=HIDDEN),
    case("and an uneven batch", "multiple_iterator: true", "--W 4", error=HIDDEN),
    case("DeepSpeed", "use_deepspeed: true", error=NOT_READ),
    case("Lightning", "lightning_conf: {max_epochs: 3}", error=NOT_READ),
    case("patience 0", "patience: 0", note=EARLY),
    case("no patience", "patience: none", no_note=EARLY),
    case(
        "two optimizers", "optim2: adam, optim2_conf: {lr: 0.5}", lr=0.001, note="second optimizer"
    ),
)
def test_counts(expect, keys, options, expected):
    expect(ESPNET, keys, options, expected)


NO_CONF = "scheduler_conf: null, max_epoch: 40, accum_grad: 1"


@cases(
    case("in any letter case", "scheduler: WarmupLR", lrs={0: 1e-5, 99: 1e-3, 399: 5e-4}),
    case(
        "noam",
        "scheduler: noamlr, scheduler_conf: {warmup_steps: 100, model_size: 4}",
        lrs={99: 5e-5},
    ),
    case(
        "by epochs", "scheduler: steplr, scheduler_conf: {step_size: 2}", lrs={65: 1e-3, 66: 1e-4}
    ),
    case("adadelta by default", "optim: null", lr=1.0),
    case("adamw", "optim: AdamW", lr=0.001),
    case("another optimizer", "optim: rprop", lr=None, curve_error="optim_conf.lr"),
    case("none", f"scheduler: none, {NO_CONF}", warmup=0, lrs={0: 1e-3, 1319: 1e-3}),
    case(
        "arguments without one",
        "scheduler: null",
        finding=(OVERRIDDEN, "scheduler_conf has no effect"),
    ),
    case(
        "plateau", f"scheduler: reducelronplateau, {NO_CONF}", total_steps=1320, curve_error="loss"
    ),
    case("not known", "scheduler: tristagelr", curve_error="not known here"),
    case("misspelt", "scheduler: warmupl", curve_error=("ESPnet refuses", "warmuplr")),
)
def test_schedules(expect, keys, options, expected):
    expect(ESPNET, keys, options, expected)
