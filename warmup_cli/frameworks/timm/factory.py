"""What create_scheduler_v2 makes of args.yaml: a scheduler, and epochs beyond `epochs`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...core.errors import UnknownLength
from ...core.exact import Exact, plain, ratio
from ...core.warmup import NO_WARMUP, Duration, Measure
from ...settings.fields import Fields
from ...settings.layers import Adjusted, Derived
from ...settings.merge import Settings
from ...settings.quantities import amount, amount_or_zero, count, count_or_zero, literal
from ...settings.remarks import Rejected
from ...sources.source import Source
from ...sources.values import Call, Unit, Unknown
from ...wording import shown, suggestion
from ..keys import Key
from ..recipe import Recipe, is_on
from ..run import Run, count_run
from .scheduler_keys import (
    COSINE_OF_0_4,
    CYCLE_LIMIT,
    CYCLE_MUL,
    DECAY_LENGTH,
    DECAY_SHARE,
    OF_EVERY_SCHEDULER,
    SCHEDULERS,
    TIMESCALE,
)
from .schedulers import cycles_length
from .trainer import EPOCHS, ON_UPDATES, WARMUP


class _Timing(NamedTuple):
    """The run before the scheduler lengthens it."""

    run: Run
    epochs: Exact
    ticks_per_epoch: Exact
    in_epochs: bool
    warmup_epochs: Exact


def use_factory(recipe: Recipe, name: str) -> None:
    factory = _Factory(recipe.source, name)
    recipe.set(Fields.sched, Derived(factory.call), "sched")
    recipe.set(Fields.added_epochs, Derived(factory.added_epochs), "cooldown_epochs")
    recipe.set(Fields.cooldown_epochs, factory.cooldown, "cooldown_epochs")
    recipe.adjust(Fields.warmup, _fixed_before_the_run_grows)
    recipe.note(_note_added_epochs)


def _run_as_stated(settings: Settings) -> Run:
    return count_run(settings.with_values({Fields.added_epochs: None}))


def _fixed_before_the_run_grows(warmup: Duration, settings: Settings) -> Adjusted:
    if warmup.measure is Measure.EPOCHS:
        return Adjusted(warmup)
    steps = _run_as_stated(settings).steps_of(warmup, settings.name(Fields.warmup))
    return Adjusted(Duration(Measure.STEPS, steps))


def _note_added_epochs(settings: Settings) -> Iterator[str]:
    if settings.epochs and settings.added_epochs:
        yield (
            f"cooldown, cycles and a prefixed warmup add {plain(settings.added_epochs):,} epochs to"
            f" {plain(settings.epochs):,}"
        )


class _Factory:
    def __init__(self, source: Source, name: str) -> None:
        self.source = source
        self.name = name
        # A dump from 0.4 has every key of its day, and none of the later ones.
        self.is_of_0_4 = (
            source.has("log_interval")
            and source.has(CYCLE_MUL.name)
            and not source.has("lr_cycle_decay")
        )
        self.scheduler = SCHEDULERS.get(name, SCHEDULERS["constant"])
        if name == "cosine" and self.is_of_0_4:
            self.scheduler = COSINE_OF_0_4
        has_cooldown = self.scheduler.has_cooldown
        self.cooldown = source.read("cooldown_epochs", count_or_zero, 0) if has_cooldown else 0

    def _timing(self, settings: Settings) -> _Timing:
        run = _run_as_stated(settings)
        per_epoch, epochs, option = run.sizes.per_epoch, run.epochs, settings.option
        if not per_epoch or not epochs:
            raise UnknownLength(
                f"{self.source.path} counts in epochs: give {option(Fields.samples)} or"
                f" {option(Fields.iters_per_epoch)}"
            )
        interval = settings.interval or ("step" if is_on(self.source, ON_UPDATES.name) else "epoch")
        warmup = settings.warmup or NO_WARMUP
        warmup_epochs = warmup.amount
        if warmup.measure is Measure.STEPS:
            warmup_epochs = ratio(warmup.amount, per_epoch)
            warmup_epochs = math.ceil(warmup_epochs) if interval == "epoch" else warmup_epochs
        return _Timing(
            run,
            epochs=epochs,
            ticks_per_epoch=per_epoch if interval == "step" else 1,
            in_epochs=interval != "step",
            warmup_epochs=warmup_epochs,
        )

    def call(self, settings: Settings) -> Call | Unknown:
        source = self.source
        origin = source.origin("sched")
        if self.name == "plateau":
            return Unknown(f"{origin.place}: plateau depends on the loss")
        if self.name == "tanh" and self.is_of_0_4:
            return Unknown(f"{origin.place}: the curve of timm 0.4's tanh is not known here")
        if self.name not in SCHEDULERS:
            hint = suggestion(self.name, SCHEDULERS)
            raise Rejected(f"timm has no sched {shown(self.name)}; {hint}", origin)
        timing = self._timing(settings)
        ticks = timing.ticks_per_epoch
        keys = {**self.scheduler.keys, **OF_EVERY_SCHEDULER}
        arguments = {
            argument: literal(source.get(key.name)) if source.has(key.name) else key.default
            for argument, key in keys.items()
        }
        arguments["warmup_t"] = plain(timing.warmup_epochs * ticks)
        arguments["t_in_epochs"] = timing.in_epochs
        if self.scheduler.has_cycles:
            arguments["t_initial"] = plain(timing.epochs * ticks)
        elif self.scheduler.stable_fn:
            arguments |= self._stable_and_decay(timing, is_on(source, "warmup_prefix"))
            del arguments["warmup_prefix"], keys["warmup_prefix"]
        else:
            label = source.label(keys["decay_t"].name)
            arguments["decay_t"] = _scaled(arguments["decay_t"], ticks, label)
        if source.has("lr_noise"):
            shares = literal(source.get("lr_noise"))
            noisy = _scaled(shares, timing.epochs * ticks, source.label("lr_noise"))
            is_single = isinstance(noisy, list) and len(noisy) == 1
            arguments["noise_range_t"] = (
                noisy[0] if isinstance(noisy, list) and is_single else noisy
            )
        keys |= {
            "warmup_t": WARMUP,
            "t_initial": EPOCHS._replace(unit=Unit.EPOCHS),
            "noise_range_t": Key("lr_noise"),
        }
        origins = {argument: source.origin(key.name, key.unit) for argument, key in keys.items()}
        return Call(self.scheduler.name, keywords=arguments, origins=origins)

    def _stable_and_decay(self, timing: _Timing, is_prefixed: bool) -> dict[str, object]:
        """The warmup always comes first here: warmup_prefix only adds it to the epochs."""
        source, ticks = self.source, timing.ticks_per_epoch
        if timing.warmup_epochs % 1 and source.read(WARMUP.name, amount_or_zero, 0) % 1:
            raise Rejected(
                f"timm refuses a {WARMUP.name} that is not whole: {self.name} then gives train.py a"
                " float for its number of epochs",
                source.origin(WARMUP.name),
            )
        length = plain((timing.epochs - (0 if is_prefixed else timing.warmup_epochs)) * ticks)
        stated = float(source.read(DECAY_LENGTH.name, amount_or_zero, DECAY_SHARE))
        decay = round(stated * (length if stated < 1 else plain(ticks)))
        if not 0 < decay <= length:
            raise Rejected(
                f"timm refuses {DECAY_LENGTH.name}: a decay of {decay:,} must be above 0 and fit in"
                f" the {max(0, length):,} {'epochs' if timing.in_epochs else 'steps'} after warmup",
                source.origin(DECAY_LENGTH.name),
            )
        arguments = {"t_initial": length, "decay_t": decay, "stable_fn": self.scheduler.stable_fn}
        if "stable_timescale" in self.scheduler.keys and source.has(TIMESCALE.name):
            epochs = literal(source.get(TIMESCALE.name))
            arguments["stable_timescale"] = _scaled(epochs, ticks, source.label(TIMESCALE.name))
        return arguments

    def added_epochs(self, settings: Settings) -> Exact:
        """train.py runs every cycle, then the cooldown; a prefixed warmup comes on top."""
        source, timing = self.source, self._timing(settings)
        if not timing.run.by_epochs:
            return 0
        total, ticks = timing.epochs, timing.ticks_per_epoch
        if self.scheduler.has_cycles:
            mul, limit = (
                source.read(CYCLE_MUL.name, amount, 1),
                source.read(CYCLE_LIMIT.name, count_or_zero, 1),
            )
            cycles = cycles_length(plain(timing.epochs * ticks), float(mul), limit)
            total = ratio(count(cycles, source.label("the length of lr_cycle_limit cycles")), ticks)
        if is_on(source, "warmup_prefix"):
            total += timing.warmup_epochs
        return math.floor(total) + self.cooldown - timing.epochs


def _scaled(value: object, ticks: Exact, name: str) -> object:
    if isinstance(value, list):
        return [_scaled(item, ticks, name) for item in value]
    return float(amount_or_zero(value, name)) * plain(ticks)  # in floats, as timm does
