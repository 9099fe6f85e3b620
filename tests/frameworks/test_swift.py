"""ms-swift. With a batch of 1 on one GPU, an epoch has a batch for each row."""

from tests.frameworks.cases import EARLY, HIDDEN, NOT_READ, OTHER_LR, case, cases

SWIFT = {"tuner_type": "lora", "model": "m", "dataset": "d", "num_train_epochs": 2}
B3 = "per_device_train_batch_size: 3"


@cases(
    case("LoRA", accum=16, total_steps=126, warmup=0, lr=1e-4, note="config of ms-swift"),
    case("cosine", N=960, lrs={40: 7.5e-5}),
    case("full tuning", "tuner_type: full", lr=1e-5),
    case("full tuning in 3.x", "tuner_type: null, train_type: full", lr=1e-5),
    case("accumulation rounds up", B3, "--W 2", accum=3, global_batch=18),
    case("a batch above 16", "per_device_train_batch_size: 32", accum=1),
    case("stated accumulation", "gradient_accumulation_steps: 2", accum=2),
    case("processes", "ENV: {NPROC_PER_NODE: 4}", accum=4, iters_per_epoch=250),
    case("nodes", "ENV: {NPROC_PER_NODE: 4, NNODES: 2}", accum=2, iters_per_epoch=125),
    case("ratio in any version", "warmup_ratio: 0.1", "--trainer hf@5.16", warmup=13),
    case("steps", "warmup_steps: 7, warmup_ratio: 0", warmup=7),
    case("both warmups", "warmup_steps: 7, warmup_ratio: 0.1", error="ms-swift refuses"),
    case("built-in DeepSpeed", "deepspeed: zero2_offload", total_steps=126),
    case("a DeepSpeed file", "deepspeed: zero4", error="zero4"),
)
def test_defaults(expect, keys, options, expected):
    expect(SWIFT, keys, options, expected)


@cases(
    case("sft rounds down", "", "--W 3", iters_per_epoch=333),
    case("dpo rounds down", "rlhf_type: dpo", "--W 3", iters_per_epoch=333),
    case("kto rounds up", "rlhf_type: kto", "--W 3", iters_per_epoch=334),
    case("in sequence, up", "sequence_parallel_size: 2", "--W 6", iters_per_epoch=334, accum=3),
    case("in sequence, kto", "sequence_parallel_size: 2, rlhf_type: kto", "--W 2", error=HIDDEN),
    case("autotp", "deepspeed_autotp_size: 2", "--W 4", iters_per_epoch=500, accum=4),
    case("grpo", "rlhf_type: grpo", "--W 16", N=1001, accum=1, iters_per_epoch=500),
    case("generations only under grpo", "num_generations: 8", iters_per_epoch=1000),
    case("gkd", "rlhf_type: gkd", error=HIDDEN),
    case("ppo", "rlhf_type: ppo", error=NOT_READ),
)
def test_samplers(expect, keys, options, expected):
    expect(SWIFT, keys, options, expected)


SPLIT = "split_dataset_ratio: 0.01"


@cases(
    case("a count", "dataset: d#500", N=None, iters_per_epoch=500),
    case("counts, each split", f"dataset: [a#550, b#50], {SPLIT}", N=None, iters_per_epoch=594),
    case("some counts", "dataset: a#500 b", error=HIDDEN),
    case("the split truncates", SPLIT, N=1099, iters_per_epoch=1089),
    case("the split of two", f"dataset: [a, b], {SPLIT}", error=HIDDEN),
    case("two, unsplit", "dataset: [a, b]", iters_per_epoch=1000),
    case("a validation set", f"{SPLIT}, val_dataset: v", iters_per_epoch=1000),
    case("no evaluation", f"{SPLIT}, eval_strategy: 'no'", iters_per_epoch=1000),
    case("no saving", f"{SPLIT}, save_strategy: no", iters_per_epoch=1000),
    case(
        "evaluation alone", f"{SPLIT}, save_strategy: no, eval_strategy: steps", iters_per_epoch=990
    ),
)
def test_datasets(expect, keys, options, expected):
    expect(SWIFT, keys, options, expected)


@cases(
    case(
        "packing",
        "packing: true, packing_length: 50, max_length: 9",
        "--tokens 80k",
        total_steps=100,
    ),
    case("a stream", "streaming: true", error=HIDDEN),
    case("long rows split", "truncation_strategy: split", error=HIDDEN),
    case("long rows cut", "truncation_strategy: left", total_steps=126),
    case("interleaving", "interleave_prob: [0.5, 0.5]", error=HIDDEN),
    case("a cache", "cached_dataset: [c]", error=HIDDEN),
    case("max_epochs", "max_epochs: 1", note="stops the run there"),
    case("early stopping", "early_stop_interval: 3", note=EARLY),
    case("vit_lr", "vit_lr: 0.001", note=OTHER_LR),
    case("GaLore", "use_galore: true", total_steps=126, curve_error="use_galore"),
)
def test_what_is_not_modelled(expect, keys, options, expected):
    expect(SWIFT, keys, options, expected)
