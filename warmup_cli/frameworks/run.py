"""From settings to a counted run: what is missing or contradictory is said here."""

import math
from typing import NamedTuple

from ..core.counts import Sizes, count_steps, steps_in_epochs
from ..core.errors import ImpossibleRun, InputError, UnknownLength
from ..core.exact import LIMIT, Exact, ceil_div, plain, ratio
from ..core.warmup import Duration, Measure, steps_of
from ..settings.fields import Fields
from ..settings.merge import Settings
from ..settings.naming import Naming
from ..sources.values import PYTHON
from .registry import find_trainer
from .trainer import Trainer

DEFAULT_LR = 1e-3
ANY_LENGTH = 10**9  # stands in for a length that is not known: no warmup fails to fit it


class Run(NamedTuple):
    trainer: Trainer
    sizes: Sizes
    accum: int | None
    seq_len: int | None
    by_epochs: bool  # whether the epochs decided the length
    option: Naming

    @property
    def total(self) -> int:
        return self.sizes.total

    @property
    def epochs(self) -> Exact | None:
        sizes = self.sizes
        if self.by_epochs:
            return sizes.epochs
        return ratio(sizes.total, sizes.per_epoch) if sizes.per_epoch else None

    @property
    def tokens_per_step(self) -> int:
        return self.sizes.global_batch * (self.seq_len or 0)

    def steps_in(self, epochs: Exact) -> int:
        return steps_in_epochs(epochs, self.sizes, self.trainer.counting)

    def steps_of(self, duration: Duration, name: str) -> Exact:
        option = self.option
        if duration.measure is Measure.EPOCHS and not self.sizes.per_epoch:
            raise InputError(f"{name} in epochs needs {dataset_options(option)}")
        if duration.measure is Measure.TOKENS and not self.tokens_per_step:
            raise InputError(
                f"{name} in tokens needs {option(Fields.seq_len)} and {option(Fields.batch)}"
            )
        return steps_of(duration, self.sizes, self.trainer.counting, self.seq_len or 0)


def dataset_options(option: Naming) -> str:
    return (
        f"{option(Fields.samples)} and {option(Fields.batch)}, or {option(Fields.iters_per_epoch)}"
    )


def trainer_of(settings: Settings) -> Trainer:
    trainer = find_trainer(settings.trainer or "torch", settings.option(Fields.trainer))
    if settings.loop and not settings.is_option(Fields.trainer):
        trainer = settings.loop(trainer)
    return trainer


def count_run(settings: Settings) -> Run:
    trainer = trainer_of(settings)
    accum, global_batch = split_batch(settings)
    sizes = _count_epochs(settings, trainer, accum, global_batch or 0)
    by_epochs = _steps_of_epochs(settings, trainer, sizes)
    total = _total(settings, trainer, by_epochs, sizes)
    if total > LIMIT:
        raise ImpossibleRun(f"the run has {total:.3g} steps; the limit is 10^18")
    return Run(
        trainer,
        sizes if total == sizes.total else sizes._replace(total=total),
        accum=accum,
        seq_len=settings.seq_len,
        by_epochs=total == by_epochs,
        option=settings.option,
    )


def split_batch(settings: Settings) -> tuple[int | None, int | None]:
    """Accumulation and the global batch, each from the other."""
    if settings.why_unknown(Fields.accum):
        return None, None
    if settings.why_unknown(Fields.world_size):
        return settings.accum or (None if settings.global_batch else 1), settings.global_batch
    batch, accum, wanted = settings.known(Fields.batch), settings.accum, settings.global_batch
    per_pass = (batch or 0) * (settings.world_size or 1)
    if wanted is None:
        return accum or 1, per_pass * (accum or 1) or None
    if batch is None:
        return accum, wanted
    name = settings.name
    solved, rest = divmod(wanted, per_pass)
    if rest:
        nearest = " or ".join(f"{n * per_pass}" for n in (solved, solved + 1) if n)
        raise ImpossibleRun(
            f"{name(Fields.global_batch)} {wanted} is not a multiple of"
            f" {name(Fields.batch)} x {name(Fields.world_size)} = {per_pass}; use {nearest}"
        )
    if accum not in (None, solved):
        raise ImpossibleRun(
            f"{name(Fields.global_batch)} {wanted} needs {name(Fields.accum)} {solved}, not"
            f" {accum}; give only one of them"
        )
    return solved, wanted


def _count_epochs(
    settings: Settings, trainer: Trainer, accum: int | None, global_batch: int
) -> Sizes:
    """The batches and steps of the epochs, if there is a dataset to count them from."""
    samples, batch = settings.known(Fields.samples), settings.known(Fields.batch)
    iters, world = settings.iters_per_epoch, settings.known(Fields.world_size) or 1
    name, option = settings.name, settings.option
    if not samples and not iters:
        return Sizes(
            batch=batch or 0, accum=accum or 1, world_size=world, global_batch=global_batch
        )
    if samples and iters:
        raise InputError(
            f"{name(Fields.iters_per_epoch)} stands in for {option(Fields.samples)}; give only one"
            " of them"
        )
    no_world = settings.why_unknown(Fields.world_size)
    batch_is_unknown = settings.why_unknown(Fields.batch) or settings.why_unknown(Fields.accum)
    if (batch_is_unknown or no_world) and settings.steps and not settings.epochs:
        return Sizes(global_batch=global_batch)  # the length does not need it
    if no_world and samples:
        raise UnknownLength(no_world)
    if samples and not batch:
        raise UnknownLength(
            settings.why_unknown(Fields.batch)
            or f"{option(Fields.samples)} needs {option(Fields.batch)}, the batch per device"
        )
    if accum is None:
        raise UnknownLength(
            settings.why_unknown(Fields.accum)
            or f"{name(Fields.global_batch)} needs {option(Fields.batch)} to find the accumulation"
        )
    given = Sizes(
        samples=samples or (iters or 0) * (batch or 1) * world,
        batch=batch or 1,
        accum=accum,
        world_size=world,
        global_batch=global_batch,
        epochs=settings.epochs + (settings.added_epochs or 0) if settings.epochs else 0,
        drop_last=bool(settings.drop_last),
        iters=iters or 0,
    )
    sizes = count_steps(given, trainer.counting)
    if not sizes.iters:
        raise ImpossibleRun(
            f"the run has no step: {option(Fields.samples)} {samples} fills no batch of"
            f" {name(Fields.batch)} {batch} x {option(Fields.world_size)} {world}, and the last"
            " batch is dropped"
        )
    if not sizes.per_epoch:
        raise ImpossibleRun(
            f"the run has no step: {trainer.name} needs {name(Fields.accum)} {accum} batches"
            f" for one, and an epoch has {sizes.iters}"
        )
    return sizes


def _steps_of_epochs(settings: Settings, trainer: Trainer, sizes: Sizes) -> int | None:
    if settings.epochs is None:
        return None
    if not sizes.iters:
        raise UnknownLength(_what_is_missing(settings))
    if sizes.epochs.denominator != 1 and trainer.whole_epochs_only:
        raise ImpossibleRun(
            f"{trainer.name} runs whole epochs only, and {settings.name(Fields.epochs)} makes"
            f" {plain(sizes.epochs)}"
        )
    return sizes.total


def _total(settings: Settings, trainer: Trainer, by_epochs: int | None, sizes: Sizes) -> int:
    steps, name, option = settings.steps, settings.name, settings.option
    if settings.tokens:
        return _steps_of_tokens(settings, settings.tokens, sizes)
    if by_epochs is None:
        if steps is None:
            raise UnknownLength(_what_is_missing(settings))
        return steps
    total = by_epochs
    if steps:
        if trainer.with_max_steps is None:
            raise InputError(
                f"{trainer.name} has no max_steps beside epochs; give {option(Fields.epochs)} or"
                f" {option(Fields.steps)}, not both"
            )
        total = trainer.with_max_steps(by_epochs, steps)
    if total < 1:
        raise ImpossibleRun(
            f"the run has no step: under {trainer.name}, {name(Fields.epochs)} ends before"
            f" {name(Fields.accum)} batches have gathered"
        )
    return total


def _steps_of_tokens(settings: Settings, tokens: int, sizes: Sizes) -> int:
    option = settings.option
    if settings.steps or settings.epochs:
        other = settings.name(Fields.steps if settings.steps else Fields.epochs)
        raise InputError(
            f"{option(Fields.tokens)} and {other} both set the run's length; give only one of them"
        )
    needed = {Fields.seq_len: settings.seq_len, Fields.batch: sizes.global_batch}
    if missing := [option(field) for field, value in needed.items() if not value]:
        raise InputError(f"{option(Fields.tokens)} needs {' and '.join(missing)}")
    return ceil_div(tokens, sizes.global_batch * (settings.seq_len or 1))


def _what_is_missing(settings: Settings) -> str:
    if hidden := settings.why_unknown(Fields.samples):
        return hidden
    samples, batch, epochs, steps, tokens = settings.option.each(
        Fields.samples, Fields.batch, Fields.epochs, Fields.steps, Fields.tokens
    )
    if settings.samples or settings.iters_per_epoch:
        return f"the run's length is missing: give {epochs}, {steps} or {tokens}"
    if not settings.epochs:
        return (
            f"the run's length is missing: give {samples}, {batch} and {epochs}, or {steps}, or"
            f" {tokens}"
        )
    and_batch = "" if settings.known(Fields.batch) else f" and {batch}"
    origin = settings.origin(Fields.epochs)  # in Python, its name may be any variable's
    length = "a length in epochs" if origin.is_in_file and origin.syntax is PYTHON else origin.name
    return (
        f"{length} needs {samples} (the dataset's size){and_batch}, or"
        f" {settings.option(Fields.iters_per_epoch)}"
    )


def peak_lr(settings: Settings) -> float:
    """The optimizer's LR, rescaled to this run's batch if a base batch is given."""
    lr, option = settings.known(Fields.lr) or DEFAULT_LR, settings.option
    if settings.base_batch is None:
        if settings.lr_scale:
            raise InputError(
                f"{option(Fields.lr_scale)} needs {option(Fields.base_batch)}, the batch that"
                f" {option(Fields.lr)} was tuned for"
            )
        return lr
    _, global_batch = split_batch(settings)
    if global_batch is None:
        raise InputError(
            f"{settings.name(Fields.base_batch)} needs {option(Fields.batch)} or"
            f" {option(Fields.global_batch)}"
        )
    growth = global_batch / settings.base_batch
    return lr * (math.sqrt(growth) if settings.lr_scale == "sqrt" else growth)
