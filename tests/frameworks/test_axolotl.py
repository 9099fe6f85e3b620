"""axolotl. T = ceil(N * E / G), so AXOLOTL takes 375 steps on 1000 rows."""

from tests.frameworks.cases import EARLY, HIDDEN, NOT_READ, OTHER_LR, OVERRIDDEN, case, cases
from tests.frameworks.configs import (
    AXOLOTL,
)

NO_ACCUM = "gradient_accumulation_steps: null"
PACKED = "sample_packing: true"


@cases(
    case("all epochs together", N=1001, total_steps=376, note="config of axolotl"),
    case("one epoch by default", "num_epochs: null", total_steps=125),
    case("no LR", "learning_rate: null", lr=None, curve_error="learning_rate"),
    case("batch_size of a pass", f"{NO_ACCUM}, batch_size: 4", total_steps=750),
    case("batch_size of several", f"{NO_ACCUM}, batch_size: 8", error=NOT_READ),
    case("batch_size and accumulation", "batch_size: 8", error="axolotl refuses batch_size"),
    case("packing", PACKED, error=HIDDEN),
    case(
        "packing rounds down",
        f"{PACKED}, eval_sample_packing: false",
        "--iters-per-epoch 101",
        total_steps=150,
    ),
    case(
        "packing drops a step an epoch",
        f"{PACKED}, dataloader_drop_last: true",
        "--iters-per-epoch 101 --E 2.5",
        total_steps=122,
    ),
    case("packing, by tokens", f"{PACKED}, sequence_len: 100", "--tokens 80k", total_steps=100),
    case(
        "batches without a batch size",
        "micro_batch_size: '${b}'",
        "--iters-per-epoch 101",
        total_steps=152,
    ),
    case("packing under rl", f"{PACKED}, rl: dpo", error="axolotl refuses sample_packing"),
    case("estimated packing", "sample_packing_eff_est: 0.9", error=NOT_READ),
    case("grpo", "rl: grpo", error=HIDDEN),
    case("gdpo", "rl: gdpo", total_steps=375),
    case("a trainer of one's own", "trainer_cls: my.Trainer", error=NOT_READ),
    case("a plugin's loop", "plugins: [integrations.hatchery.Plugin]", error=NOT_READ),
    case("another plugin", "plugins: [integrations.liger.Plugin]", total_steps=375),
    case("watchdog", "loss_watchdog_threshold: 5", note=EARLY),
    case("embedding_lr", "embedding_lr: 0.001", note=OTHER_LR),
    case(
        "accumulation behind its count",
        "accelerator_config: {gradient_accumulation_kwargs: {num_steps: 4}}",
        error=NOT_READ,
    ),
)
def test_counts(expect, keys, options, expected):
    expect(AXOLOTL, keys, options, expected)


@cases(
    case(
        "tensor and context",
        "tensor_parallel_size: 2, context_parallel_size: 3",
        "--W 12",
        global_batch=16,
        note="= 2 data-parallel",
    ),
    case("sequence_parallel_degree", "sequence_parallel_degree: 4", "--W 8", total_steps=188),
    case(
        "context comes first",
        "context_parallel_size: 2, sequence_parallel_degree: 4",
        "--W 8",
        global_batch=32,
    ),
    case("size 1", "tensor_parallel_size: 1", "--W 2", global_batch=16, no_note="data-parallel"),
    case("not a multiple", "tensor_parallel_size: 2", "--W 3", error="multiple of 2"),
    case("W not given", "tensor_parallel_size: 2", global_batch=8),
    case("experts", "expert_parallel_size: 2", "--W 4", global_batch=32),
    case(
        "a mesh", "dp_shard_size: 2, dp_replicate_size: 3, tensor_parallel_size: 2", global_batch=48
    ),
    case("a mesh with experts", "dp_shard_size: 2, expert_parallel_size: 2", global_batch=32),
    case("a mesh of two", "dp_replicate_size: 2", global_batch=16),
    case("a mesh of one", "dp_shard_size: 1", note="W = 1 is assumed"),
    case("ray", "use_ray: true, ray_num_workers: 5", total_steps=75),
    case("ray's default", "use_ray: true", total_steps=375),
    case("ray off", "ray_num_workers: 5", total_steps=375),
    case("ddp off", "ddp: false", "--W 5", error=HIDDEN),
    case("ddp off under FSDP", "ddp: false, fsdp: [full_shard]", "--W 5", total_steps=75),
)
def test_gpus(expect, keys, options, expected):
    expect(AXOLOTL, keys, options, expected)


ROW_BY_ROW = AXOLOTL | {"micro_batch_size": 1, "gradient_accumulation_steps": 1, "num_epochs": 1}


@cases(
    case("a slice", "datasets: [{split: 'train[:20%]'}]", total_steps=200),
    case("the first shard is longer", "datasets: [{shards: 3}]", total_steps=334),
    case("the second is not", "datasets: [{shards: 3, shards_idx: 1}]", total_steps=333),
    case("shards of one of two", "datasets: [{shards: 3}, {path: b}]", error=HIDDEN),
    case("one shard of one of two", "datasets: [{shards: 1}, {path: b}]", total_steps=1000),
    case("rl ignores shards", "rl: dpo, datasets: [{shards: 3}]", total_steps=1000),
    case("a shard of all", "dataset_shard_num: 3, dataset_shard_idx: 0", total_steps=334),
    case("which needs its index", "dataset_shard_num: 3", total_steps=1000),
    case("and no rl", "rl: dpo, dataset_shard_num: 3, dataset_shard_idx: 0", total_steps=1000),
    case("a validation share", "val_set_size: 0.2", N=1001, total_steps=800),
    case(
        "in order",
        "datasets: [{split: 'train[:600]', shards: 2}], val_set_size: 50",
        total_steps=250,
    ),
    case("two validation sets", "val_set_size: 0.2, test_datasets: [t]", error="axolotl refuses"),
    case("one validation set", "val_set_size: 0, test_datasets: [t]", total_steps=1000),
    case("completion", "datasets: [{type: completion}]", error=HIDDEN),
    case("deduplication", "dataset_exact_deduplication: true", error=HIDDEN),
    case("pretraining", "pretraining_dataset: p", error=HIDDEN),
)
def test_rows(expect, keys, options, expected):
    expect(ROW_BY_ROW, keys, options, expected)


# The one epoch of its default has 125 steps.
BY_STEPS = "num_epochs: null, warmup_ratio: 0.1, max_steps"


@cases(
    case("3%, truncated", warmup=11, no_note="declares it whole"),
    case("just under the cap", "", "--steps 3333", warmup=99),
    case("the cap", "", "--steps 3400", warmup=100),
    case("no cap on a ratio", "warmup_ratio: 0.03", "--steps 3400", warmup=102),
    case("1 becomes 2", "warmup_steps: 1", warmup=2),
    case("a share of 1 step too", "", "--steps 50", warmup=2),
    case("0 stays", "warmup_steps: 0", warmup=0),
    case("a share in warmup_steps", "warmup_steps: 0.1", warmup=38, note="declares it whole"),
    case("both keys", "warmup_steps: 5, warmup_ratio: 0.1", error="axolotl refuses warmup_steps"),
    case("0 beats a ratio", "warmup_steps: 0, warmup_ratio: 0.1", warmup=0, finding=OVERRIDDEN),
    case("epochs end first", f"{BY_STEPS}: 1000", total_steps=1000, warmup=12),
    case("max_steps ends first", f"{BY_STEPS}: 90", warmup=9),
    case("dpo takes the epochs", f"{BY_STEPS}: 90, rl: dpo", warmup=12),
    case("a stream takes max_steps", f"{BY_STEPS}: 1005, streaming: true", N=None, warmup=100),
    case("pretraining too", f"{BY_STEPS}: 1005, pretraining_dataset: p", N=None, warmup=100),
    case("grpo rounds up", f"{BY_STEPS}: 1005, rl: grpo", N=None, warmup=101),
    case("grpo has no cap", "rl: grpo", "--steps 3401", warmup=103),
    case("needs N", f"{BY_STEPS}: 90", N=None, total_steps=90, warmup=None, curve_error="--N"),
    case("needs batches", f"{BY_STEPS}: 90, {PACKED}", curve_error="--iters-per-epoch"),
)
def test_warmup(expect, keys, options, expected):
    expect(AXOLOTL, keys, options, expected)


FLOOR, ITS_OWN = "cosine_min_lr_ratio: 0.5", "axolotl's own"


@cases(
    case("cosine by default", lrs={5: 1e-5, 40: 1.5e-5}),
    case("floor", FLOOR, lrs={55: 1.5e-5, 100: 1e-5}),
    case(
        "floor off cosine",
        f"{FLOOR}, lr_scheduler: linear",
        lrs={100: 0},
        finding=(OVERRIDDEN, "cosine_min"),
    ),
    case("constant", "lr_scheduler: constant, warmup_steps: null", warmup=0),
    case("one cycle", "lr_scheduler: one_cycle", lrs={0: 8e-7, 9: 2e-5, 99: 8e-11}),
    case(
        "one cycle's kwargs",
        "lr_scheduler: one_cycle, lr_scheduler_kwargs: {pct_start: 0.2}",
        lrs={19: 2e-5},
    ),
    case(
        "rex", f"{FLOOR}, lr_scheduler: rex", total_steps=100, curve_error=("lr_scheduler", ITS_OWN)
    ),
    case("quadratic", "lr_quadratic_warmup: true", curve_error=ITS_OWN),
    case("quadratic off cosine", "lr_quadratic_warmup: true, lr_scheduler: linear", lrs={5: 1e-5}),
    case("quadratic under rl", "lr_quadratic_warmup: true, rl: dpo", lrs={5: 1e-5}),
    case("constant ratio", f"{FLOOR}, cosine_constant_lr_ratio: 0.8", curve_error=ITS_OWN),
    case("constant ratio without a floor", "cosine_constant_lr_ratio: 0.8", lrs={55: 1e-5}),
    case("jagged", "jagged_restart_steps: 20", curve_error=ITS_OWN),
    case("jagged under rl", "jagged_restart_steps: 20, rl: dpo", lrs={55: 1e-5}),
    case(
        "a floor that YAML reads as text",
        {"lr_scheduler": "cosine_with_min_lr", "lr_scheduler_kwargs": {"min_lr": "1e-6"}},
        curve_error="reads as text",
    ),
)
def test_schedules(expect, keys, options, expected):
    expect(
        AXOLOTL | {"num_epochs": None, "max_steps": 100, "warmup_steps": 10},
        keys,
        options,
        expected,
    )
