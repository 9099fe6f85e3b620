import pytest
import yaml

EXAMPLE = "plan --N 403733 --B 16 --A 8 --E 120 --W 4"


def test_the_default_rule(run):
    assert run(f"{EXAMPLE} --json").json == {
        "iters_per_epoch": 6309,
        "opt_steps_per_epoch": 789,
        "total_steps": 94680,
        "warmup": 4734,
        "accum": 8,
        "global_batch": 512,
        "epochs": 120,
        "total_tokens": None,
        "lr": None,
        "scheduler_steps": 94680,
        "scheduler_warmup": 4734,
        "decay_start": None,
        "resume_step": None,
        "findings": [],
    }


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("403_733", 403733),
        ("403,733", 403733),
        ("1e6", 10**6),
        ("4K", 4000),
        ("1.2M", 1_200_000),
        ("300b", 3 * 10**11),
        ("15T", 15 * 10**12),
        ("999999999999999999", 10**18 - 1),
    ],
)
def test_counts_as_people_type_them(run, typed, value):
    assert run(f"plan --steps {typed} --get total_steps").out == f"{value}\n"


@pytest.mark.parametrize(
    ("total", "auto", "smooth"),
    [
        (1, 0, 0),
        (10, 9, 9),
        (50, 10, 10),
        (101, 11, 11),
        (3999, 400, 400),
        (4000, 3999, 400),
        (50000, 4000, 4000),
        (90010, 4500, 4500),
        (90030, 4502, 4502),
        (10**6, 20000, 20000),
    ],
)
def test_auto_and_smooth(run, total, auto, smooth):
    assert run(f"plan --steps {total} --get warmup").out == f"{auto}\n"
    assert run(f"plan --steps {total} --warmup smooth --get warmup").out == f"{smooth}\n"


@pytest.mark.parametrize(
    ("spelling", "steps"),
    [
        ("0", 0),
        ("2k", 2000),
        ("3%", 2841),
        ("0.03", 2841),
        ("5ep", 3945),
        ("0.5ep", 395),
        ("adam", 2000),
        ("adam:0.95", 40),
        ("375Mtok --seq-len 2048", 358),
    ],
)
def test_warmup_spellings(run, spelling, steps):
    assert run(f"{EXAMPLE} --warmup {spelling} --get warmup").out == f"{steps}\n"


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        ("--steps 100 --warmup 7%", {"warmup": 7}),
        ("--steps 100 --warmup 7% --trainer hf", {"warmup": 8}),
        ("--N 50 --B 1 --E 1.1", {"total_steps": 55}),
        ("--N 50 --B 1 --E 1.1 --trainer hf", {"total_steps": 56}),
        ("--N 15 --B 4 --W 2 --E 2 --trainer timm", {"iters_per_epoch": 2, "total_steps": 4}),
        (
            "--N 21 --B 2 --A 4 --E 3 --trainer deepspeed",
            {"opt_steps_per_epoch": None, "total_steps": 8},
        ),
        (
            "--N 1000 --B 2 --A 4 --W 8 --E 3 --trainer megatron",
            {"total_steps": 46, "scheduler_steps": 2944},
        ),
        (
            "--steps 1001 --global-batch 10 --warmup 1% --trainer megatron",
            {"warmup": 11, "scheduler_warmup": 100.1},
        ),
        (
            "--iters-per-epoch 805 --A 8 --E 10 --trainer wenet",
            {"total_steps": 1000, "global_batch": None},
        ),
        ("--N 39 --B 10 --E 1 --trainer espnet", {"iters_per_epoch": 3}),
        ("--N 100 --B 8 --E 3 --warmup 10% --trainer axolotl", {"total_steps": 38, "warmup": 3}),
        (
            "--iters-per-epoch 101 --A 2 --E 2 --drop-last --trainer axolotl-packing",
            {"total_steps": 98},
        ),
        ("--N 100 --B 10 --E 2 --steps 50 --trainer hf", {"total_steps": 50, "epochs": 5}),
        ("--N 100 --B 10 --E 2 --steps 50 --trainer lightning", {"total_steps": 20}),
        (
            "--tokens 300B --seq-len 2048 --B 8 --W 64 --global-batch 1024",
            {"accum": 2, "total_steps": 143052, "total_tokens": 300001787904},
        ),
        ("--steps 100 --B 128 --W 8 --lr 0.1 --base-batch 256", {"lr": 0.4}),
        ("--steps 100 --B 128 --W 8 --lr 0.1 --base-batch 256 --lr-scale sqrt", {"lr": 0.2}),
        (
            "--N 1000 --B 10 --E 9 --warmup 2ep --interval epoch",
            {"scheduler_steps": 9, "scheduler_warmup": 2},
        ),
        ("--steps 900 --sched espnet.WarmupLR(warmup_steps=70)", {"warmup": 70}),
    ],
)
def test_counts(run, options, fields):
    plan = run(f"plan {options} --json").json
    assert {field: plan[field] for field in fields} == fields


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("--N 0 --B 1 --E 1", "--N"),
        ("--N -5 --B 1 --E 1", "--N"),
        ("--N 10.5 --B 1 --E 1", "--N"),
        ("--N 52.000 --B 1 --E 1", "ambiguous"),
        ("--N 1.000,000 --B 1 --E 1", "ambiguous"),
        ("--steps 9 --sched constant --min-lr 0.1", "--min-lr"),
        ("--steps 9 --sched noam --warmup-lr 0.1", "--warmup-lr"),
        ("--N 1e999999999 --B 1 --E 1", "--N"),
        ("--N 2e18 --B 1 --E 1", "10^18"),
        ("--N 1e18 --B 1 --E 10", "10^18"),
        ("--N 9 --B 1 --E nan", "--E"),
        ("--N 9 --B 1 --E 1,5", "--E"),
        ("--N 9 --E 1", "--B"),
        ("--N 9 --B 1", "--E"),
        ("--E 3", "--N"),
        ("", "--steps"),
        ("--steps 9 --lr inf", "--lr"),
        ("--steps 9 --warmup 1.5", "--warmup"),
        ("--steps 9 --warmup adam:1", "beta2"),
        ("--steps 9 --warmup 2ep", "--iters-per-epoch"),
        ("--steps 9 --warmup 1Mtok", "--seq-len"),
        ("--steps 9 --tokens 1M --B 1 --seq-len 8", "--tokens and --steps"),
        ("--tokens 1M --B 1", "--seq-len"),
        ("--N 9 --iters-per-epoch 3 --E 1", "--iters-per-epoch"),
        ("--steps 9 --B 3 --W 8 --global-batch 128", "120 or 144"),
        ("--steps 9 --B 4 --A 3 --global-batch 8", "--A 2"),
        ("--steps 9 --lr-scale sqrt", "--base-batch"),
        ("--steps 9 --base-batch 256", "--B"),
        ("--N 3 --B 4 --E 1 --drop-last", "no step"),
        ("--N 3 --B 1 --A 4 --E 1 --trainer wenet", "no step"),
        ("--N 3 --B 1 --A 4 --E 1 --trainer deepspeed", "no step"),
        ("--N 30 --B 1 --E 1.5 --trainer lightning", "whole epochs"),
        ("--N 30 --B 1 --E 1 --steps 5 --trainer timm", "no max_steps"),
        ("--steps 9 --trainer lighting", "lightning"),
        ("--steps 9 --get warmpu", "warmup"),
        ("--steps 9 --get epochs", "--N"),
        ("--steps 9 --get warmup --json", "only one"),
        ("--steps 9 --format env --prefix 'a;b'", "--prefix"),
        ("--steps 9 --sched cosine --sched linear", "curve"),
        ("--steps 9 --trainer timm --format config", "--E"),
        ("--stesp 9", "--steps"),
    ],
)
def test_bad_input(run, options, mention):
    run(f"plan {options}").refused(mention)


def test_findings_go_to_stderr_and_decide_the_exit_code(run):
    warned = run("plan --steps 4000 --get warmup")
    assert (warned.code, warned.out) == (0, "3999\n")
    assert "smooth" in warned.err
    assert run("plan --steps 4000 --strict").code == 1
    assert run("plan --steps 10 --warmup 10 --get warmup")[:2] == (1, "10\n")


def test_the_table_shows_ticks_only_where_they_differ(run):
    assert "Scheduler" not in run(EXAMPLE).out
    assert "378,720" in run(f"{EXAMPLE} --trainer accelerate").out


def test_explain_fills_in_the_numbers_and_keeps_data_clean(run):
    assert (
        "I = ceil(N / (B * W)) = ceil(403733 / (16 * 4)) = 6309" in run(f"{EXAMPLE} --explain").out
    )
    beside = run(f"{EXAMPLE} --trainer accelerate --explain --get warmup")
    assert beside.out == "4734\n"
    assert "advances W times a step" in beside.err


def test_env_leaves_out_what_is_unknown(run):
    lines = run("plan --steps 100 --W 8 --format env --prefix RUN_").out.split()
    assert "RUN_TOTAL_STEPS=100" in lines
    assert not [line for line in lines if "EPOCH" in line or "WORLD" in line]


RUN = "plan --N 1000 --B 5 --A 2 --W 2 --E 4 --warmup 1ep --lr 2e-5 --format config --trainer"


def test_config_snippets_use_each_trainers_units(run):
    assert yaml.safe_load(run(f"{RUN} espnet").out)["batch_size"] == 10
    assert yaml.safe_load(run(f"{RUN} hf").out)["learning_rate"] == 2e-5
    assert "num_training_steps = 400\nnum_warmup_steps = 100" in run(f"{RUN} accelerate").out
    assert "accumulate_grad_batches = 2" in run(f"{RUN} lightning").out
    assert "--global-batch-size 20 \\\n--train-iters 200" in run(f"{RUN} megatron").out


@pytest.mark.parametrize(
    ("options", "lr"),
    [
        pytest.param("", None, id="nobody gave it"),
        pytest.param("--B 8 --base-batch 4", None, id="nothing to scale"),
        pytest.param("--sched OneCycleLR", None, id="a call without its peak"),
        pytest.param("--lr 0.5", 0.5, id="option"),
        pytest.param("--sched 'OneCycleLR(opt, 0.25)'", 0.25, id="call"),
        pytest.param("--sched 'noam(100)' --warmup 4", 0.05, id="a schedule that sets it"),
    ],
)
def test_the_lr_is_reported_only_if_it_was_given(run, options, lr):
    assert run(f"plan --steps 100 {options} --json").json["lr"] == lr
    assert ("LR=" in run(f"plan --steps 100 {options} --format env").out) == (lr is not None)


def test_steps_are_counted_under_a_plateau(run):
    line = "plan --N 100 --B 10 --E 3 --sched 'ReduceLROnPlateau(opt)'"
    plan = run(f"{line} --json").json
    assert (plan["total_steps"], plan["warmup"]) == (30, None)
    run(f"{line} --get warmup").refused("depends on the loss")


def test_a_share_of_the_whole_run_is_explained_as_a_share(run):
    assert "--warmup  100%" in run("plan --steps 100 --warmup 100% --explain").out
