"""Files as people save them, broken ones, and ones past the limits."""

import json

import pytest

CLEAN = """per_device_train_batch_size: 4
num_train_epochs: 3
learning_rate: 2.0e-5
warmup_ratio: 0.1
"""
AS_JSON = json.dumps(
    {
        "per_device_train_batch_size": 4,
        "num_train_epochs": 3,
        "learning_rate": 2e-5,
        "warmup_ratio": 0.1,
    },
    indent="\t",
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.yaml", CLEAN),
        ("c.yaml", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("c.yaml", CLEAN.encode("utf-16")),
        ("c.yaml", "---\n# 学习率, скорость, معدل 🎯\n" + CLEAN),
        ("c.yaml", CLEAN.replace("2.0e-5", "2e-5").replace(": 3", ": 3.0").replace("4", "'4'")),
        (
            "c.yaml",
            CLEAN + "max_steps:\nwarmup_steps: null\ndeepspeed: ''\nother: {a: [1]}\n7: x\n",
        ),
        ("c.yaml", "base: &base\n  " + CLEAN.replace("\n", "\n  ") + "\n<<: *base\n"),
        ("c.yaml", CLEAN + "x: !!python/object/apply:os.mkdir [ran]\ny: !own {a: 1}\n---\n"),
        ("c.yaml", CLEAN.replace("4", "${train.size}") + "train: {size: '${four}'}\nfour: 4"),
        ("c.json", AS_JSON),
        ("c.JSON", "\ufeff" + AS_JSON),
        ("config", AS_JSON),
    ],
)
def test_the_same_result_as_a_clean_file(run, write, tmp_path, name, content):
    plan = run(f"plan {write(name, content)} --N 400 --json").json
    assert not (tmp_path / "ran").exists()
    assert (plan["total_steps"], plan["warmup"], plan["lr"], plan["findings"]) == (
        300,
        30,
        2e-5,
        [],
    )


@pytest.mark.parametrize(
    ("name", "content", "mention"),
    [
        ("c.yaml", "", "empty"),
        ("c.yaml", "- a\n- b", "key: value"),
        ("c.yaml", CLEAN + "\tbad: 1", "line 5"),
        ("c.yaml", CLEAN.encode() + b"# caf\xe9 au lait\n", "line 5: not UTF-8"),
        ("c.yaml", CLEAN.replace(": 4", ":\xa04"), "line 1: not valid YAML: a no-break space"),
        ("c.yaml", CLEAN + "day: 2020-13-45", "month"),
        ("c.yaml", CLEAN.replace("2.0e-5", ".nan"), "learning_rate"),
        ("c.yaml", CLEAN.replace("0.1", "0,1"), "warmup_ratio"),
        ("c.yaml", CLEAN.replace("4", "!!python/object/apply:os.mkdir [ran]"), "has the tag"),
        ("c.yaml", CLEAN + "---\n" + CLEAN, "line 6: a second YAML document"),
        ("c.yaml", CLEAN.replace("4", "${oc.env:B}"), "not a value of this file"),
        ("c.yaml", CLEAN.replace("4", "${b}") + "b: ${b}", "not a value of this file"),
        ("c.yaml", f"a: &a {'x' * 10**6}\nb: [*a, *a, *a, *a]", "characters, with its aliases"),
        (
            "c.json",
            AS_JSON.replace("{", "{ // only DeepSpeed takes this"),
            "line 1: not valid JSON",
        ),
        ("c.yaml", CLEAN + BOMB, "aliases"),
        ("c.yaml", CLEAN + "x: &x [*x]", "aliases"),
        ("c.yaml", "x: " + "[" * 100_000, "nest"),
        ("c.yaml", "x: " + "[" * 200 + "]" * 200, "100 deep"),
        ("c.yaml", "x: " + "1:" * 100_000 + "1", "number"),
        ("c.yaml", "#" * 3_000_000, "2 MiB"),
        ("c.json", '{\n"a": 1,\n}', "line "),
        ("c.json", "[" * 100_000, "nested"),
        ("c.json", '{"a":' + "[" * 200 + "]" * 200 + "}", "nested"),
        ("c.json", '{"log_history": []}', "--log"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_broken_file_is_named_with_its_cause(run, write, tmp_path, name, content, mention):
    run(f"plan {write(name, content)} --N 400").refused(name, mention)
    assert not (tmp_path / "ran").exists()


def test_a_missing_file_or_a_folder(run, tmp_path):
    run(f"plan {tmp_path}/none.yaml").refused("none.yaml", "No such file")
    run(f"plan {tmp_path}").refused("directory")


def test_a_key_set_twice_is_a_finding(run, write):
    result = run(f"plan {write('c.yaml', CLEAN + 'learning_rate: 0.5')} --N 400 --json")
    assert (result.json["lr"], result.codes) == (0.5, ["setting-overridden"])


def test_a_files_text_stays_text(run, write):
    name = write("[red]\x1b[2J.yaml", CLEAN + 'lr_scheduler_type: "\\e[31m[bold]x"')
    result = run("plan --N 400", name)
    result.refused("[red]\\x1b[2J.yaml", "[bold]x")
    assert "\x1b" not in result.err
