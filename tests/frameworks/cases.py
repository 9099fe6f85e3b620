"""Tables of configs. Expected values follow from the frameworks' rules, never from our output."""

import pytest
import yaml

HIDDEN = ("hides the number of steps", "--iters-per-epoch")
NOT_READ = "which is not read here"
EARLY = "may end the run early"
OTHER_LR = "gives some weights another LR"
OVERRIDDEN = "setting-overridden"


def mapping(keys):
    return yaml.safe_load(f"{{{keys}}}") if isinstance(keys, str) else keys


def case(name, keys="", options="", N=1000, **expected):
    """`keys` change the table's config, as YAML or a dict; null removes one.

    What is expected is any field of the plan, or:
    note, no_note      words in the plan's notes, or not in them
    finding            the code of its only finding, then words in it; otherwise there is none
    error, curve_error words in the refusal of `plan`, or of `curve`
    lrs                the LR at some steps
    printed            keys of `--format config`, as YAML; null for one that is absent
    """
    return pytest.param(mapping(keys), f"--N {N} {options}" if N else options, expected, id=name)


def cases(*rows):
    return pytest.mark.parametrize(("keys", "options", "expected"), rows)
