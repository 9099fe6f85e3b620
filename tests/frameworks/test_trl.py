"""TRL, and the splits that its datasets share with axolotl's."""

from tests.frameworks.cases import HIDDEN, NOT_READ, case, cases
from tests.frameworks.configs import HF

TRL = HF | {"dataset_name": "d"}


@cases(
    case("plain", total_steps=375, lr=2e-5, note="config of TRL"),
    case(
        "no LR", "learning_rate: null", total_steps=375, lr=None, curve_error="differs by trainer"
    ),
    case("processes", "num_processes: 5", total_steps=75),
    case("PPO", "total_episodes: 100", error=("PPO", NOT_READ)),
    case("experimental", "max_staleness: 4", error=NOT_READ),
    case("packing", "packing: true, max_length: 50", "--tokens 80k", total_steps=200),
    case("a stream", "dataset_streaming: true", error=HIDDEN),
    case("distillation", "teacher_model_name_or_path: t", error=HIDDEN),
    case("KTO", "desirable_weight: 1.0", note="counts a paired row as two"),
    case("perhaps GRPO", "max_completion_length: 64", error=HIDDEN),
    case("ORPO", "max_completion_length: 64, beta: 0.1", total_steps=375),
    case(
        "a floor that YAML reads as text",
        "lr_scheduler_type: cosine_with_min_lr, lr_scheduler_kwargs: {min_lr: '1e-6'}",
        curve_error="reads as text",
    ),
)
def test_trainers(expect, keys, options, expected):
    expect(TRL, keys, options, expected)


@cases(
    # A generation batch has C completions: I = N // (C / G) * C / (B * W) * iterations.
    case("4", "num_generations: 4", N=1001, iters_per_epoch=1000, total_steps=1500),
    case("two iterations", "num_generations: 4, num_iterations: 2", N=1001, iters_per_epoch=2000),
    case("three GPUs", "num_generations: 4", "--W 3", iters_per_epoch=332),
    case("GRPO's default", "loss_type: dapo, learning_rate: null", iters_per_epoch=2000, lr=1e-6),
    case("GRPO by a key", "scale_rewards: group", iters_per_epoch=2000),
    case("RLOO's default", "normalize_advantages: true", N=1003, iters_per_epoch=500),
    case("either's default", "reward_funcs: [r]", error=("8 under GRPO and 2 under RLOO", *HIDDEN)),
    case("DPO's loss", "loss_type: sigmoid", iters_per_epoch=250),
    case(
        "steps_per_generation", "num_generations: 4, steps_per_generation: 6", iters_per_epoch=996
    ),
    case(
        "generation_batch_size",
        "num_generations: 4, generation_batch_size: 28",
        iters_per_epoch=994,
    ),
    case("not whole passes", "num_generations: 2, generation_batch_size: 10", error="B x W (4)"),
    case("not whole prompts", "num_generations: 16", error=("num_generations (16)", "--W")),
    case("one generation batch", "num_generations: 2", "--E 99", N=4, iters_per_epoch=2),
    case("less than one", "num_generations: 2", N=3, error="fill no generation batch"),
    case("batches are final", "num_generations: 4", "--iters-per-epoch 100", total_steps=150),
)
def test_generations(expect, keys, options, expected):
    expect(TRL, keys, options, expected)


ROW_BY_ROW = TRL | {"per_device_train_batch_size": 1, "num_train_epochs": 100}


def splits(*names, **more):
    return {"datasets": [{"path": "d", "split": name, **more} for name in names]}


@cases(
    case("no slice", splits("train", "test"), iters_per_epoch=1000),
    case("first rows", splits("train[:300]"), iters_per_epoch=300),
    case("more than there are", splits("train[:2_000]"), iters_per_epoch=1000),
    case("from a row", splits("train[100:]"), iters_per_epoch=900),
    case("from row 0", splits("train[0:1]"), iters_per_epoch=1),
    case("all but the last", splits("train[:-100]"), iters_per_epoch=900),
    case("from before the start", splits("train[-2000:]"), iters_per_epoch=1000),
    case("half rounds down to even", splits("train[:10%]"), N=1005, iters_per_epoch=100),
    case("half rounds up to even", splits("train[:10%]"), N=1015, iters_per_epoch=102),
    case("last percents", splits("train[-10%:]"), N=1015, iters_per_epoch=102),
    case("one sign is on both", splits("train[10:30%]"), iters_per_epoch=200),
    case("100%", splits("train[:100%]"), iters_per_epoch=1000),
    case("101%", splits("train[:101%]"), error="within 100%"),
    case("empty", splits("train[9:5]"), error="leaves none"),
    case("parts of one split", splits("train[:10%] + train[:50]"), iters_per_epoch=150),
    case("parts of two splits", splits("train[:10%]+test"), error=HIDDEN),
    case("one of two datasets", splits("train[:10%]", "train"), error=HIDDEN),
    case("another rounding", splits("train[:10%](pct1_dropremainder)"), error=HIDDEN),
    case("fractions", splits("train", "train", fraction=0.5), error=HIDDEN),
    case("one fraction", splits("train", fraction=0.5), iters_per_epoch=1000),
    case("test share", splits("train") | {"test_split_size": 0.1}, N=1001, iters_per_epoch=900),
    case(
        "test rows, after the slice",
        splits("train[:50%]") | {"test_split_size": 1},
        iters_per_epoch=499,
    ),
    case("test rows need datasets", "test_split_size: 100", iters_per_epoch=1000),
    case(
        "a mixture",
        "dataset_mixture: {test_split_size: 9}",
        iters_per_epoch=1000,
        note="--N is taken as",
    ),
    case("a cap", "max_train_samples: 70", iters_per_epoch=70),
)
def test_rows(expect, keys, options, expected):
    expect(ROW_BY_ROW, keys, options, expected)
