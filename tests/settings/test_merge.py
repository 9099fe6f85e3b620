import pytest

from warmup_cli.core.errors import Missing
from warmup_cli.settings.fields import Fields
from warmup_cli.settings.layers import Adjusted, Beside, Derived, Given, Layer, Options
from warmup_cli.settings.merge import merge
from warmup_cli.settings.naming import AS_FLAGS
from warmup_cli.sources.values import YAML, Call, Origin, Unknown, Via


def file_layer(beside=Beside.ANY_SCHEDULE, **values):
    layer = Layer("a framework")
    for line, (name, value) in enumerate(values.items(), 1):
        origin = Origin(f"key_{name}", Via.KEY, YAML, file="c.yaml", line=line)
        holds = Beside.ANY_SCHEDULE if name == "sched" else beside
        layer.given[getattr(Fields, name)] = Given(value, origin, holds)
    return layer


def merged(*files, **options):
    return merge([Options(options, AS_FLAGS), *files], AS_FLAGS)


def test_the_first_layer_that_gives_a_value_wins():
    settings = merged(file_layer(batch=2, accum=3), file_layer(accum=4, seq_len=5), batch="1k")
    assert (settings.batch, settings.accum, settings.seq_len) == (1000, 3, 5)
    assert settings.samples is None
    assert [settings.name(field) for field in (Fields.batch, Fields.accum, Fields.samples)] == [
        "--B",
        "key_accum",
        "--N",
    ]
    assert settings.origin(Fields.accum).line == 2
    assert settings.outranks(Fields.batch, Fields.accum)
    assert not settings.outranks(Fields.accum, Fields.batch)


@pytest.mark.parametrize(
    ("option", "replaced"),
    [("epochs", "steps"), ("steps", "epochs"), ("global_batch", "accum"), ("lr", "base_batch")],
)
def test_an_option_replaces_what_says_the_same_beneath_it_but_not_beside_it(option, replaced):
    assert getattr(merged(file_layer(**{replaced: 7}), **{option: 2}), replaced) is None
    assert getattr(merged(**{option: 2, replaced: 7}), replaced) == 7


@pytest.mark.parametrize(
    ("beside", "own", "other"),
    [(Beside.ANY_SCHEDULE, 1, 1), (Beside.OWN_SCHEDULE, 1, None), (Beside.OTHER_SCHEDULE, None, 1)],
)
def test_a_value_can_hold_for_one_schedule_only(beside, own, other):
    layer = file_layer(beside, min_lr=1, sched=Call("linear"))
    assert (merged(layer).min_lr, merged(layer, sched="cosine").min_lr) == (own, other)


def test_an_unknown_value_raises_until_an_option_replaces_it():
    layer = file_layer(lr=Unknown("it comes from $1"))
    with pytest.raises(Missing, match="it comes from"):
        _ = merged(layer).lr
    assert merged(layer).known(Fields.lr) is None
    assert merged(layer, lr=0.5).lr == 0.5


def test_derived_and_adjusted_values_follow_the_merged_ones():
    layer = file_layer(accum=Derived(lambda settings: 16 // settings.batch))
    layer.adjust(Fields.samples, lambda rows, settings: Adjusted(rows - 10, "10 are held out"))
    settings = merged(layer, batch=4, samples=100)
    assert (settings.accum, settings.samples) == (4, 90)
    assert settings.notes() == ["10 are held out"]
    changed = settings.with_values({Fields.batch: 8, Fields.samples: 50})
    assert (changed.accum, changed.samples, settings.accum) == (2, 40, 4)


def test_a_remark_about_a_value_goes_with_it():
    layer = file_layer(lr=0.1)
    layer.remark("about the LR", about=Fields.lr)
    assert merged(layer).notes() == ["about the LR"]
    assert merged(layer, lr=1).notes() == []
