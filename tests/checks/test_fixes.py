"""Following a fix clears its finding and raises no other.

The edits are applied here as a user would apply them, to the command line and to the files, and
not by the code that the product tries its fixes with.
"""

import ast
import copy
import json
from collections import Counter
from random import Random

import pytest
import yaml

import warmup_cli
from tests.random_runs import a_call_run, a_config_run, with_key
from warmup_cli.sources.values import Via


def with_argument(text, edit):
    call = top = ast.parse(text if "(" in text else f"{text}()", mode="eval").body
    if edit.origin.path:
        parts = next(each.value for each in call.keywords if each.arg == edit.origin.path[0])
        call = parts.elts[int(edit.origin.path[1])]
    value = list(edit.value) if isinstance(edit.value, tuple) else edit.value
    if text.startswith("hf.get_scheduler") and not edit.origin.key.endswith(
        ("training_steps", "warmup_steps")
    ):
        kwargs = next(
            (each.value for each in call.keywords if "kwargs" in each.arg), ast.Dict([], [])
        )
        value = ast.literal_eval(kwargs) | {edit.origin.key: value}
        edit = edit._replace(origin=edit.origin._replace(key="scheduler_specific_kwargs"))
    call.keywords = [each for each in call.keywords if each.arg != edit.origin.key]
    call.keywords.append(ast.keyword(edit.origin.key, ast.parse(repr(value), mode="eval").body))
    return ast.unparse(top)


def followed(finding, options, files):
    options, files = dict(options), copy.deepcopy(files)
    for edit in finding.edits:
        origin = edit.origin
        if origin.via is Via.ARGUMENT:
            options["sched"] = with_argument(options["sched"], edit)
        elif origin.via is Via.OPTION:
            options[origin.key] = edit.value
        else:
            value = list(edit.value) if isinstance(edit.value, tuple) else edit.value
            with_key(files[origin.file], origin.path, value)
    return options, files


def findings_of(write, options, files):
    for name, content in files.items():
        write(name, json.dumps(content) if name.endswith(".json") else yaml.safe_dump(content))
    return warmup_cli.check(config=next(iter(files), None), **options).findings


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("draw", [a_call_run, a_config_run], ids=["calls", "configs"])
def test_following_a_fix_clears_its_finding_and_raises_no_other(write, draw, seed):
    random, tried, without_edits = Random(seed), Counter(), []
    for _ in range(150):
        options, files = draw(random)
        try:
            findings = findings_of(write, options, files)
        except warmup_cli.InputError:  # the dice also draw what a real trainer refuses
            continue
        before = Counter(finding.code for finding in findings)
        for finding in findings:
            if not finding.edits and "the function" in finding.fix:  # only its author can edit it
                continue
            if not finding.edits:
                without_edits.append((finding, options, files))
                continue
            after = findings_of(write, *followed(finding, options, files))
            left = Counter(each.code for each in after)
            assert left <= before - Counter([finding.code]), (finding, options, files, after)
            assert all(str(edit) in finding.fix for edit in finding.edits if edit.value is not None)
            tried[finding.code] += 1
    assert tried.total() >= 30 and len(tried) >= 5
    assert len(without_edits) <= tried.total() // 30, without_edits
