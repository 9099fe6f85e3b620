import csv
import io

BASE = "sweep --N 52002 --B 4 --E 3 --warmup 3%"


def test_each_row_is_what_plan_gives(run):
    rows = run("sweep --N 52002 --B 2,4 --E 1,2.5 --W 1,8 --trainer accelerate --json").json
    assert len(rows) == 8
    for row in rows:
        options = f"--B {row['batch']} --E {row['epochs']} --W {row['world_size']}"
        assert (
            run(f"plan --N 52002 {options} --trainer accelerate --json").json.items() <= row.items()
        )


def test_an_impossible_cell_is_marked_and_the_others_print(run):
    result = run(f"{BASE} --W 2,3,8 --global-batch 128 --format csv")
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert result.code == 1
    assert [(row["accum"], row["total_steps"]) for row in rows] == [
        ("16", "1221"),
        ("", ""),
        ("4", "1221"),
    ]
    assert "120 or 132" in rows[1]["error"]
    assert "impossible" in run(f"{BASE} --W 3 --global-batch 128").out


def test_the_table_says_how_to_keep_the_schedule(run):
    assert "--global-batch 32" in run(f"{BASE} --A 8 --W 1,2,4,8").err
    assert run(f"{BASE} --global-batch 32 --W 1,2,4,8").err == ""


def test_a_config_is_applied_to_each_cell(run, write):
    write("c.yaml", "per_device_train_batch_size: 5\nnum_train_epochs: 2\nval_size: 200")
    assert [row["total_steps"] for row in run("sweep c.yaml --N 1200 --W 1,4 --json").json] == [
        400,
        100,
    ]


def test_bad_input(run):
    hundred = ",".join(map(str, range(1, 101)))
    run(f"sweep --N 9 --B {hundred} --A {hundred} --E {hundred}").refused("1,000,000", "200,000")
    run("sweep --N 100 --B 1,2").refused("--E")
    run("sweep --N 100 --B 1,x --E 1").refused("--B")
    run("sweep --N 100 --B 1,024 --E 1").refused("ambiguous")


def test_a_comma_outside_the_lists_and_a_repeated_option_are_refused(run):
    run("sweep --N 52002 --B 4 --steps 100,200").refused("--steps", "one value")
    run("sweep --N 52002 --E 1 --B 4 --B 8").refused("--B", "more than once")
    assert len(run("sweep --steps 99 --B 1,2 --json --sched", "wsd(10, 'cosine')").json) == 2


def test_a_files_name_stays_text_in_the_csv(run, write):
    name = write("\x1b[2J.yaml", "per_device_train_batch_size: 5\ntp_size: 2")
    out = run("sweep --N 1200 --W 2,3 --format csv", name).out
    assert "\\x1b[2J.yaml" in out and "\x1b" not in out
