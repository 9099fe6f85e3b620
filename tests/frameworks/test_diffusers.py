"""diffusers. Expected values are worked out by hand from the scripts' own arithmetic."""

import math

import pytest

from tests.frameworks.conftest import check_plan

BASE = "--pretrained_model_name_or_path m"
SDXL, SD3 = "train_text_to_image_sdxl", "train_dreambooth_sd3"
COSINE = "--lr_scheduler cosine --lr_warmup_steps 0"


@pytest.fixture
def launch(write):
    def launch(script, flags="", gpus=1):
        count = f"--num_processes {gpus}" if gpus else ""
        return write("run.sh", f"accelerate launch {count} {script}.py {BASE} {flags}\n")

    return launch


def lrs(run, line, *steps):
    return run(f"curve {line} --json --at {','.join(map(str, steps))}").json["curves"][0]["lr"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ("get_scheduler('cosine', optimizer, 10, 100)", "hf.cosine"),
        ("get_cosine_schedule_with_warmup", "hf.cosine"),
        ("cosine_with_restarts(num_cycles=2)", "hf.cosine_with_restarts"),
        ("constant_with_warmup", "hf.constant_with_warmup"),
        ("get_scheduler('cosine', optimizer, power=1.0)", "diffusers.cosine"),
        ("diffusers.get_scheduler('cosine', optimizer, None, 10, 100)", "diffusers.cosine"),
        ("get_linear_schedule_with_warmup(f_min=0.1)", "diffusers.linear"),
    ],
)
def test_a_name_is_diffusers_only_where_something_says_so(run, call, name):
    assert name in run(f'plan --steps 100 --lr 0.1 --sched "{call}"').out.split()


@pytest.mark.parametrize("rules", ["", "1:10", "1;10,0.1", "nan:3,1", "1:2.5,1", "-1", "1:-4,1"])
def test_bad_step_rules(run, rules):
    run(f"""curve --steps 9 --sched "piecewise_constant('{rules}')" """).refused("step_rules")


def test_the_third_argument_is_not_the_warmup(run):
    call = "diffusers.get_scheduler('linear', optimizer, 10, 100)"
    run(f'curve --steps 100 --sched "{call}"').refused("step_rules")


def test_constant_tells_of_its_lost_warmup(run):
    call = "diffusers.get_scheduler('constant', optimizer, num_warmup_steps=5)"
    assert run(f'plan --steps 100 --sched "{call}" --json').codes == ["warmup-ignored"]


@pytest.mark.parametrize(
    ("script", "flags", "gpus", "expected"),
    [
        ("train_text_to_image", "", 1, {"total_steps": 700, "lr": 1e-4, "warmup": 0}),
        ("x/train_controlnet", "", 2, {"total_steps": 13, "lr": 5e-6, "note": "0.40.0"}),
        ("train_dreambooth_lora", "--scale_lr --gradient_accumulation_steps 3", 2, {"lr": 0.012}),
        (
            "train_dreambooth",
            "--with_prior_preservation --num_class_images 200",
            1,
            {"total_steps": 50},
        ),
        (
            "train_dreambooth_lora_sdxl",
            "--repeats 3 --with_prior_preservation",
            1,
            {"total_steps": 76},
        ),
        ("train_text_to_image", "--max_train_samples 32", 1, {"total_steps": 200}),
        ("train_text_to_image", "--num_train_epoch 2", 1, {"total_steps": 14}),
        ("textual_inversion", "", 1, {"total_steps": 5000, "iters_per_epoch": 632}),
        ("train_dreambooth_lora_flux2", "", 2, {"total_steps": 12, "no_note": "bound"}),
        (
            "train_dreambooth_lora_flux2",
            "--with_prior_preservation --num_class_images 900",
            1,
            {"total_steps": 25},
        ),
        ("train_dreambooth_lora_flux2", "--use_aspect_ratio_buckets", 1, {"note": "upper bound"}),
        (
            "train_controlnet",
            "--lr_warmup_steps 2",
            1,
            {"finding": ("warmup-ignored", "constant_with_warmup")},
        ),
        (
            "train_controlnet",
            "--max_train_steps 90 --scale_lr",
            None,
            {"lr": None, "total_steps": 90},
        ),
    ],
)
def test_counts_and_defaults(run, launch, script, flags, gpus, expected):
    check_plan(run(f"plan {launch(script, flags, gpus)} --N 101 --json"), **expected)


@pytest.mark.parametrize(
    ("script", "flags", "words"),
    [
        ("train_mine", "--train_batch_size 2", "not read here"),
        ("research_projects/lora/train_controlnet", "--train_batch_size 2", "not read here"),
        ("train_controlnet", "--dataset_config d.toml --train_batch_size 2", "not read here"),
        ("train_controlnet_flux", "", "without --max_train_steps"),
        ("train_controlnet", "--lr_scheduler cosin", "cosine"),
        ("train_controlnet", "--lr_scheduler piecewise_constant", "no flag"),
        ("train_controlnet", "--repeats 5", "--iters-per-epoch"),
        ("train_controlnet", "--train_batch_size $B", "--B"),
        ("train_controlnet", "--lr_scheduler linear --lr_warmup_steps 0.1", "whole number"),
        ("train_text_to_image", "--lr_scheduler polynomial --lr_power 2", "has no --lr_power"),
    ],
)
def test_refusals(run, launch, script, flags, words):
    run(f"curve {launch(script, flags)} --N 100").refused(words)


def test_two_processes_reach_zero_halfway_and_climb_back(run, launch):
    script = launch(SDXL, f"{COSINE} --max_train_steps 100", gpus=2)
    assert lrs(run, script, 25, 50, 75) == pytest.approx([5e-5, 0, 5e-5], abs=1e-15)
    finding = "rebounds", "the script's num_training_steps=200"
    check_plan(run(f"plan {script} --json"), finding=finding, note="by A, not by W")


def test_accumulation_stretches_the_schedule(run, launch):
    flags = "--lr_scheduler linear --lr_warmup_steps 5 --gradient_accumulation_steps 4"
    script = launch(SDXL, f"{flags} --max_train_steps 100")
    assert lrs(run, script, 10, 20, 96) == pytest.approx([5e-5, 1e-4, 8e-5])


def test_epochs_counted_before_sharding_are_mended_by_a_flag(run, launch):
    script = launch(SD3, f"{COSINE} --num_train_epochs 10", gpus=4)
    expected = 5e-5 * (1 + math.cos(math.pi * 50 / 250))
    assert lrs(run, f"{script} --N 100", 50) == pytest.approx([expected])
    finding = "decay-unfinished", "--max_train_steps 70"
    check_plan(run(f"plan {script} --N 100 --json"), finding=finding)
    mended = launch(SD3, f"{COSINE} --num_train_epochs 10 --max_train_steps 70", gpus=4)
    check_plan(run(f"plan {mended} --N 100 --json"), total_steps=70)


def test_a_wrong_sizing_needs_the_number_of_gpus(run, launch):
    run(f"curve {launch(SDXL, f'{COSINE} --max_train_steps 100', gpus=None)}").refused("--W")


def copy_of_controlnet(lr, factor):
    defaults = {
        "train_batch_size": 4,
        "gradient_accumulation_steps": 1,
        "num_train_epochs": 1,
        "learning_rate": lr,
        "lr_scheduler": "constant",
        "lr_warmup_steps": 500,
    }
    lines = [
        f"p.add_argument('--{flag}', type={type(value).__name__}, default={value!r})"
        for flag, value in defaults.items()
    ]
    lines.append(
        f"f(num_warmup_steps=args.lr_warmup_steps * {factor},"
        f" num_training_steps=args.max_train_steps * {factor})"
    )
    return "\n".join(lines)


def test_an_older_copy_keeps_its_own_sizing(run, launch, write):
    write("train_controlnet.py", copy_of_controlnet(5e-6, "args.gradient_accumulation_steps"))
    script = launch("train_controlnet", f"{COSINE} --max_train_steps 100", gpus=2)
    check_plan(run(f"plan {script} --json"), finding="rebounds", note="your copy")


def test_an_edited_copy_is_not_given_the_rules(run, launch, write):
    write("train_controlnet.py", copy_of_controlnet(0.1, "accelerator.num_processes"))
    run(f"plan {launch('train_controlnet', '--train_batch_size 2')} --N 9").refused("not read")


@pytest.mark.parametrize(
    ("script", "flags", "options"),
    [
        ("train_controlnet", "--scale_lr", "--E 9 --sched linear --warmup 7"),
        (SD3, "", "--E 9 --sched cosine --warmup 7"),
        (
            SDXL,
            "--gradient_accumulation_steps 4",
            "--E 9 --sched diffusers.constant_with_warmup --warmup 4",
        ),
        (
            "textual_inversion",
            "",
            "--E 2 --sched 'hf.cosine_with_restarts(num_cycles=3)' --warmup 9",
        ),
    ],
)
def test_printed_flags_give_the_planned_curve(run, launch, script, flags, options):
    line = f"{launch(script, flags, gpus=2)} --N 200 {options}"
    steps = 0, 1, 3, 5, 9, 17
    planned, total = lrs(run, line, *steps), run(f"plan {line} --json").json["total_steps"]
    pasted = launch(script, f"{flags} {run(f'plan {line} --format flags').out}", gpus=2)
    assert lrs(run, f"{pasted} --N 200", *steps) == pytest.approx(planned)
    assert run(f"plan {pasted} --N 200 --json").json["total_steps"] == total


def test_explain_names_the_defaults_and_the_scaling(run, launch):
    out = run(f"plan {launch('train_controlnet', '--scale_lr', gpus=2)} --N 80 --explain").out
    assert "default for --train_batch_size" in " ".join(out.split())
    assert "5e-06 * 8 / 1 = 4e-05" in out


def test_a_followed_script_says_that_its_repeats_are_not_known(run, write):
    write(
        "mine.py",
        """import torch
loader = torch.utils.data.DataLoader(images, batch_size=4)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for epoch in range(2):
    for batch in loader:
        optimizer.step()
""",
    )
    script = write("run.sh", "python mine.py --repeats 5")
    check_plan(run(f"plan {script} --N 40 --json"), total_steps=20, note="--repeats")
