"""Moving a recipe to other GPUs, and printing it in the syntax that it came in."""

import json
import shlex
import subprocess
import tomllib

import pytest
import yaml

from tests.command import PROGRAM

# 16 x 2 x 8 GPUs are 256 samples a step: 25,600 rows take 100 steps, of which 3% are 3.
KEYS = {
    "per_device_train_batch_size": 16,
    "gradient_accumulation_steps": 2,
    "num_train_epochs": 1,
    "learning_rate": 2e-5,
    "warmup_ratio": 0.03,
    "lr_scheduler_type": "cosine",
}
FLAGS = " ".join(f"--{key} {value}" for key, value in KEYS.items())
SCRIPT = f"torchrun --nproc_per_node 8 train.py {FLAGS}"
MOVED = {key: value for key, value in KEYS.items() if key != "warmup_ratio"} | {
    "gradient_accumulation_steps": 8,
    "warmup_steps": 3,
}


def pairs(text):
    words = shlex.split(text.replace("\\\n", ""))
    values = (float(word) if word[0].isdigit() else word for word in words[1::2])
    return dict(zip((word.removeprefix("--") for word in words[::2]), values, strict=True))


def keywords(text):
    return eval(f"dict({text})")


@pytest.mark.parametrize(("options", "accum"), [("--W 2", 8), ("--B 4", 8), ("--W 1 --B 8", 32)])
def test_keep_holds_the_files_global_batch(run, write, options, accum):
    plan = run(f"plan {write('go.sh', SCRIPT)} --N 25600 --global-batch keep {options} --json").json
    assert (plan["accum"], plan["global_batch"], plan["total_steps"]) == (accum, 256, 100)


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("--steps 9 --B 4", "needs a file"),
        ("go.sh --N 25600 --W 3", "use 240 or 288"),
        ("c.yaml --N 25600 --W 2", "how many GPUs"),
    ],
)
def test_keep_asks_where_it_cannot_tell(run, write, line, mention):
    write("go.sh", SCRIPT)
    write("c.yaml", yaml.safe_dump(KEYS))
    run(f"plan {line} --global-batch keep").refused(mention)


def test_a_global_batch_in_tokens(run):
    line = "plan --tokens 4B --B 4 --W 50 --global-batch 4Mtok"
    plan = run(f"{line} --seq-len 2000 --json").json
    assert (plan["global_batch"], plan["accum"], plan["total_steps"]) == (2000, 10, 1000)
    run(f"{line} --seq-len 4096").refused("1024")
    run(line).refused("--seq-len")


@pytest.mark.parametrize(
    ("name", "text", "parse"),
    [
        ("go.sh", SCRIPT, pairs),
        ("c.yaml", yaml.safe_dump(KEYS), yaml.safe_load),
        ("c.json", json.dumps(KEYS), json.loads),
        ("c.toml", "\n".join(f"{k} = {json.dumps(v)}" for k, v in KEYS.items()), tomllib.loads),
        ("c.py", f"import transformers\ntransformers.TrainingArguments(**{KEYS})", keywords),
    ],
    ids=lambda value: value[:6] if isinstance(value, str) else "",
)
def test_config_is_printed_in_the_files_own_syntax(run, write, name, text, parse):
    result = run(f"plan {write(name, text)} --N 25600 --W 2 --global-batch 256 --format config")
    assert parse(result.out) == MOVED
    assert "warmup_ratio: remove" in " ".join(result.err.split())


def test_the_launcher_is_named_when_its_count_is_out_of_date(run, write):
    result = run(f"plan {write('go.sh', SCRIPT)} --N 25600 --W 2 --format config")
    assert "--nproc_per_node still gives 8 GPUs; launch 2" in " ".join(result.err.split())


def test_flags_are_one_line_that_a_shell_splits_rightly(run):
    line = "plan --steps 99 --B 4 --lr 0.1 --min-lr 0.01 --sched cosine --format flags"
    words = run(f"{line} --trainer hf").out.split()
    assert json.loads(words[words.index("--lr_scheduler_kwargs") + 1]) == {"min_lr": 0.01}
    assert run(f"{line} --trainer hf").out.count("\n") == 1
    run(line).refused("takes no flags")


def test_steps_are_chosen_in_epochs_and_shares(run):
    line = "curve --iters-per-epoch 30 --E 10 --json"
    assert run(f"{line} --at 5ep,10%,0.5ep").json["steps"] == [150, 30, 15]
    assert run(f"{line} --range 1ep:20% --every 15").json["steps"] == [30, 45, 60]
    run("curve --steps 100 --at 5ep").refused("--at", "--iters-per-epoch")


@pytest.mark.parametrize(
    "text",
    [
        f"python train.py {FLAGS}",
        yaml.safe_dump(KEYS),
        json.dumps(KEYS),
        "per_device_train_batch_size = 16\ngradient_accumulation_steps = 2\nnum_train_epochs = 1",
        f"args = TrainingArguments(**{KEYS})",
    ],
    ids=["command", "yaml", "json", "toml", "python"],
)
def test_standard_input_is_read_by_what_it_holds(text):
    command = [*PROGRAM, *shlex.split("plan - --N 25600 --W 8 --get total_steps")]
    assert subprocess.run(command, input=text, text=True, capture_output=True).stdout == "100\n"
