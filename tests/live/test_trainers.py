import warnings

import pytest
import yaml

import warmup_cli
from tests.parity import assert_same_counts
from tests.real import keras_calls, trainers  # noqa: F401  (it picks Keras's backend)

pytestmark = pytest.mark.live


@pytest.mark.parametrize("world", [1, 2])
@pytest.mark.parametrize("trainer", trainers.PACKAGES)
def test_steps_really_taken(trainer, world, random):
    if not trainers.is_installed(trainer):
        pytest.skip(f"{trainer} is not installed")
    if world > 1 and trainer in trainers.ONE_DEVICE:
        pytest.skip(f"{trainer} is run on one device")
    for case in trainers.cases(trainer, world, random, 25):
        assert_same_counts(case)


@pytest.mark.parametrize("accum", [1, 2, 3])
@pytest.mark.parametrize(
    "sched",
    [
        "keras.CosineDecay(0.01, alpha=0.1, warmup_target=0.1, warmup_steps=5)",
        "keras.PiecewiseConstantDecay([4, 9], [0.1, 0.05, 0.02])",
        "cosine",
        "torch.StepLR(step_size=5, gamma=0.8)",
    ],
)
def test_keras_fits_with_the_printed_schedule(run, sched, accum, random):
    keras = pytest.importorskip("keras")
    from tests.real.loops import keras_lrs

    samples = random.randint(20, 40)
    options = f"--trainer keras --N {samples} --B 3 --A {accum} --E 3 --lr 0.1 --sched '{sched}'"
    if sched == "cosine":
        options += " --warmup 2 --warmup-lr 0.01 --min-lr 0.01"
    pasted = {"keras": keras, "warmup_cli": warmup_cli}
    exec(run(f"plan {options} --format config").out, pasted)
    fitted = {
        "samples": samples,
        "batch": pasted["batch_size"],
        "epochs": pasted["epochs"],
        "accum": pasted.get("gradient_accumulation_steps", 1),
    }
    real, _ = keras_lrs(fitted, pasted["learning_rate"])
    (ours,) = run(f"curve {options} --every 1 --json").json["curves"]
    assert ours["lr"] == pytest.approx(real, abs=1e-6)  # the weight is a float32


def test_accelerate_stops_a_spent_one_cycle():
    import torch
    from accelerate import Accelerator

    from tests.real.schedulers import optimizer_at

    optimizer = optimizer_at(0.1)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=20)
    optimizer, scheduler = Accelerator(cpu=True).prepare(optimizer, scheduler)
    ours = warmup_cli.schedule("OneCycleLR(opt, 0.1, 20)", trainer="accelerate", steps=40)
    for step in range(40):
        assert ours(step) == pytest.approx(optimizer.param_groups[0]["lr"], abs=1e-10)
        optimizer.step()
        scheduler.step()


def test_timm_configs_against_its_factory_and_loader(run, tmp_path, random):
    from argparse import Namespace

    from timm.data import create_loader
    from timm.scheduler import create_scheduler_v2, scheduler_kwargs

    from tests.real.schedulers import optimizer_at

    class Rows(list):
        transform = None

    for _ in range(150):
        samples = random.randint(20, 60)
        config = {
            "sched": random.choice(["cosine", "cosine", "poly", "step", "multistep", "constant"]),
            "batch_size": random.randint(2, 8),
            "grad_accum_steps": random.randint(1, 3),
            "epochs": random.randint(5, 20),
            "warmup_epochs": random.randint(0, 4),
            "cooldown_epochs": random.randint(0, 3),
            "warmup_prefix": random.random() < 0.5,
            "sched_on_updates": random.random() < 0.5,
            "lr": 0.1,
            "min_lr": 1e-4,
            "decay_epochs": 2.4,
            "decay_milestones": [3, 6],
            "decay_rate": 0.7,
            "lr_cycle_mul": random.choice([1.0, 1.5, 2.0]),
            "lr_cycle_decay": 0.5,
            "lr_cycle_limit": random.randint(1, 3),
            "lr_noise": random.choice([None, [0.4], [0.2, 0.6]]),
        }
        with warnings.catch_warnings(action="ignore"):
            loader = create_loader(
                Rows(range(samples)),
                (3, 8, 8),
                config["batch_size"],
                is_training=True,
                use_prefetcher=False,
            )
        updates, optimizer = -(-len(loader) // config["grad_accum_steps"]), optimizer_at(0.1)
        scheduler, epochs = create_scheduler_v2(
            optimizer, **scheduler_kwargs(Namespace(**config)), updates_per_epoch=updates
        )
        real = []
        for step in range(1, epochs * updates + 1):
            real.append(optimizer.param_groups[0]["lr"])
            scheduler.step_update(step)
            if step % updates == 0:
                scheduler.step(step // updates)
        (tmp_path / "args.yaml").write_text(yaml.safe_dump(config))
        ours = run(f"curve {tmp_path}/args.yaml --N {samples} --every 1 --json").json
        assert ours["curves"][0]["lr"] == pytest.approx(real, abs=1e-10), config


def test_espnets_samplers(tmp_path, random):
    pytest.importorskip("espnet2")
    from espnet2.samplers.unsorted_batch_sampler import UnsortedBatchSampler

    for _ in range(30):
        samples, batch, world = random.randint(1, 90), random.randint(1, 6), random.randint(1, 3)
        drop_last = random.random() < 0.5
        (tmp_path / "keys").write_text("".join(f"u{n} x\n" for n in range(samples)))
        real = UnsortedBatchSampler(batch * world, str(tmp_path / "keys"), drop_last)
        plan = warmup_cli.plan(
            trainer="espnet",
            samples=samples,
            batch=batch,
            world_size=world,
            epochs=1,
            drop_last=drop_last,
        )
        assert plan.iters_per_epoch == len(real)


def _steps_of_generation(trainer_class, config_class, config, prompts, tmp_path):
    from datasets import Dataset
    from tokenizers import Tokenizer, models
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({"a": 0, "b": 1, "end": 2}, "a"))
    trainer = trainer_class(
        GPT2LMHeadModel(
            GPT2Config(vocab_size=3, n_embd=4, n_layer=1, n_head=1, bos_token_id=2, eos_token_id=2)
        ),
        reward_funcs=lambda completions, **_: [float(len(text)) for text in completions],
        args=config_class(
            tmp_path,
            use_cpu=True,
            bf16=False,
            max_completion_length=1,
            report_to=[],
            save_strategy="no",
            **config,
        ),
        train_dataset=Dataset.from_dict({"prompt": ["a"] * prompts}),
        processing_class=PreTrainedTokenizerFast(
            tokenizer_object=words, eos_token="end", pad_token="end"
        ),
    )
    return trainer.train().global_step


@pytest.mark.parametrize(
    "extra", [{}, {"num_iterations": 2}, {"steps_per_generation": 4}, {"generation_batch_size": 12}]
)
def test_grpo_steps_really_taken(run, tmp_path, extra, random):
    trl = pytest.importorskip("trl")
    config = {
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 2,
        "num_generations": 2,
        "num_train_epochs": 2,
        **extra,
    }
    prompts = random.randint(7, 15)
    (tmp_path / "grpo.yaml").write_text(yaml.safe_dump(config))
    taken = _steps_of_generation(trl.GRPOTrainer, trl.GRPOConfig, config, prompts, tmp_path)
    assert run(f"plan {tmp_path}/grpo.yaml --N {prompts} --json").json["total_steps"] == taken


def test_rloo_steps_really_taken(run, tmp_path, random):
    trl = pytest.importorskip("trl")
    config = {"per_device_train_batch_size": 2, "num_train_epochs": 2, "normalize_advantages": True}
    config["beta"] = 0.0  # so that it needs no reference model
    prompts = random.randint(7, 15)
    (tmp_path / "rloo.yaml").write_text(yaml.safe_dump(config | {"reward_funcs": ["length"]}))
    taken = _steps_of_generation(trl.RLOOTrainer, trl.RLOOConfig, config, prompts, tmp_path)
    assert run(f"plan {tmp_path}/rloo.yaml --N {prompts} --json").json["total_steps"] == taken


def test_slices_and_shards_against_datasets(run, tmp_path, random):
    datasets = pytest.importorskip("datasets")
    for _ in range(200):
        rows, a, b = random.randint(300, 3000), random.randint(0, 40), random.randint(50, 100)
        split = random.choice([f"[:{b}%]", f"[{a}%:{b}%]", f"[-{b}%:]", f"[{a}:]", f"[:-{b}]"])
        (bounds,) = datasets.ReadInstruction.from_spec(f"train{split}").to_absolute({"train": rows})
        shards = random.randint(1, 4)
        index = random.randrange(shards)
        sliced = datasets.Dataset.from_dict({"n": range(bounds.to - bounds.from_)})
        real = len(sliced.shard(shards, index).train_test_split(test_size=0.1)["train"])
        entry = {"path": "d", "split": f"train{split}", "shards": shards, "shards_idx": index}
        config = {"base_model": "m", "datasets": [entry], "val_set_size": 0.1}
        (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
        assert run(f"plan {tmp_path}/c.yaml --N {rows} --json").json["total_steps"] == real, config
