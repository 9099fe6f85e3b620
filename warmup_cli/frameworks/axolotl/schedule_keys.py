"""The warmup and the scheduler, which axolotl works out before the Trainer sees them."""

import math
from fractions import Fraction

from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Derived
from ...settings.merge import Settings
from ...settings.quantities import rate_or_zero
from ...settings.remarks import Edit, overridden, remove, use
from ...sources.source import Source
from ...sources.values import Call, Unit, Unknown
from ...wording import shown
from ..caveats import Caveat, Effect, heed
from ..hf.schedule_keys import KWARGS, scheduler_type, set_floor, use_scheduler_type
from ..hf.trainer import WARMUP_RATIO, WARMUP_STEPS
from ..keys import Key
from ..recipe import Recipe, arguments_in, call_with, is_on
from ..run import count_run
from .trainer import EPOCHS

TYPE = Key("lr_scheduler", default="cosine")
FLOOR = "cosine_min_lr_ratio"
OWN_SCHEDULE_KEYS = ("lr_quadratic_warmup", "cosine_constant_lr_ratio", "jagged_restart_steps")
_DEFAULT_WARMUP, _MOST_DEFAULT_STEPS = Duration(Measure.SHARE, Fraction(3, 100)), 100
_ITS_OWN = "selects a schedule of axolotl's own, which is not known here"


def read_warmup(recipe: Recipe, rl: str, by_trainer: bool) -> None:
    source = recipe.source
    key = WARMUP_STEPS if source.has(WARMUP_STEPS.name) else WARMUP_RATIO
    origin, is_given = source.origin(key.name, key.unit), source.has(key.name)
    stated = recipe.value_of(key) if is_given else _DEFAULT_WARMUP
    is_share = stated.measure is Measure.SHARE
    streams = is_on(source, "streaming") or source.get("pretraining_dataset")

    def warmup(settings: Settings) -> Duration | Unknown:
        if is_share and by_trainer:
            return stated
        run = count_run(settings)
        plain_steps = steps = run.steps_of(stated, key.name)
        if is_share and key is WARMUP_STEPS:
            steps = math.ceil(run.total * float(stated.amount))
        elif is_share and recipe.holds(Fields.steps, settings) and not streams:
            by_epochs = recipe.steps_of_epochs(EPOCHS, settings)
            if by_epochs is None:
                hidden = settings.why_unknown(Fields.samples)
                size = settings.option(Fields.iters_per_epoch if hidden else Fields.samples)
                return Unknown(
                    f"{origin.place}: the warmup is a share of num_epochs, if that ends before"
                    f" max_steps, and the length of an epoch needs {size}"
                )
            steps = int(float(stated.amount) * (by_epochs if rl else min(by_epochs, run.total)))
        if not is_given:
            steps = min(steps, _MOST_DEFAULT_STEPS)
        if steps == 1:
            steps = 2
        return stated if steps == plain_steps else Duration(Measure.STEPS, steps)

    recipe.set(Fields.warmup, Derived(warmup), origin)
    if is_share and key is WARMUP_STEPS:
        recipe.remark(
            "warmup_steps below 1 is read as a share, as transformers reads it; axolotl 0.18"
            " declares it whole",
            about=Fields.warmup,
        )
    if key is WARMUP_STEPS and recipe.value_of(WARMUP_RATIO).amount:
        if stated.amount:
            raise recipe.rejects(key.name, "warmup_steps beside warmup_ratio")
        message = "warmup_ratio has no effect: warmup_steps (0) wins."
        ratio = source.origin(WARMUP_RATIO.name)
        recipe.remark(overridden(ratio, message, remove(origin), remove(ratio)), Fields.warmup)


def read_schedule(recipe: Recipe, rl: str) -> None:
    source, name = recipe.source, scheduler_type(recipe, TYPE)
    floor_origin = source.origin(FLOOR, Unit.SHARE_OF_LR)
    floor = source.read(FLOOR, rate_or_zero, 0)
    if name == "one_cycle":
        recipe.set(Fields.sched, Derived(lambda settings: _one_cycle(source, settings)), TYPE.name)
    elif floor and name == "cosine":
        set_floor(recipe, floor, floor_origin)
        recipe.set(Fields.sched, Call("hf.cosine_with_min_lr"), TYPE.name)
    else:
        use_scheduler_type(recipe, TYPE)
    if floor and name not in ("cosine", "rex"):
        message = f"{FLOOR} has no effect: {TYPE.name} is {shown(name)}."
        cosine = use(Edit(source.origin(TYPE.name), "cosine"), otherwise=f"remove {FLOOR}")
        recipe.remark(overridden(floor_origin, message, cosine, remove(floor_origin)), Fields.sched)
    quadratic, constant_ratio, jagged = OWN_SCHEDULE_KEYS
    in_force = {
        TYPE.name: name == "rex",
        quadratic: name == "cosine" and not rl,
        constant_ratio: name == "cosine" and floor,
        jagged: not rl,
    }
    heed(
        recipe, [Caveat(key, Effect.HIDES_SCHEDULE, _ITS_OWN) for key in in_force if in_force[key]]
    )


def _one_cycle(source: Source, settings: Settings) -> Call:
    run, warmup = count_run(settings), settings.origin(Fields.warmup)
    rise = run.steps_of(settings.warmup or NO_WARMUP, warmup.key) / run.total
    call = call_with("torch.OneCycleLR", source, KWARGS, arguments_in(source, KWARGS))
    return call._replace(
        keywords={"pct_start": float(rise), **call.keywords},
        origins={"pct_start": warmup, **call.origins},
    )
