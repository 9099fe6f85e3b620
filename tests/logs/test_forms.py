"""Every form of log gives the same verdict on the same run."""

import json
import sys
from array import array

import pytest
from pytest import param

import warmup_cli
from tests.logs.saved import ARGUMENTS, checkpoint, events
from warmup_cli.logs import reading
from warmup_cli.logs.forms import points
from warmup_cli.sources import json_stream

RUN = "--N 4000 --B 2 --A 4 --E 2 --lr 2e-5 --sched linear"  # 500 steps an epoch
PLAN = f"{RUN} --warmup 100"
STEPS = range(20, 1001, 20)


def linear(step, total=1000):
    return 2e-5 * min(step / 100, (total - step) / (total - 100))


def rows(template, head="", lag=1, steps=STEPS):
    lines = (template(k, linear(k - lag)) for k in steps)
    return "".join(f"{line}\n" for line in filter(None, (head, *lines)))


def single(lr):
    return array("f", [lr])[0]


def entry(k, lr, **more):
    return str({"loss": 1.5, "learning_rate": lr, "epoch": round(k / 500, 2), **more})


def of_the_trainer(steps=STEPS, lr_at=linear):
    for k in steps:
        yield from ((k, "train/learning_rate", lr_at(k - 1)), (k, "train/epoch", k / 500))


def as_a_spreadsheet(lr):
    return f"{lr:.2E}".replace(".", ",")


FORMS = {
    "factory": rows(lambda k, lr: json.dumps({"current_steps": k, "total_steps": 1000, "lr": lr})),
    "swift": rows(
        lambda k, lr: json.dumps(
            {"learning_rate": round(lr, 8), "global_step/max_steps": f"{k}/1000"}
        )
    )
    + '{"log_history": []}\n',
    "history": json.dumps([{"step": k, "learning_rate": linear(k - 1)} for k in STEPS]),
    "lightning": rows(
        lambda k, lr: f",{lr},{k},0.9\n0,,{k},", "epoch,lr-Adam,step,lr-Adam-momentum", lag=0
    ),
    "export": rows(lambda k, lr: f"1.7e9,{k},{single(lr)}", "Wall time,Step,Value"),
    "export-with-more": rows(lambda k, lr: f"1,{k},{single(lr)},x,", "Wall time,Step,Value,Run,"),
    "export-15-digits": rows(lambda k, lr: f"1,{k},{single(lr):.15g}", "Wall time,Step,Value"),
    "wandb": rows(
        lambda k, lr: f'"{k}","3","{lr}","0"',
        '"train/global_step","a - _step","a - train/learning_rate","a - train/learning_rate__MIN"',
    ),
    "spreadsheet": "\ufeffsep=;\nMy run;\n"
    + rows(lambda k, lr: f"{k:,};{as_a_spreadsheet(lr)}\r".replace("1,000", "1.000"), "Step;LR"),
    "newest-first": rows(lambda k, lr: f"{k}\t{lr}", "step\tlr", steps=STEPS[::-1]),
    "from-0-after-the-step": rows(lambda k, lr: f"{k - 1},{lr}", "step,lr", lag=0),
    "console-4": rows(entry, "Loading data, one epoch"),
    "console-5": rows(lambda k, lr: entry(k, f"{lr:.4g}", epoch=f"{k / 500:.4g}")),
    "console-twice": rows(lambda k, lr: f"{entry(k, lr)}\n[INFO] {entry(k, lr)}"),
    "console-first-step": rows(entry, steps=[1, *STEPS[:-1]]),
    "console-utf-16": rows(entry).encode("utf-16"),
    "console-bars": rows(lambda k, lr: f"\r{entry(k, lr)}\n\r 9%|#  | {k}/1000 [00:01<00:09]"),
    "megatron": rows(
        lambda k, lr: f" iteration {k:8}/ 1000 | consumed samples: 8 | learning rate: {lr:.3E} |",
        lag=0,
    ),
    "events": events(of_the_trainer()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_follows_its_plan_and_no_other(run, write, form):
    log = write("log", FORMS[form])
    result = run(f"check {PLAN} --log {log} --json")
    assert (result.codes, result.json["log"]["followed"]) == ([], True)
    assert result.json["log"]["points"] == 50
    assert "rounded epochs" not in " ".join(result.err.split())
    (finding,) = run(f"check {RUN} --warmup 130 --log {log} --json").json["findings"]
    assert "warmup of 100 steps, not 130" in finding["message"]


@pytest.mark.parametrize(
    "form", ["factory", "swift", "lightning", "export", "console-bars", "megatron", "events"]
)
def test_a_log_alone_shows_its_schedule(run, write, form):
    result = run(f"check --log {write('log', FORMS[form])}")
    assert result.out.startswith("All is well: 1,000 steps, warmup 100, linear,")


@pytest.mark.parametrize("form", ["factory", "export", "lightning", "console-4", "events"])
def test_a_run_that_is_still_writing(run, write, form):
    whole = FORMS[form]
    for cut in range(len(whole) // 2, len(whole) // 2 + 60, 3):
        result = run(f"check {PLAN} --log {write('log', whole[:cut])} --json")
        assert result.json["log"]["followed"], whole[:cut][-80:]


def test_a_console_needs_the_size_of_an_epoch_or_its_last_line(run, write):
    run(f"check --log {write('log', FORMS['console-4'])}").refused("no steps", "--N")
    last = {"train_runtime": 123.4567, "train_steps_per_second": 8.1, "epoch": 2.0}
    result = run(f"check --log {write('log', FORMS['console-4'] + str(last))}")
    assert result.out.startswith("All is well: 1,000 steps, warmup 100")


def test_a_console_is_compared_by_its_epochs_if_n_is_a_little_off(run, write):
    options = PLAN.replace("4000", "3950").replace("100", "10%")
    result = run(f"check {options} --log {write('log', FORMS['console-4'])} --json")
    assert result.json["log"]["followed"] and "rounded epochs" in " ".join(result.err.split())


def test_timms_summary_is_by_epochs(run, write):
    lrs = [0.1 * 0.5 ** (epoch // 3) for epoch in range(9)]
    write(
        "out/summary.csv",
        "epoch,train_loss,lr\n" + "".join(f"{n},2,{lr}\n" for n, lr in enumerate(lrs)),
    )
    keys = "sched: step\nlr: 0.1\nepochs: 9\nwarmup_epochs: 0\ndecay_rate: 0.5\nlr_cycle_limit: 1\n"
    write("out/args.yaml", f"{keys}decay_epochs: 3")
    assert run("check out").out.startswith("All is well: 9 epochs")
    assert run("check out --N 1280").out.startswith("All is well: 90 steps")
    write("out/args.yaml", f"{keys}decay_epochs: 4")
    assert run("check out --json").codes == ["log-mismatch"]


def test_several_lrs_that_differ_need_a_choice(run, write):
    write("log", rows(lambda k, lr: f"{k},{lr / 10},{lr}", "step,lr-SGD/pg1,lr-SGD/pg2", lag=0))
    run(f"check {PLAN} --log log").refused("lr-SGD/pg1", "lr-SGD/pg2", "--log-key")
    assert run(f"check {PLAN} --log log --log-key lr-SGD/pg2 --json").codes == []
    assert warmup_cli.check(log="log", log_key="lr-SGD/pg1").log.followed
    run(f"check {PLAN} --log log --log-key lr-SGD/pg3").refused("did you mean")
    run(f"check {PLAN} --log-key lr").refused("needs --log")


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        param("hello\nworld\n", "TensorBoard events, CSV or JSON lines", id="no-form"),
        param(bytes(range(256)) * 9, "the forms are", id="binary"),
        param("step,loss\n1,2\n", "no column of LRs", id="no-lr"),
        param("step,lr\n1,fast\n", "lr at step 1", id="no-number"),
        param("Step,a - lr,a - lr__MIN\n1,1,1\n", "x axis", id="wandb-step"),
        param("epoch,iter,lr\n0,5,1\n0,9,1\n1,5,1\n", "each epoch", id="within-epochs"),
        param('{"step": 1, "lr": 1}\n{"step": \n{}\n', "line", id="broken-line"),
        param('{"log_history": [], "a": "' + "x" * 2**22 + '"}', "1 MiB", id="huge-value"),
        param('{"log_history": [' + "[" * 10**5, "nested", id="deep"),
        param(events([]) + b"\xff" * 99, "damaged", id="events-length"),
    ],
)
def test_what_is_refused(run, write, content, mention):
    run(f"check {PLAN} --log {write('log', content)}").refused("log", mention)


def test_without_tensorboard_one_line_says_what_to_install(run, write, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorboard.compat.proto.event_pb2", None)
    run(f"check --log {write('log', FORMS['events'])}").refused("pip install tensorboard")


@pytest.mark.parametrize(
    ("module", "limit", "size"),
    [(reading, "LARGEST_LOG", len(FORMS["history"])), (points, "MOST_POINTS", 50)],
)
def test_a_log_at_a_limit_is_read(run, write, monkeypatch, module, limit, size):
    monkeypatch.setattr(module, limit, size)
    assert run(f"check {PLAN} --log {write('log', FORMS['history'])}").code == 0
    monkeypatch.setattr(module, limit, size - 1)
    run(f"check {PLAN} --log log").refused("limit")


@pytest.mark.parametrize("size", range(130, 140))
def test_a_state_reads_the_same_wherever_its_pieces_end(run, write, monkeypatch, size):
    monkeypatch.setattr(json_stream, "LARGEST_VALUE", size)
    checkpoint(write, "out", linear, 1000)
    assert run("check out --json").json["log"]["points"] == 100


class TestFolders:
    def test_the_latest_checkpoint_and_its_settings_are_found(self, run, write):
        checkpoint(write, "out", lambda step: 1.0, 900)
        checkpoint(write, "out", linear, 1000)
        write("out/config.json", '{"lr": 1, "epochs": 3}')
        for line in ("check out", "check --log out", "check out/checkpoint-1000"):
            assert run(line).out.startswith("All is well: 1,000 steps, warmup 100, hf.linear,")
        assert run("curve --log out --at 50 --format csv").out.endswith(f"1e-05,{linear(49)}\n")

    def test_options_and_configs_replace_the_saved_settings(self, run, write):
        checkpoint(write, "out", linear, 1000)
        write("c.yaml", "per_device_train_batch_size: 2\nlearning_rate: 2e-5\nwarmup_steps: 90")
        for given in ("--warmup 90", "c.yaml"):
            assert run(f"check --log out {given} --json").codes == ["log-mismatch"]

    def test_settings_that_cannot_be_read_leave_the_log_alone(self, run, write):
        write(f"{checkpoint(write, 'out', linear, 1000)}/training_args.bin", "junk")
        result = run("check out")
        assert "the fitted" in result.out and "not used" in " ".join(result.err.split())

    def test_a_repository_with_runs_in_it_is_still_gated(self, run, write):
        checkpoint(write, "out", linear, 1000)
        write("c.yaml", "per_device_train_batch_size: 2\nmax_steps: 50\nwarmup_steps: 60")
        assert run("check . --json").codes == ["warmup-exceeds-run"]

    @pytest.mark.parametrize("last", [1000, 340])
    def test_events_hold_their_arguments_and_their_epochs_tell_the_length(self, run, write, last):
        scalars = of_the_trainer(range(20, last + 1, 20))
        write("out/runs/a/events.out.tfevents.1.x", events(scalars, ARGUMENTS))
        assert run("check out").out.startswith("All is well: 1,000 steps, warmup 100, hf.linear,")

    def test_the_event_files_of_one_run_are_joined(self, run, write):
        parts = {
            7: of_the_trainer(range(5, 999, 5), lambda step: 1.0),  # an earlier run
            8: of_the_trainer(STEPS[:30]),
            9: of_the_trainer(STEPS[25:]),
            10: [(1000, "eval/loss", 1)],
        }
        for time, scalars in parts.items():
            write(f"out/{-time}/events.out.tfevents.{time}.x", events(scalars, ARGUMENTS))
        result = run("check out --json")
        assert (result.codes, result.json["log"]["points"]) == ([], 50)

    def test_a_folder_without_a_log(self, run, write):
        write("out/notes.txt", "x")
        run("check --log out").refused("holds no log", "trainer_state.json")
