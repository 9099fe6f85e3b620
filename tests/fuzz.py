"""Feeds mutated quantities, calls, files and logs to the commands, under time and memory caps.

    python -m tests.fuzz SECONDS [SEED]

It prints each new kind of failure. Keep its input in tests/test_fuzzed.py.
"""

import contextlib
import json
import re
import resource
import shlex
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path
from random import Random

import yaml

import warmup_cli
from tests.command import run_in_process
from tests.frameworks import configs
from tests.fuzz_logs import another_log, saved_arguments
from tests.fuzz_scripts import a_script
from tests.random_runs import a_config_run
from tests.real.calls import CALLS
from tests.real.dice import Dice, Made
from warmup_cli.frameworks.registry import CATALOG, TRAINERS

SECONDS_PER_CASE = 3
MEMORY = 2 * 2**30
NUMBERS = [
    0,
    1,
    2,
    3,
    7,
    100,
    -1,
    0.5,
    0.999999999,
    1.0000001,
    2.5,
    1e-9,
    1e-39,
    10**6,
    10**12,
    10**18,
    1e39,
    1e300,
]
ODD = [
    None,
    True,
    "",
    "auto",
    "x",
    "2e-5",
    "5ep",
    "20%",
    "${lr}",
    '{"a": 1}',
    "d#5",
    [{"split": "train[:9%]"}],
    [{"type": []}],
    [],
    [1],
    [3, 1],
    [[1]],
    {},
    {"a": 1},
]
PIECES = [
    *"()[]{},:=*/-+.'\"#&!|>%_ \n\t\0\\e9",
    "1e999",
    "nan",
    "\x1b[2J",
    "\u202e",
    "٣",
    "²",
    "*a",
    "&a ",
    "<<: ",
    "!!",
]
SIZES = ("1", "2", "3", "7", "64", "1000", "52002", "1T", "1e18")
OPTIONS = {
    **dict.fromkeys(
        [
            "--N",
            "--B",
            "--A",
            "--W",
            "--steps",
            "--iters-per-epoch",
            "--tokens",
            "--seq-len",
            "--global-batch",
            "--base-batch",
        ],
        SIZES,
    ),
    **dict.fromkeys(
        ["--lr", "--min-lr", "--warmup-lr", "--E"], (*map(str, NUMBERS), "1e-99", "1e-400")
    ),
    "--warmup": [
        *SIZES,
        "0",
        "3%",
        "900%",
        "1e-9%",
        "2.5ep",
        "1e18ep",
        "1Mtok",
        "adam:0.9",
        "smooth",
    ],
    "--trainer": [*TRAINERS, "hf@4.46", "hf@5.8", "hf@5.27"],
    "--ignore": ["ends-early", "rebounds,log-mismatch"],
    "--interval": ["step", "epoch", "fraction"],
}
RUNS = [
    "--steps 1000",
    "--steps 1",
    "--steps 1T",
    "--N 1001 --B 4 --E 3",
    "--N 999",
    "--iters-per-epoch 7 --E 9",
    "",
]
COMMANDS = [
    "plan --explain",
    "plan --format config",
    "plan --json",
    "check",
    "sweep",
    "curve",
    "curve --json",
    "curve --format chart",
    "curve --at 0,2.5,1T --json",
    "curve --range 5:1e18",
    "curve --points 9 --format csv",
]
CONFIGS = [
    configs.HF,
    configs.FACTORY,
    configs.AXOLOTL,
    configs.DEEPSPEED,
    configs.AUTO,
    configs.TIMM,
    configs.WENET,
    configs.ESPNET,
    configs.HF | {"deepspeed": configs.AUTO},
    configs.HF | configs.MIN_LR,
]
SOURCE = "".join(
    path.read_text()
    for path in Path(warmup_cli.__file__).parent.glob("frameworks/**/*.py")
    if not path.name.startswith("schedulers")
)
WORDS = sorted(set(re.findall(r'"([a-z][a-z_.]+)"', SOURCE)))


def garbled(text, random):
    at = random.randint(0, len(text))
    return text[:at] + random.choice(["", *PIECES]) + text[at + random.randint(0, 2) :]


def mutated(value, random, chance=0.12):
    if isinstance(value, dict):
        return {
            key: mutated(item, random, chance)
            for key, item in value.items()
            if random.random() > chance / 3
        }
    if random.random() < chance:
        return random.choice(NUMBERS * 3 + ODD)
    return [mutated(item, random, chance) for item in value] if type(value) is list else value


def a_call(random):
    if random.random() < 0.4:
        spec = random.choice(CATALOG.every_spec())
        name, arguments = (
            spec.name,
            {name: random.choice(NUMBERS) for name in spec.arguments if random.random() < 0.3},
        )
    else:
        name, arguments = random.choice(
            list(random.choice(list(CALLS.values()))(Dice(random)).items())
        )
    text = repr(Made(name, mutated(arguments, random)))
    return garbled(text, random) if random.random() < 0.1 else text


def a_config(random):
    drawn, *_ = a_config_run(random)[1].values()
    config = mutated(random.choice([*CONFIGS, *[drawn] * 10]), random, 0.06)
    for key in random.sample(WORDS, random.randint(0, 8)):
        config[key] = random.choice(NUMBERS * 2 + ODD + random.sample(WORDS, 5))
    as_toml = "".join(f'"{key}" = {json.dumps(value)}\n' for key, value in config.items())
    texts = {"c.json": json.dumps(config), "c.yaml": yaml.safe_dump(config), "c.toml": as_toml}
    name = random.choice([*texts, "c.yaml"])
    return name, texts[name]


def a_log(random):
    total, every = random.choice([3, 40, 1000]), random.choice([1, 10])
    lr_at = random.choice(
        [
            lambda k: 0.0,
            lambda k: 1e-3,
            lambda k: 1e-3 * min(k / 10, abs(1 - k / total)),
            lambda k: random.random(),
        ]
    )
    history = [{"step": k, "learning_rate": lr_at(k)} for k in range(0, min(total, 300), every)]
    text = json.dumps(
        mutated(
            {
                "max_steps": total,
                "global_step": total // 4,
                "num_train_epochs": 2,
                "log_history": history,
            },
            random,
            random.choice([0, 0.01, 0.1]),
        )
    )
    return garbled(text, random) if random.random() < 0.1 else text


def a_case(random):
    """A command's arguments, and the files that it reads."""
    arguments, files = shlex.split(f"{random.choice(COMMANDS)} {random.choice(RUNS)}"), {}
    for option in random.sample(list(OPTIONS), random.choice([0, 0, 1, 1, 2, 3])):
        value = random.choice(OPTIONS[option])
        arguments += option, garbled(value, random) if random.random() < 0.05 else value
    if random.random() < 0.6:
        name, text = random.choice([a_config, a_script])(random)
        files[name] = garbled(text, random) if random.random() < 0.15 else text
        arguments.append(name)
    if random.random() < (0.1 if files else 0.9):
        arguments += "--sched", a_call(random)
    if arguments[0] in ("check", "curve") and random.random() < 0.4:
        if random.random() < 0.5:
            arguments, files = arguments[:1], {}
        files["trainer_state.json"] = random.choice([a_log, another_log])(random)
        if random.random() < 0.4:
            files["training_args.bin"] = saved_arguments(random)
        arguments += random.choice(["--log"] * 4 + ["--resume"]), "."
    return arguments, files


def assert_survives(arguments, files):
    """In the working directory: an answer or one clean refusal, and nothing else made."""
    for left in Path().iterdir():
        left.unlink()
    for name, text in files.items():
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    result = run_in_process("", *arguments)
    assert "\x1b" not in result.out + result.err
    if result.code not in (0, 1):
        result.refused()
    else:
        assert not re.search(r"(?<![\w'])(nan|inf|infinity)(?![\w'])", result.out, re.I), result.out
    assert {path.name for path in Path().iterdir()} == set(files)
    return result.code


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


def main(seconds, seed="0"):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    signal.signal(signal.SIGALRM, _hang)
    random, seen, codes = Random(seed), set(), Counter()
    end = time.monotonic() + float(seconds)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        while time.monotonic() < end:
            arguments, files = a_case(random)
            signal.alarm(SECONDS_PER_CASE)
            try:
                codes[assert_survives(arguments, files)] += 1
            except (Exception, Hang) as error:
                codes["failed"] += 1
                frames = [
                    f"{Path(f.filename).name}:{f.lineno}"
                    for f in traceback.extract_tb(error.__traceback__)
                ]
                if (kind := (type(error), frames[-1])) not in seen:
                    seen.add(kind)
                    print(
                        f"{error!r:.150} at {frames[-3:]}\n  {arguments}\n  {files!r:.700}",
                        flush=True,
                    )
            signal.alarm(0)
    print(f"{codes.total():,} cases, by exit code: {dict(codes)}")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
