"""What `check` reports of files: where, what it leaves out, and what it could not check."""

import pytest
from pytest import param

BY_EPOCHS = "per_device_train_batch_size: 2\nnum_train_epochs: 3\n"
TWO_FAULTS = "per_device_train_batch_size: 2\nmax_steps: 50\n\nwarmup_steps: 60\nlearning_rate: 2.0"
EXCEEDS, IMPLAUSIBLE = "warmup-exceeds-run", "lr-implausible"


def places(result):
    return [(each["code"], each.get("file"), each.get("line")) for each in result.json["findings"]]


@pytest.mark.parametrize(
    ("options", "codes", "exit_code"),
    [
        param("", [EXCEEDS, IMPLAUSIBLE], 1, id="nothing"),
        param("--ignore rebounds", [EXCEEDS, IMPLAUSIBLE], 1, id="another"),
        param(f"--ignore {IMPLAUSIBLE}", [EXCEEDS], 1, id="the-warning"),
        param(f"--ignore {EXCEEDS}", [IMPLAUSIBLE], 0, id="the-error"),
        param(f"--ignore {EXCEEDS} --strict", [IMPLAUSIBLE], 1, id="the-error-under-strict"),
        param(f"--ignore {EXCEEDS},{IMPLAUSIBLE} --strict", [], 0, id="both"),
    ],
)
def test_ignore(run, write, options, codes, exit_code):
    result = run(f"check {write('c.yaml', TWO_FAULTS)} --json {options}")
    assert (result.codes, result.code) == (codes, exit_code)


def test_an_unknown_code_is_refused(run):
    run("check --steps 100 --ignore ends-erly").refused("--ignore", "ends-early")


def test_a_finding_points_at_the_key_at_fault(run, write):
    config = write("c.yaml", TWO_FAULTS)
    assert places(run(f"check {config} --json")) == [(EXCEEDS, config, 4), (IMPLAUSIBLE, config, 5)]
    assert "c.yaml:4" in run(f"check {config}").out


def test_a_finding_in_a_linked_file_points_there(run, write):
    write("ds.json", '{"scheduler": {"type": "WarmupLR", "params": {\n\n"warmup_num_steps": 70}}}')
    write("c.yaml", "per_device_train_batch_size: 2\nmax_steps: 50\ndeepspeed: ds.json")
    result = run("check c.yaml --json --ignore config-rejected")
    assert places(result) == [(EXCEEDS, "ds.json", 3)]


def test_a_finding_from_flags_has_no_place(run):
    assert places(run("check --steps 50 --warmup 60 --json")) == [(EXCEEDS, None, None)]


@pytest.mark.parametrize(
    ("keys", "codes"),
    [
        param("warmup_steps: 900000", [], id="warmup-needs-the-length"),
        param("learning_rate: 2.0\nwarmup_steps: 900000000", [IMPLAUSIBLE], id="lr"),
        param("warmup_ratio: 0.1\nlr_scheduler_type: constant", ["warmup-ignored"], id="unread"),
        param(
            "lr_scheduler_type: cosine_with_min_lr\nlr_scheduler_kwargs: {min_lr: 0.1}",
            ["decay-unfinished"],
            id="floor",
        ),
    ],
)
def test_without_n_what_holds_at_any_length_is_checked(run, write, keys, codes):
    result = run(f"check {write('c.yaml', BY_EPOCHS + keys)} --json")
    (unchecked,) = result.json["unchecked"]
    assert (result.code, result.codes, unchecked["file"]) == (0, codes, "c.yaml")
    assert "--N" in unchecked["reason"]
    for finding in result.json["findings"]:  # the length that stands in is never told
        assert finding["fix"].startswith("use ") and " and " not in finding["fix"]
        assert " steps" not in finding["message"] + finding["fix"]


@pytest.mark.parametrize(
    ("ratio", "codes"),
    [(0.2, []), (0.21, ["warmup-dominates"]), (0.99, ["warmup-dominates"]), (1, [EXCEEDS])],
)
def test_without_n_a_share_of_warmup_is_judged(run, write, ratio, codes):
    assert (
        run(f"check {write('c.yaml', f'{BY_EPOCHS}warmup_ratio: {ratio}')} --json").codes == codes
    )


@pytest.mark.parametrize(
    ("options", "exit_code", "start"),
    [
        param("", 0, "No finding in what could be checked.\nNot checked:", id="without-N"),
        param("--strict", 1, "No finding in what could be checked.", id="strict-without-N"),
        param("--strict --N 200", 0, "All is well: 300 steps", id="strict-with-N"),
    ],
)
def test_what_is_unchecked_fails_only_under_strict(run, write, options, exit_code, start):
    result = run(f"check {write('c.yaml', BY_EPOCHS)} {options}")
    assert (result.code, result.out[: len(start)]) == (exit_code, start)


@pytest.fixture
def several(write):
    write("sound.yaml", "per_device_train_batch_size: 2\nmax_steps: 50")
    write("faulty.yaml", TWO_FAULTS)
    write("refused.yaml", f"{BY_EPOCHS}lr_scheduler_type: cosine_with_min_lr")
    write("open.yaml", BY_EPOCHS)
    write("foreign.yaml", "epochs: 7\nlr: 0.1")


@pytest.mark.usefixtures("several")
class TestSeveralFiles:
    def test_each_is_reported(self, run):
        result = run("check sound.yaml refused.yaml foreign.yaml faulty.yaml open.yaml --json")
        assert [place[:2] for place in places(result)] == [
            ("config-rejected", "refused.yaml"),
            (EXCEEDS, "faulty.yaml"),
            (IMPLAUSIBLE, "faulty.yaml"),
        ]
        assert [each["file"] for each in result.json["unchecked"]] == ["foreign.yaml", "open.yaml"]

    @pytest.mark.parametrize(
        ("others", "exit_code"),
        [
            param("refused.yaml", 1, id="rejected"),
            param("refused.yaml --ignore config-rejected", 0, id="rejected-but-ignored"),
            param("foreign.yaml open.yaml", 0, id="unchecked"),
            param("foreign.yaml --strict", 1, id="unchecked-under-strict"),
            param("open.yaml --N 200 --strict", 0, id="options-reach-each"),
        ],
    )
    def test_the_exit_code(self, run, others, exit_code):
        assert run(f"check sound.yaml {others}").code == exit_code

    @pytest.mark.parametrize(
        ("line", "mention"),
        [
            param("refused.yaml", "min_lr", id="rejected-alone"),
            param("sound.yaml absent.yaml", "absent.yaml", id="absent"),
            param("sound.yaml open.yaml --log state.json", "one config", id="one-log"),
        ],
    )
    def test_what_is_bad_input(self, run, line, mention):
        run(f"check {line}").refused(mention)
