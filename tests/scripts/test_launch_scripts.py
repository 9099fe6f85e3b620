"""Launch scripts. On 9,600 rows, TRAIN takes 2,400 steps on one GPU, and 2,400 / W on several."""

import time

import pytest

FLAGS = "--per_device_train_batch_size 4 --learning_rate 1e-4 --num_train_epochs 1"
TRAIN = f"train.py {FLAGS}"
FACTORY = f"llamafactory-cli train --stage sft --gradient_accumulation_steps 1 {FLAGS}"
SWIFT = f"swift sft --model m --gradient_accumulation_steps 1 {FLAGS}"
CONFIG = "per_device_train_batch_size: 4\nlearning_rate: 1.0e-4\nnum_train_epochs: 1\n"


@pytest.fixture
def plan(run, write):
    def plan(script, options=""):
        write("run.sh", f"#!/bin/bash\n{script}\n")
        return run(f"plan run.sh --N 9600 --json {options}")

    return plan


def job(*options):
    return "".join(f"#SBATCH {option}\n" for option in options)


@pytest.mark.parametrize(
    ("launcher", "gpus"),
    [
        ("python", 1),
        ("torchrun", 1),
        ("$PYTHON", 1),
        ("RUN=$(which python3)\n$RUN", 1),
        ("torchrun --nproc_per_node 4", 4),
        ("torchrun --standalone --nproc-per-node=4", 4),
        ("torchrun --nproc_per 4", 4),
        ("torchrun --nnodes 2 --nproc_per_node 4 --node_rank $RANK", 8),
        ("PET_NPROC_PER_NODE=4 PET_NNODES=2 torchrun", 8),
        ("CUDA_VISIBLE_DEVICES=0,1,2 torchrun --nproc_per_node gpu", 3),
        ("CUDA_VISIBLE_DEVICES=0,1,2 torchrun --nproc_per_node 2", 2),
        ("python3 -u -m torch.distributed.launch --use_env --nproc_per_node=8", 8),
        ("nohup env A=1 /opt/bin/torchrun --nproc_per_node 2", 2),
        ("time uv run torchrun --nproc_per_node 2", 2),
        ("docker run --gpus all image torchrun --nproc_per_node 2", 2),
        ('D="--nproc_per_node 4 --nnodes ${NODES:-2}"\ntorchrun $D', 8),
        ('D=(--nproc_per_node 4\n --nnodes 2)\ntorchrun "${D[@]}"', 8),
        ("G=0,1,2\nIDS=(${G//,/ })\ntorchrun --nproc_per_node ${#IDS[@]}", 3),
        ("N=1\nN=2 M=3\ntorchrun --nproc_per_node $N --nnodes $M", 6),
        ("accelerate launch --multi_gpu --num_processes 8 --num_machines 2", 8),
        ("accelerate launch --config_file six.yaml", 6),
        ("accelerate launch --config_file six.yaml --num_processes 2", 2),
        ("export CUDA_VISIBLE_DEVICES=4,5\naccelerate launch", 2),
        ("CUDA_VISIBLE_DEVICES=4,5 accelerate launch --gpu_ids all", 2),
        ("deepspeed --num_gpus 4", 4),
        ("deepspeed --num_gpus=4 --num_nodes=2 --hostfile hosts", 8),
        ("deepspeed --include localhost:0,1,2 --master_port 1", 3),
        ("deepspeed --include a:0,1@b:0,1", 4),
        ("python -m deepspeed.launcher.runner --num_gpus 4", 4),
        ("mpirun -np 4 python", 4),
        ("srun -n4 python", 4),
        ("srun --nodes 2 python", 2),
        (job("--gres=gpu:a100:4") + "deepspeed", 4),
        (job("-N 2", "--ntasks-per-node=4", "--gres=gpu:4") + "srun python", 8),
        (job("-N2 --ntasks-per-node=4  # eight") + "srun python", 8),
        (job("--nodes=4", "--ntasks-per-node=4") + "srun -N 2 --ntasks-per-node 3 python", 6),
        (job("--gres=gpu:2") + "true\n" + job("--gres=gpu:4") + "deepspeed", 2),
        ("#" + job("--gres=gpu:8") + job("--gpus-per-node=2") + "deepspeed", 2),
        (job("--nodes=2") + "srun torchrun --nproc_per_node 4 --nnodes $SLURM_NNODES", 8),
        (
            job("--nodes=2")
            + 'N=1\n[ -n "$SLURM_JOB_ID" ] && N=$SLURM_NNODES\ntorchrun --nnodes $N',
            2,
        ),
        (
            job("--gres=gpu:4")
            + "G=${CUDA_VISIBLE_DEVICES:-0}\nA=(${G//,/ })\ntorchrun --nproc_per_node ${#A[@]}",
            4,
        ),
    ],
)
def test_gpus(plan, write, launcher, gpus):
    write("six.yaml", "distributed_type: MULTI_GPU\nnum_processes: 6\n")
    assert plan(f"{launcher} {TRAIN}").json["total_steps"] == 2400 // gpus


@pytest.mark.parametrize(
    "launcher",
    [
        "deepspeed",
        "deepspeed --hostfile hosts --num_gpus 8",
        "deepspeed --include a@b",
        "deepspeed --include a:0,1@b",
        "accelerate launch",
        "accelerate launch --gpu_ids all",
        "accelerate launch --config_file missing.yaml",
        "sed -i s/6/2/ six.yaml\naccelerate launch --config_file six.yaml",
        "CUDA_VISIBLE_DEVICES=0,1 accelerate launch --num_machines 2",
        "CUDA_VISIBLE_DEVICES=0,1\ndeepspeed",
        "CUDA_VISIBLE_DEVICES=$1 deepspeed",
        "torchrun --nproc_per_node auto",
        "torchrun --nproc_per_node $(nvidia-smi -L | wc -l)",
        "torchrun --nproc_per_node 4 --nnodes 1:4",
        "torchrun $DISTRIBUTED_ARGS",
        "$TORCHRUN --nproc_per_node 4",
        "$LAUNCHER",
        'L=python\n[ -f x ] && L="torchrun --nproc_per_node 4"\n$L',
        "CUDA_VISIBLE_DEVICES=0,1\n[ -f x ] && export CUDA_VISIBLE_DEVICES\ndeepspeed",
        "accelerate launch --config_file alone.yaml",
        "accelerate launch --config_file split.yaml",
        "accelerate launch --num_processes 8 --parallelism_config_tp_size 2",
        job("--nodes=2", "--gres=gpu:4") + "srun python",
        job("--nodes=2", "--gres=gpu:4") + "srun accelerate launch",
        job("--nodes=2", "--gres=gpu:4") + "deepspeed --launcher SLURM",
        "mpirun python",
        "mpirun --hostfile hosts -npernode 4 python",
        "horovodrun -np 4 python",
        job("--nodes=2-4") + "torchrun --nproc_per_node 4 --nnodes ${SLURM_NNODES:-1}",
        job("--nodes=2-4", "--ntasks-per-node=4") + "srun python",
        job("--gpus=8", "--ntasks-per-gpu=1") + "srun python",
    ],
)
def test_an_unknown_count_of_gpus_is_asked_for(plan, write, launcher):
    write("six.yaml", "num_processes: 6\n")
    write("alone.yaml", "distributed_type: 'NO'\nnum_processes: 6\n")
    write("split.yaml", "num_processes: 8\nparallelism_config: {parallelism_config_cp_size: 2}\n")
    plan(f"{launcher} {TRAIN}").refused("--W")
    assert plan(f"{launcher} {TRAIN}", "--W 8").json["total_steps"] == 300


@pytest.mark.parametrize(
    ("script", "framework", "steps"),
    [
        (f"python {TRAIN} --gradient_accumulation_steps=$((32 / 4))", "transformers", 300),
        (f"python {TRAIN} --num_train_epochs 2", "transformers", 4800),
        (f"python {TRAIN} > log 2>&1 --max_steps 70 &", "transformers", 70),
        (f"trl sft --num_processes 2 {FLAGS}", "TRL", 1200),
        (f"NPROC_PER_NODE=4 NNODES=2 {FACTORY}", "LLaMA-Factory", 300),
        (f"CUDA_VISIBLE_DEVICES=0,1 {FACTORY}", "LLaMA-Factory", 1200),
        (f"NPROC_PER_NODE=4 {SWIFT}", "ms-swift", 600),
        (f"CUDA_VISIBLE_DEVICES=0,1 {SWIFT}", "ms-swift", 2400),
        (f"NNODES=2 {SWIFT}", "ms-swift", 1200),
        (f'srun bash -c "torchrun --nproc_per_node 4 {TRAIN}"', "transformers", 600),
        (f'C="torchrun --nproc_per_node 4 {TRAIN}"\neval $C | tee log', "transformers", 600),
        (
            "torchrun --nproc_per_node 8 pretrain_gpt.py --micro-batch-size 2 --lr 1e-4"
            " --global-batch-size 64 --train-samples 6400 --lr-decay-style cosine",
            "Megatron",
            100,
        ),
        ("./distributed_train.sh 4 data -b 24 --sched cosine --epochs 3 --lr 0.1", "timm", 300),
    ],
)
def test_frameworks(plan, script, framework, steps):
    result = plan(script)
    assert result.json["total_steps"] == steps
    assert framework in " ".join(result.err.split())


@pytest.mark.parametrize("flag", ["--gradient_accumulation 4", "--max_step 600"])
def test_a_shortened_flag_is_not_passed_over(plan, flag):
    result = plan(f"python {TRAIN} {flag}")
    assert result.code == 2 or result.json["total_steps"] == 600


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("NPROC_PER_NODE=2 llamafactory-cli train c.yaml", 1200),
        ("NPROC_PER_NODE=2 llamafactory-cli train c.yaml num_train_epochs=3", 3600),
        ("C=c\ntrl sft --config $C.yaml --num_processes 4 --num_train_epochs 2", 1200),
        ("torchrun --nproc_per_node 4 train.py c.yaml", 600),
    ],
)
def test_a_config_that_the_command_names(plan, write, script, steps):
    write("c.yaml", f"{CONFIG}gradient_accumulation_steps: 1\n")
    assert plan(script).json["total_steps"] == steps


@pytest.mark.parametrize(
    "before", ["sed -i s/4/8/ c.yaml d.yaml", "make > c.yaml", "python make.py --out c.yaml"]
)
def test_a_config_that_the_script_rewrites(plan, write, before):
    write("c.yaml", CONFIG)
    plan(f"{before}\nllamafactory-cli train c.yaml", "--W 1").refused("writes c.yaml")


OWN_FLAGS = """
import argparse
from transformers import Trainer, TrainingArguments
parser = argparse.ArgumentParser()
parser.add_argument("--bs", type=int, default=2)
parser.add_argument("--passes", type=int, default=5)
args = parser.parse_args()
settings = TrainingArguments(
    "out", per_device_train_batch_size=args.bs, num_train_epochs=args.passes, learning_rate=1e-4
)
Trainer(model=model, args=settings, train_dataset=rows).train()
"""


def test_flags_are_followed_into_the_python_file(plan, write):
    write("own.py", OWN_FLAGS)
    assert plan("torchrun --nproc_per_node 2 own.py --bs 8").json["total_steps"] == 600 * 5
    plan("python own.py --bs $1").refused("--B")


@pytest.mark.parametrize(
    ("lines", "mentions"),
    [
        ("B=$1", ["B (line 2)", "$1"]),
        ("true\nB=$(cat size)", ["B (line 3)", "cat size"]),
        ("B=$((TOTAL / 2))", ["B (line 2)", "$TOTAL"]),
        ("B=2\nif [ -f big ]; then B=8; fi", ["B (line 3)", "run time"]),
        ("B=2\nsource missing.sh", ["B (line 3)", "missing.sh"]),
        ("B=2\nexport $(cat .env)", ["B (line 3)"]),
        ("B=2\nfor f in *.big; do B=8; done", ["B (line 3)"]),
    ],
)
def test_an_unknown_is_named_with_its_line_and_option(plan, lines, mentions):
    script = f"{lines}\npython {TRAIN} --per_device_train_batch_size $B"
    plan(script, "--W 1").refused("--B", *mentions)
    assert plan(script, "--B 8 --W 1").json["total_steps"] == 1200


def test_the_environment_is_not_read(plan, monkeypatch):
    monkeypatch.setenv("GPUS", "8")
    assert plan(f"torchrun --nproc_per_node ${{GPUS:-2}} {TRAIN}").json["total_steps"] == 1200


def test_an_unknown_that_does_not_matter(plan):
    script = f"python {TRAIN} --output_dir out/$(date +%s) --model_name_or_path $1"
    assert plan(script).json["total_steps"] == 2400


@pytest.mark.parametrize(
    ("between", "cause"),
    [
        (" \\ \n", "a space after the backslash"),
        (" \\ # why\n", "a comment after the backslash"),
        ("\n", "a missing backslash"),
        (" \\\n  # --bf16 \\\n", "a comment line"),
        (" \\\n\n", "an empty line"),
    ],
)
def test_a_broken_continuation(plan, between, cause):
    result = plan(f"python {TRAIN}{between}  --gradient_accumulation_steps 8")
    assert (result.json["total_steps"], result.codes) == (2400, ["broken-command"])
    assert f"{cause}, so it never gets --gradient_accumulation_steps" in result.out


@pytest.mark.parametrize("name", ["common.sh", "setenv.sh"])
@pytest.mark.parametrize("line", ["source {}", '. "$(dirname "$0")/{}"'])
def test_source(plan, write, name, line):
    write(name, "GPUS=4\n")
    script = (
        f"source venv/bin/activate\n{line.format(name)}\ntorchrun --nproc_per_node ${{GPUS:-1}}"
    )
    assert plan(f"{script} {TRAIN}").json["total_steps"] == 600


def test_another_script_gets_its_arguments_and_what_is_exported(plan, write):
    write("inner.sh", f"torchrun --nproc_per_node $1 --nnodes $((${{A:-1}} * ${{B:-1}})) {TRAIN}")
    assert plan("export A=2\nB=5\nbash inner.sh 3").json["total_steps"] == 400


def test_several_launches(plan):
    seeds = f"python prepare.py\nfor seed in 1 2 3; do python {TRAIN} --seed $seed; done"
    assert plan(f"{seeds}\npython {TRAIN} --do_train False").json["total_steps"] == 2400
    lengths = f"for E in 1 2; do python {TRAIN} --num_train_epochs $E; done"
    plan(lengths).refused("E (line 2)", "--E")
    plan(f"python {TRAIN}\ntorchrun --nproc_per_node 2 {TRAIN}").refused("--W")
    plan(f"python {TRAIN}\n{SWIFT}").refused("a plan is of one run")
    assert plan(f"python {TRAIN}\nexit\n{SWIFT}").json["total_steps"] == 2400


@pytest.mark.parametrize(("start", "line_end"), [("\ufeff", "\n"), ("", "\r\n")])
def test_files_from_windows(run, write, start, line_end):
    lines = [f"{start}G=4", "torchrun --nproc_per_node $G \\", f"  {TRAIN}", ""]
    write("run.sh", line_end.join(lines))
    assert run("plan run.sh --N 9600 --json").json["total_steps"] == 600


PAST_A_LIMIT = {
    "large": "# padding\n" * 2_000_000,
    "deep": "( " * 3000 + "true" + " )" * 3000,
    "deep expansion": "X=" + "${A:-" * 3000 + "1" + "}" * 3000,
    "endless": "i=0; while true; do i=$((i + 1)); done",
    "long range": "for i in {1..999999999}; do true; done",
    "recursion": "f() { f | f & }; f",
    "sources itself": "source run.sh",
    "doubling text": "X=ab\n" + "X=$X$X\n" * 60,
    "doubling array": "A=(a)\n" + 'A+=("${A[@]}")\n' * 60,
    "growing array": "while true; do A+=(a); done",
    "many runs": f"for i in {{1..200}}; do python {TRAIN} --seed $i; done",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_limits(plan, name):
    started = time.process_time()
    plan(f"{PAST_A_LIMIT[name]}\npython {TRAIN}").refused("run.sh", "limit")
    assert time.process_time() - started < 10


def test_bad_syntax_is_refused_by_its_line(plan):
    plan(f"true\nX=$((1 +* 2))\npython {TRAIN}").refused("run.sh:3")


def test_nothing_is_run(plan, write, tmp_path):
    write("train.py", "open('imported', 'w')\n")
    write("more.sh", "touch sourced\n")
    lines = "touch a; X=$(touch b); echo > c; mkdir d; eval 'touch e'; . more.sh; rm more.sh"
    assert plan(f"{lines}\npython {TRAIN}").json["total_steps"] == 2400
    assert {path.name for path in tmp_path.iterdir()} == {"run.sh", "train.py", "more.sh"}


def test_unknown_words_after_a_switch_may_be_flags(run, write):
    write("go.sh", "python train.py --per_device_train_batch_size 4 --bf16 $(cat more_flags)")
    run("plan go.sh --N 100").refused("may hold any flag")


@pytest.mark.parametrize(("program", "exit_code"), [("train.py", 0), ("main.py", 2)])
def test_timms_flags_are_not_trusted_in_another_script(run, write, program, exit_code):
    write("go.sh", f"python {program} --sched cosine --epochs 300 --batch-size 64 --lr 0.1")
    assert run("plan go.sh --N 6400").code == exit_code


def test_flags_of_no_framework_are_suggested_with_the_launchers_gpus(run, write):
    write("go.sh", "torchrun --nproc_per_node 8 own.py --bs 3 --epochs 2")
    run("plan go.sh").refused("it seems to mean --B 3 --E 2 --W 8.")
