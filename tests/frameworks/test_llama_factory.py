"""LLaMA-Factory. On 1000 rows, FACTORY has 250 batches an epoch and 375 steps."""

from tests.frameworks.cases import EARLY, HIDDEN, NOT_READ, OTHER_LR, case, cases
from tests.frameworks.configs import FACTORY


@cases(
    case("plain", total_steps=375, warmup=38, note="config of LLaMA-Factory", no_note="5.15"),
    case("cap, then split", "max_samples: 801, val_size: 0.1", N=5000, iters_per_epoch=180),
    case(
        "cap of two",
        "max_samples: 9, dataset: 'a,b', val_size: 200",
        iters_per_epoch=200,
        note="caps each",
    ),
    case("cap of a list", "max_samples: 9, dataset: [a, b]", iters_per_epoch=250),
    case("one name twice", "max_samples: 400, dataset: 'a, a'", iters_per_epoch=100),
    case("val_size 1 is a row", "val_size: 1", N=1001, iters_per_epoch=250),
    case("nothing left", "val_size: 1000", error="leaves none"),
    case("pt packs", "stage: pt", error=("stage: pt", *HIDDEN)),
    case("pt unpacked", "stage: pt, packing: false", total_steps=375),
    case("sft packed", "packing: true, cutoff_len: 100", "--tokens 80k", total_steps=100),
    case("neat packing", "neat_packing: true, packing: false", error=HIDDEN),
    case("dpo ignores packing", "stage: dpo, packing: true", total_steps=375),
    case("uneven mix", "dataset: 'a,b', mix_strategy: interleave_over", error=HIDDEN),
    case("even mix", "dataset: 'a,b', mix_strategy: concat", total_steps=375),
    case("mix of one", "mix_strategy: interleave_under", total_steps=375),
    case("a stream", "streaming: true", error=HIDDEN),
    case("tokenized", "tokenized_path: t", note="replaces the dataset"),
)
def test_dataset(expect, keys, options, expected):
    expect(FACTORY, keys, options, expected)


@cases(
    case("do_train off", "do_train: false", error="does not set do_train"),
    case("prediction", "do_predict: true", error="does not set do_train"),
    case("training and prediction", "do_train: true, do_predict: true", total_steps=375),
    case("ppo", "stage: ppo", error=NOT_READ),
    case("mca", "use_mca: true", error=NOT_READ),
    case("bridge", "use_megatron_bridge: true", error=NOT_READ),
    case("hyper-parallel", "use_hyper_parallel: true", error=HIDDEN),
    case("two validation sets", "val_size: 0.1, eval_dataset: e", error="refuses val_size"),
    case("one validation set", "val_size: 0, eval_dataset: e", total_steps=375),
    case("a capped stream", "streaming: true, max_samples: 9", error="refuses max_samples"),
    case("LoRA+", "loraplus_lr_ratio: 16", note=OTHER_LR),
    case("early stopping", "early_stopping_steps: 3", note=EARLY),
)
def test_training(expect, keys, options, expected):
    expect(FACTORY, keys, options, expected)


@cases(
    case("defaults", "", "--steps 100", lrs={40: 2e-5, 70: 1e-5, 100: 0}),
    case(
        "the decay does not move the hold",
        "lr_scheduler_kwargs: {num_decay_steps: 20}",
        "--steps 100",
        lrs={40: 2e-5, 50: 1e-5},
    ),
)
def test_wsd_holds_for_a_third_of_what_follows_the_warmup(expect, keys, options, expected):
    expect(FACTORY | {"lr_scheduler_type": "warmup_stable_decay"}, keys, options, expected)
