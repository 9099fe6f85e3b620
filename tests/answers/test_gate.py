"""`check` of folders and of many files, and the comment that gives a file its options."""

import json
import os

import pytest
import yaml
from pytest import param

import warmup_cli
from tests.examples import ROOT

SOUND = "per_device_train_batch_size: 2\nmax_steps: 50\n"
FAULTY = f"{SOUND}warmup_steps: 60\n"
BY_EPOCHS = "per_device_train_batch_size: 2\nnum_train_epochs: 3\nwarmup_steps: 400\n"
EXCEEDS = "warmup-exceeds-run"
LAUNCH = "torchrun --nproc_per_node 2 train.py --per_device_train_batch_size 2 \\\n"
ARGUMENTS = "from transformers import TrainingArguments\nTrainingArguments('out', {})\n"


def places(result):
    return [(each["file"], each["line"], each["code"]) for each in result.json["findings"]]


def notebook(*cells):
    return json.dumps(
        {"cells": [{"cell_type": "code", "source": text.splitlines(True)} for text in cells]},
        indent=1,
    )


def test_every_kind_of_file_in_a_folder_is_checked(run, write):
    write("a/config.yaml", FAULTY)
    write("a/deep/config.toml", "per_device_train_batch_size=2\nmax_steps=50\nwarmup_steps=60")
    write("b/launch.sh", f"{LAUNCH}  --max_steps 50 --warmup_steps 60")
    write("b/tune.py", ARGUMENTS.format("max_steps=50,\n warmup_steps=60"))
    write("sound.yaml", SOUND)
    result = run("check . --json")
    assert (result.code, result.json["unchecked"]) == (1, [])
    assert places(result) == [
        ("a/config.yaml", 3, EXCEEDS),
        ("a/deep/config.toml", 3, EXCEEDS),
        ("b/launch.sh", 2, EXCEEDS),
        ("b/tune.py", 3, EXCEEDS),
    ]
    assert "Read 5 runs: 5 transformers." in run("check .").out


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (".hidden/c.yaml", FAULTY),
        ("node_modules/c.yaml", FAULTY),
        ("env/lib/c.yaml", FAULTY),
        ("notes.txt", FAULTY),
        ("compose.yaml", "services: {web: {image: nginx}}"),
        ("serve.yaml", "batch_size: 4"),
        ("empty.py", ""),
        ("util.py", "def add(a, b):\n    return a + b"),
        ("old.py", "print 'no training here'"),
        ("setup.sh", "pip install -r requirements.txt"),
        ("data.json", json.dumps(["epoch"] * 300_000)),
    ],
    ids=lambda value: value[:20],
)
def test_what_holds_no_setup_is_passed_over(run, write, name, text):
    write("env/pyvenv.cfg", "home = x")
    write(name, text)
    result = run("check . --strict")
    assert (result.code, result.out) == (0, "No training setup was found.\n")


def test_a_pipe_and_a_dead_link_do_not_stop_the_walk(run, write):
    write("c.yaml", FAULTY)
    os.mkfifo("pipe.yaml")
    os.symlink("gone.yaml", "link.yaml")
    os.symlink(".", "loop")
    assert places(run("check . --json")) == [("c.yaml", 3, EXCEEDS)]


def test_one_file_is_skipped_only_on_request(run, write):
    write("compose.yaml", "services: {}")
    run("check compose.yaml").refused("no framework")
    assert run("check compose.yaml --skip-unknown --strict").code == 0


def test_a_template_that_was_only_come_across_is_no_fault(run, write):
    write("template.yaml", "learning_rate: {{ lr }}\n{% if x %}")
    result = run("check . --json")
    assert (result.code, [each["file"] for each in result.json["unchecked"]]) == (
        0,
        ["template.yaml"],
    )


def test_a_script_and_the_config_that_it_names_give_one_finding(run, write):
    write("c.yaml", f"{FAULTY}finetuning_type: lora")
    write("go.sh", "CUDA_VISIBLE_DEVICES=0 llamafactory-cli train c.yaml")
    assert places(run("check . --json")) == [("c.yaml", 3, EXCEEDS)]


def test_a_linked_config_leaves_nothing_unchecked(run, write):
    write("ds.json", '{"zero_optimization": {"stage": 2}, "train_batch_size": "auto"}')
    assert run("check . --strict").code == 1
    write("launch.sh", f"{LAUNCH}  --max_steps 50 --deepspeed ds.json")
    result = run("check . --strict")
    assert (result.code, "Read 1 run:" in result.out) == (0, True)


def test_many_files_are_summed_up(run, write):
    write("a.yaml", BY_EPOCHS)
    write("b.yaml", BY_EPOCHS)
    write("c.yaml", FAULTY)
    out = run("check .").out
    assert "a.yaml, b.yaml: Not checked:" in out
    assert out.endswith("Found 1 error.\n")


def test_python_checks_folders_too(write):
    write("a/c.yaml", FAULTY)
    write("b.yaml", BY_EPOCHS)
    report = warmup_cli.check(config=["a", "b.yaml"])
    assert [(each.file, each.code) for each in report.findings] == [("a/c.yaml", EXCEEDS)]
    assert [each.file for each in report.unchecked] == ["b.yaml"]


def test_the_hook_takes_the_files_that_pre_commit_passes(run, write):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    command = hook["entry"].removeprefix("warmup-cli ")
    assert run(command, write("setup.py", "import os")).code == 0
    assert run(command, "setup.py", write("c.yaml", FAULTY)).code == 1


class TestTheComment:
    # 200 rows in batches of 2, three times, are 300 steps: fewer than the warmup.
    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("c.yaml", f"# warmup-cli: --N 200\n{BY_EPOCHS}"),
            ("c.yaml", f"{BY_EPOCHS}  #warmup-cli: --samples=400  # rows\n# warmup-cli: --W 2"),
            ("c.sh", f"# warmup-cli: --N 400\n{LAUNCH} --warmup_steps 400"),
            ("c.py", "# warmup-cli: --N 800\n" + ARGUMENTS.format("warmup_steps=400")),
            ("c.ipynb", notebook("# warmup-cli: --N 800\n", ARGUMENTS.format("warmup_steps=400"))),
        ],
        ids=lambda value: value[:7],
    )
    def test_it_gives_a_file_its_options(self, run, write, name, text):
        assert run(f"plan {write(name, text)} --get total_steps").out == "300\n"
        assert run("check . --json").codes == [EXCEEDS]

    def test_an_option_beats_it(self, run, write):
        write("c.yaml", f"# warmup-cli: --N 200\n{BY_EPOCHS}")
        assert run("plan c.yaml --N 2000 --get total_steps").out == "3000\n"

    def test_it_ignores_findings_in_its_own_file_only(self, run, write):
        write("a.yaml", f"{FAULTY}learning_rate: 2.0\n# warmup-cli: --ignore {EXCEEDS}")
        write("b.yaml", FAULTY)
        assert places(run("check . --json --ignore lr-implausible")) == [("b.yaml", 3, EXCEEDS)]

    @pytest.mark.parametrize(
        ("options", "mention"),
        [
            param("--plot x.png", "--plot", id="writes"),
            param("--N", "needs a value", id="no-value"),
            param("--N many", "'many'", id="bad-value"),
            param("--sched 'cosine", "quotation", id="open-quote"),
        ],
    )
    def test_a_bad_one_is_refused_with_its_line(self, run, write, options, mention):
        write("c.yaml", f"{SOUND}# warmup-cli: {options}")
        run("curve c.yaml").refused("c.yaml:3", mention)
        assert os.listdir() == ["c.yaml"]
