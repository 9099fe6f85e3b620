import csv
import io
import sys

import pytest


def steps(run, options):
    return run(f"curve --steps 1000 --json {options}").json["steps"]


def test_choosing_steps(run):
    assert steps(run, "--at 5,0,26.5,2k") == [5, 0, 26.5, 2000]
    assert steps(run, "--points 4") == [0, 333, 666, 999]
    assert steps(run, "--every 400") == [0, 400, 800]
    assert steps(run, "--range 998:1002") == [998, 999, 1000, 1001, 1002]
    assert steps(run, "--range 990: --every 5") == [990, 995]


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("--at -1", "--at"),
        ("--at 1,000", "--at"),
        ("--at 1 --points 2", "only one"),
        ("--points 0", "--points"),
        ("--range 5", "--range"),
        ("--range 9:3", "--range"),
        ("--get lr", "--at"),
        ("--get loss --at 1", "lr"),
        ("--format chart --at 1", "--range"),
        ("--steps 1T --every 1", "--format csv"),
        ("--N 100", "--B"),
        ("--interval epoch --sched 'StepLR(opt, 3)'", "--interval"),
        ("--plot curve.gif", ".png"),
    ],
)
def test_bad_input(run, options, mention):
    run(f"curve {options}").refused(mention)


def test_the_table_names_its_landmarks(run):
    rows = [line.split() for line in run("curve --sched 'sgdr(300)'").out.splitlines()]
    named = {int(row[0]): " ".join(row[2:]) for row in rows if row[2:] and row[0].isdigit()}
    assert named == {
        0: "start",
        99: "last of warmup",
        100: "warmup ends",
        399: "cycle ends",
        400: "restart 1",
        699: "cycle ends",
        700: "restart 2",
        999: "last step",
    }


def test_csv_has_every_step_and_a_column_for_each_schedule(run):
    single = run("curve --steps 5000 --warmup 0 --lr 1 --sched linear --format csv").out
    assert single.splitlines() == ["step,lr", *(f"{t},{1 - t / 5000}" for t in range(5000))]
    both = run("curve --format csv --sched 'polynomial(1)' --sched 'polynomial(3)' --sched wsd").out
    assert next(csv.reader(io.StringIO(both))) == ["step", "polynomial#1", "polynomial#2", "wsd"]


def test_get_prints_bare_values(run):
    assert run("curve --steps 1000 --at 50,100 --get lr").out == "0.0005\n0.001\n"


def test_sparklines_share_one_scale(run):
    line = "curve --format spark --lr 1 --sched constant --sched 'deepspeed.WarmupLR(0.5, 0.5, 2)'"
    high, low = run(line).out.splitlines()
    assert (high[-1], low[-1]) == ("█", "▅")


@pytest.mark.parametrize("columns", [40, 80])
@pytest.mark.parametrize("kind", ["spark", "chart"])
def test_drawings_fit_and_can_be_ascii(run, monkeypatch, columns, kind):
    monkeypatch.setenv("COLUMNS", str(columns))
    out = run(
        f"curve --steps 1T --sched sgdr --sched timm.CosineLRScheduler --format {kind} --ascii"
    ).out
    assert out.isascii()
    assert max(map(len, out.splitlines())) == columns


def test_a_short_warmup_a_short_peak_and_many_restarts_stay_visible(run):
    def spark(sched):
        return run("curve --steps 100k --warmup 0.1% --format spark --sched", sched).out.strip()

    assert spark("cosine").startswith("▁█")
    assert spark("exponential(0.9)").startswith("▁█▁")
    assert spark("sgdr(999)").count("▁█") >= 35
    chart = run("curve --steps 100k --warmup 0.1% --format chart --sched 'sgdr(999)'").out
    assert "99 restarts" in chart
    assert "^ warmup ends at 100" in chart


@pytest.mark.parametrize(
    ("name", "magic"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")]
)
def test_plot(run, tmp_path, name, magic):
    assert run(f"curve --sched cosine --sched wsd --plot {tmp_path / name}").code == 0
    picture = (tmp_path / name).read_bytes()
    assert picture.startswith(magic)
    if name.endswith("svg"):
        assert all(
            word in picture for word in (b"Optimizer step", b"Learning rate", b"wsd", b"warmup")
        )


def test_a_failed_plot_leaves_the_old_file(run, tmp_path, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.png").write_text("old")
    monkeypatch.setattr("pathlib.Path.write_bytes", write_half)
    run(f"curve --plot {tmp_path}/a.png").refused("No space left")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_plot_without_matplotlib_says_how_to_install_it(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    run(f"curve --plot {tmp_path}/a.png").refused('pip install ".[plot]"')


def test_a_refused_curve_leaves_the_old_picture(run, write, tmp_path):
    run(f"curve --steps 1M --every 1 --plot {write('lr.png', 'old')}").refused("100,000 rows")
    assert (tmp_path / "lr.png").read_text() == "old"


def test_explain_covers_every_schedule(run):
    explained = run("curve --steps 100 --sched wsd --sched hf.linear --json --explain").err
    assert "wsd(decay='20%'" in explained and "hf.linear(num_warmup_steps=10" in explained


def test_what_was_assumed_is_marked_in_every_format(run):
    assert run("curve --N 100 --B 2 --E 1").out.splitlines()[:2] == [
        "cosine (assumed)",
        "50 steps, warmup 10, peak LR 0.001 (assumed), W = 1 (assumed)",
    ]
    assert run("curve --steps 50 --json").err.count("is assumed") == 2
    assert "assumed" not in "".join(run("curve --steps 50 --lr 1 --sched linear")[1:])


def test_a_step_at_which_a_curve_is_not_known_prints_nothing(run):
    run("curve --steps 100 --sched espnet.WarmupStepLR --at 0,2.5 --json").refused("whole steps")
