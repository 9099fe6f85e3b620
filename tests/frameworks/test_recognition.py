"""Which framework a file is for, and what becomes of keys that none reads."""

import pytest

from tests.frameworks.cases import HIDDEN, OVERRIDDEN, case, cases

READ = {
    "transformers": "max_steps: 9, learning_rate: 0.01",
    "TRL": "model_name_or_path: m, use_peft: true, num_train_epochs: 1",
    "LLaMA-Factory": "cutoff_len: 9, per_device_train_batch_size: 1, dataset_name: d",
    "ms-swift": "rlhf_type: dpo, finetuning_type: lora, per_device_train_batch_size: 1",
    "axolotl": "base_model: m, datasets: [d], micro_batch_size: 1",
    "DeepSpeed": "train_batch_size: 8",
    "timm": "sched: cosine, epochs: 90, batch_size: 8",
    "WeNet": "dataset_conf: {batch_conf: {batch_size: 1}}, scheduler: warmuplr",
    "ESPnet": "keep_nbest_models: 3",
}
REFUSED = {
    "LLaMA-Factory v1": "model: m, train_dataset: d, cutoff_len: 9",
    "LLaMA-Factory's Megatron backend": "finetuning_type: full, tensor_model_parallel_size: 1",
    "GPT-NeoX": "train_micro_batch_size_per_gpu: 4, train-iters: 9",
    "Megatron or Megatron-SWIFT": "model: m, micro_batch_size: 1, global_batch_size: 8",
    "FunASR": "optim_conf: {lr: 0.1}, train_conf: {max_epoch: 9}",
    "DeiT or a fork of it": "sched: cosine, epochs: 9, repeated_aug: true",
    "open-instruct": "per_device_train_batch_size: 1, dataset_mixer_list: [d]",
    "a script without the Trainer": "per_device_train_batch_size: 1, with_tracking: true",
    "verl": "data: {micro_batch_size_per_gpu: 4}",
    "Musubi Tuner": "dit: m, network_module: networks.lora",
    "a front end or fork of kohya's sd-scripts": "network_dim: 8, train_batch_size: 1",
    "an unknown script in the style of diffusers": "instance_prompt: p, train_batch_size: 1",
    "Ultralytics": "lr0: 0.01, lrf: 0.1",
    "mmengine": "optim_wrapper: {type: w}",
    "torchtune": "optimizer: {_component_: o}",
    "torchtitan": "model: {flavor: f}",
    "fairseq": "optimization: {max_update: 9}",
    "NeMo": "exp_manager: {name: n}",
    "nanotron": "data_stages: [s]",
    "LitGPT": "train: {lr_warmup_steps: 9, global_batch_size: 8}",
    "SpeechBrain": "epoch_counter: c, number_of_epochs: 9",
    "LLM Foundry": "global_train_batch_size: 8, max_duration: 1ep",
    "Accelerate's launcher": "distributed_type: FSDP, num_processes: 2",
}
NONE = "of no framework that is read here"


@pytest.mark.parametrize("name", READ)
def test_a_note_names_the_framework(run, write, name):
    result = run(f"plan {write('c.yaml', f'{{{READ[name]}}}')} --N 1000 --steps 900")
    assert f"is read as a config of {name}" in result.err


@pytest.mark.parametrize("name", REFUSED)
def test_a_lookalike_is_refused_by_name(run, write, name):
    run(f"plan {write('c.yaml', f'{{{REFUSED[name]}}}')} --N 1000").refused(f"is for {name} (")


@cases(
    case("transformers", "num_train_epochs: 3, batch_size: 32", error=(NONE, "--B 32 --E 3")),
    case("axolotl", "base_model: m, micro_batch_size: 4, data_path: d", error=NONE),
    case("DeepSpeed", "train_batch_size: 8, model: m", error=NONE),
    case("timm", "sched: cosine, epochs: 9, learning_rate: 0.1", error=NONE),
    case("ESPnet", "scheduler_conf: {a: 1}, train_conf: {b: 1}", error=NONE),
    case("half of a sign", "lr0: 0.01", error=(NONE, "Configs are read for axolotl")),
    case("a log", "log_history: []", error="give it with --log"),
    case("no training", "finetuning_type: lora", error="sets up no training run"),
)
def test_shared_keys_prove_nothing_beside_foreign_ones(expect, keys, options, expected):
    expect({}, keys, options, expected)


def meaning(options):
    return f"it seems to mean {options}. If so"


@cases(
    case(
        "in order", "lr: 0.003, epochs: 7, batch_size: 24", error=meaning("--B 24 --E 7 --lr 0.003")
    ),
    case("sections", "solver: {Max-Iter: 90, accum_iter: 2}", error=meaning("--A 2 --steps 90")),
    case("not of evaluation", "train: {bs: 8}, eval: {bs: 64}", error=meaning("--B 8")),
    case("keys that disagree", "bs: 8, batch_size: 4, epochs: 2", error=meaning("--E 2")),
    case("keys that agree", "bs: 8, batch_size: 8", error=meaning("--B 8")),
    case("warmup in epochs", "warmup_epochs: 5", error=meaning("--warmup 5ep")),
    case("warmup in steps", "per_epoch: {warmup_iters: 5}", error=meaning("--warmup 5")),
    case(
        "a schedule",
        "lr_policy: linear, eta_min: 0.01",
        error=meaning("--min-lr 0.01 --sched linear"),
    ),
    case(
        "values that fit no option",
        "epochs: 2, lr: true, bs: -1, scheduler: mine",
        error=meaning("--E 2"),
    ),
    case("of a framework refused by name", "lr0: 0.1, lrf: 0.1, epochs: 2", error=meaning("--E 2")),
)
def test_the_suggested_command(expect, keys, options, expected):
    expect({}, keys, options, expected)


@cases(
    case("LR", "lr: 0.1", lr=None, total_steps=750, curve_error=("does not read lr", "--lr")),
    case("LR, with its option", "lr: 0.1", "--lr 0.01", lr=0.01),
    case("LR, with the real key", "lr: 0.1, learning_rate: 0.01", lr=0.01),
    case("epochs", "epochs: 5", error=("c.yaml:1", "does not read epochs, but num_train_epochs")),
    case("epochs, beside max_steps", "epochs: 5, max_steps: 90", total_steps=90),
    case("steps", "max_train_steps: 90", error="does not read max_train_steps"),
    case("steps that are unset", "max_train_steps: -1", total_steps=750),
    case("a floor of 0", "min_lr: 0", lrs={750: 0}),
    case("a floor", "min_lr: 0.00001", curve_error="does not read min_lr"),
    case("global batch", "global_batch_size: 64", error="does not read global_batch_size"),
    case("a near miss", "warmup_ration: 0.1", warmup=None, curve_error="warmup_ration"),
    case("two letters too many", "gradient_accumulation_steps_2: 4", accum=1),
    case("a far miss", "warmup_reason: 0.1", warmup=0),
    case("in a section of training", "optimizer: {lr: 0.1}", lr=None),
    case("in another section", "probe: {lr: 0.1}, eval_args: {lr: 0.1}", lr=5e-5),
    case("a misspelt key", "streamin: true", note="is it meant to be streaming?"),
    case("a key for evaluation", "per_device_eval_batch_size: 4", no_note="is not read"),
    case("a reference", "peak: 0.01, learning_rate: '${peak}'", lr=0.01),
    case("an unknown LR", "learning_rate: '${env.LR}'", lr=None, curve_error=("c.yaml:1", "--lr")),
    case("an unknown warmup", "warmup_ratio: '${w}'", warmup=None, total_steps=750),
    case("an unknown caveat", "packing: '${p}'", error=HIDDEN),
    case("an unknown A", "gradient_accumulation_steps: '${a}'", error="--A"),
    case("an unknown B", "per_device_train_batch_size: '${b}'", error="--B"),
    case(
        "an unknown B, by steps",
        "per_device_train_batch_size: '${b}', max_steps: 90",
        total_steps=90,
    ),
)
def test_a_default_never_stands_in_beside_another_spelling(expect, keys, options, expected):
    expect({"per_device_train_batch_size": 4}, keys, options, expected)


@pytest.mark.parametrize(("first", "codes"), [(2, []), (5, [OVERRIDDEN])], ids=["agree", "differ"])
def test_the_last_of_a_repeated_key_counts(run, write, first, codes):
    config = write("c.yaml", f"num_train_epochs: {first}\nnum_train_epochs: 2")
    result = run(f"plan {config} --N 800 --json")
    assert (result.json["total_steps"], result.codes) == (200, codes)
