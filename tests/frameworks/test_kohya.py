"""kohya's sd-scripts. Expected values are worked out by hand from its own arithmetic."""

import pytest

from tests.frameworks.conftest import check_plan
from tests.frameworks.test_diffusers import lrs

RUN = 'pretrained_model_name_or_path = "m"\nnetwork_module = "networks.lora"\n'
LINKED = 'dataset_config = "data.toml"\n'
EPOCHS, STEPS = "max_train_epochs = 2\n", "max_train_steps = 100\nlearning_rate = 0.01\n"
LAUNCH = "accelerate launch --num_processes 2 sdxl_train_network.py --network_module networks.lora"
ASKS = "--iters-per-epoch"


def subset(folder="a", repeats=10, more=""):
    return f'[[datasets.subsets]]\nimage_dir = "{folder}"\nnum_repeats = {repeats}\n{more}\n'


def dataset(*subsets, keys=""):
    return f"[[datasets]]\n{keys}\n{''.join(subsets or [subset()])}"


def regularisation(repeats):
    return subset("reg", repeats, "is_reg = true")


@pytest.fixture
def config(write):
    def config(keys, data=None):
        write("data.toml", data or dataset())
        return write("run.toml", RUN + LINKED + keys)

    return config


@pytest.mark.parametrize(
    ("keys", "data", "expected"),
    [
        ("", None, {"total_steps": 1600, "lr": 2e-6, "warmup": 0, "note": "0.10.1"}),
        (f"[any]\n{EPOCHS}train_batch_size = 4", None, {"total_steps": 116}),
        (EPOCHS + STEPS, None, {"total_steps": 460, "finding": "setting-overridden"}),
        (f"{EPOCHS}max_train_steps = 1600", None, {"total_steps": 460}),
        (
            f"{EPOCHS}[later]\nmax_train_epochs = 3",
            None,
            {"total_steps": 690, "finding": "setting-overridden"},
        ),
        (EPOCHS, dataset(subset(), regularisation(1)), {"total_steps": 920}),
        (EPOCHS, dataset(subset(), regularisation(5)), {"total_steps": 920}),
        (
            EPOCHS,
            dataset(subset(), subset("b"), subset("c", 0), subset("a", 3)),
            {"total_steps": 460},
        ),
        (EPOCHS, dataset(keys="validation_split = 0.1"), {"total_steps": 420}),
        (
            f"{EPOCHS}dataset_repeats = 3",
            '[[datasets]]\n[[datasets.subsets]]\nimage_dir = "a"',
            {"total_steps": 138},
        ),
        (
            f"{EPOCHS}train_batch_size = 2",
            f"[general]\nbatch_size = 3\n{dataset(keys='batch_size = 5')}",
            {"total_steps": 92, "finding": "setting-overridden"},
        ),
        (
            f"{EPOCHS}train_batch_size = 2",
            dataset(keys="enable_bucket = true"),
            {"note": "lower bound"},
        ),
        (EPOCHS, dataset(keys="enable_bucket = true"), {"no_note": "bound"}),
        (STEPS, dataset(subset(), subset("b", 3)), {"total_steps": 100, "iters_per_epoch": None}),
        (
            f"{STEPS}unet_lr = 0.002\ntext_encoder_lr = 0.001",
            None,
            {"lr": 0.002, "note": "another LR"},
        ),
        (f'{STEPS}optimizer_type = "Adafactor"', None, {"lr": None, "total_steps": 100}),
        (
            f'{STEPS}optimizer_type = "Adafactor"\noptimizer_args = ["relative_step=False"]',
            None,
            {"lr": 0.01},
        ),
        (f'{STEPS}optimizer_type = "AdamWScheduleFree"\nlr_warmup_steps = 9', None, {"warmup": 0}),
        ('learning_rate = 1.0\noptimizer_type = "Prodigy"', None, {"note": "own step size"}),
        ("learning_rate = 1.0", None, {"finding": "lr-implausible"}),
        (
            f'{STEPS}lr_scheduler = "cosine"\nlr_scheduler_num_cycles = 3',
            None,
            {"note": "no effect on cosine"},
        ),
        (
            f'{STEPS}lr_scheduler = "linear"\nlr_warmup_steps = 10.0',
            None,
            {"warmup": 1000, "finding": "warmup-exceeds-run"},
        ),
    ],
)
def test_plans(run, config, keys, data, expected):
    check_plan(run(f"plan {config(keys, data)} --N 23 --json"), **expected)


@pytest.mark.parametrize(
    ("keys", "data", "words"),
    [
        (EPOCHS, dataset(subset(), subset("b", 3)), ASKS),
        (EPOCHS, dataset(subset(), regularisation(7)), ASKS),
        (EPOCHS, dataset(subset(), subset("b"), keys="validation_split = 0.1"), ASKS),
        (EPOCHS, dataset() + dataset(), ASKS),
        (EPOCHS, dataset(keys="batch_size = 2") + dataset(subset("b")), "differ in batch"),
        (f'{EPOCHS}dataset_class = "my.Data"', None, ASKS),
        (EPOCHS, "datasets = 3", "[[datasets]]"),
        (EPOCHS, dataset(subset(repeats='"x"')), "num_repeats"),
        ("lr_warmup_steps = 5", None, "refuses a warmup beside constant"),
        ('lr_scheduler = "linear"\nlr_warmup_steps = "10%"', None, "in quotes"),
        ('lr_scheduler = "cosine_with_min_lr"', None, "lr_scheduler_min_lr_ratio"),
        ('lr_scheduler = "rex"', None, "--sched"),
        ('lr_scheduler = "linear"\nlr_scheduler_args = ["a=b c"]', None, "name=value"),
        ('lr_scheduler_type = "my.Scheduler"', None, "--sched"),
        ('lr_scheduler_type = "CosineAnnealingLR"', None, "T_max"),
        ('dit = "m"', None, "Musubi Tuner"),
    ],
)
def test_refusals(run, config, keys, data, words):
    run(f"curve {config(keys, data)} --N 23").refused(words)


def test_a_count_of_batches_settles_what_n_cannot(run, write):
    config = write("run.toml", RUN + LINKED + EPOCHS)
    run(f"plan {config} --N 23").refused("data.toml", ASKS)
    assert run(f"plan {config} --iters-per-epoch 70 --json").json["total_steps"] == 140


def test_folders_give_the_repeats(run, write):
    config = write("run.toml", f'{RUN}{EPOCHS}train_data_dir = "img"\nreg_data_dir = "reg"')
    for name in ("img/7_dog/a.png", "img/loose/a.png", "img/3_empty/notes.txt"):
        write(name, "x")
    run(f"plan {config} --N 5").refused("reg_data_dir", ASKS)
    write("reg/1_dog/a.jpg", "x")
    assert run(f"plan {config} --N 5 --json").json["total_steps"] == 140


def test_a_dataset_file_is_no_run(run, write):
    data = write("data.toml", f"[general]\nenable_bucket = true\n{dataset()}")
    run(f"plan {data} --N 5").refused("no framework")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ('lr_scheduler = "linear"\nlr_warmup_steps = 20', {5: 0.005, 10: 0.01, 55: 0.005}),
        ('lr_scheduler = "linear"\nlr_warmup_steps = 0.028', {1: 0.004, 2: 0.008}),
        ('lr_scheduler = "cosine_with_min_lr"\nlr_scheduler_min_lr_ratio = 0.2', {50: 0.006}),
        ('lr_scheduler = "warmup_stable_decay"\nlr_decay_steps = 40', {80: 0.01, 90: 0.005}),
        (
            'lr_scheduler = "cosine_with_restarts"\nlr_scheduler_num_cycles = 2',
            {25: 0.005, 50: 0.01},
        ),
        ('lr_scheduler = "polynomial"\nunet_lr = 0.02', {50: 0.0100001}),
        (
            'lr_scheduler_type = "StepLR"\nlr_scheduler_args = ["step_size=50"]',
            {24: 0.01, 25: 0.001},
        ),
    ],
)
def test_curves_on_two_processes(run, config, keys, expected):
    found = lrs(run, f"{config(STEPS + keys)} --W 2", *expected)
    assert found == pytest.approx(list(expected.values()), rel=1e-9)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--config_file run --max_train_steps 50", {"total_steps": 50, "lr": 0.01}),
        (
            "--config_file=run.toml --max_train_epoch 1",
            {"total_steps": 115, "finding": "setting-overridden"},
        ),
        ("--lr_scheduler linear --lr_warmup_steps 5%", {"warmup": 80}),
        ("--lr_scheduler linear --lr_warmup_steps 80", {"warmup": 40, "note": "2 to a step"}),
    ],
)
def test_flags(run, write, config, flags, expected):
    config(f"[training]\n{STEPS}")
    check_plan(run(f"plan {write('run.sh', f'{LAUNCH} {flags}')} --N 23 --json"), **expected)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"{LAUNCH} --config_file absent", "absent.toml"),
        (f"{LAUNCH} --lr_scheduler linear --lr_warmup_steps 10.0", "only digits"),
        (f"echo x > data.toml\n{LAUNCH} --dataset_config data.toml --max_train_epochs 1", "writes"),
        ("python mine.py --network_module networks.lora", "fork of kohya"),
        (
            "accelerate launch train_network.py --config_file run --lr_scheduler inverse_sqrt",
            "--W",
        ),
    ],
)
def test_refused_commands(run, write, config, script, words):
    config(STEPS)
    run(f"curve {write('run.sh', script)} --N 23").refused(words)


def test_a_script_without_a_network_ignores_unet_lr(run, write, config):
    config(f"{STEPS}unet_lr = 0.5")
    script = write("run.sh", "python sdxl_train.py --config_file run.toml")
    assert run(f"plan {script} --json").json["lr"] == 0.01


@pytest.mark.parametrize(
    "options",
    [
        "--sched cosine --warmup 7",
        "--sched cosine --warmup 3% --min-lr 0.001",
        "--sched hf.linear --warmup 3.3%",
        "--sched wsd --warmup 7",
        "--sched 'torch.StepLR(step_size=30)'",
        "--sched \"piecewise_constant('1:40,0.1')\"",
    ],
)
@pytest.mark.parametrize("keys", ["", "unet_lr = 0.5\n"])
def test_printed_keys_give_the_planned_curve(run, config, keys, options):
    line = f"{config(keys)} --N 23 --W 2 --E 1 --lr 0.01 {options}"
    steps = 0, 1, 3, 4, 7, 20, 60, 100, 114
    planned, printed = lrs(run, line, *steps), run(f"plan {line} --format config")
    assert "no schedule" not in printed.err
    assert lrs(run, f"{config(printed.out)} --N 23 --W 2", *steps) == pytest.approx(planned)


def test_the_trainer_alone_prints_its_keys(run):
    line = "plan --trainer kohya --N 230 --B 2 --W 2 --E 3 --lr 0.01 --warmup 10 --format flags"
    assert "--lr_warmup_steps 20 --lr_scheduler cosine" in run(line).out


def test_explain_names_the_dataset_file(run, config):
    out = run(f"plan {config(EPOCHS, dataset(keys='batch_size = 5'))} --N 23 --explain").out
    assert "batch_size in data.toml:2" in out
    assert "ceil(230 / (5 * 1)) = 46" in out
