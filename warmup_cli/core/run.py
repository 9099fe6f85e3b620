"""From settings to a run's batches and steps, by its trainer's rules."""

import math
from typing import NamedTuple

from .errors import ImpossibleRun, InputError, UnknownLength
from .quantities import LIMIT, Exact, ceil_div, plain, ratio
from .rules import Rule, Sizes
from .settings import DEFAULT_LR, Settings
from .trainers import TRAINERS, Trainer


class Run(NamedTuple):
    trainer: Trainer
    sizes: Sizes
    accum: int | None
    global_batch: int | None
    tokens_per_step: int | None
    by_epochs: bool  # whether the epochs decided the length

    @property
    def total(self) -> int:
        return self.sizes.T

    @property
    def epochs(self) -> Exact | None:
        if self.by_epochs:
            return self.sizes.E
        return ratio(self.sizes.T, self.sizes.S) if self.sizes.S else None

    def steps_in(self, epochs: Exact) -> int:
        return max(0, int(self.trainer.total.apply(self.sizes._replace(E=epochs))))


def batches_rule(trainer: Trainer, drop_last: bool | None) -> Rule:
    return trainer.batches_dropping if drop_last else trainer.batches


def count_run(settings: Settings) -> Run:
    trainer = settings.trainer or TRAINERS["torch"]
    accum, global_batch = split_batch(settings)
    tokens_per_step = global_batch * settings.seq_len if global_batch and settings.seq_len else None
    sizes = _one_epoch(settings, trainer, accum)
    by_epochs = _steps_of_epochs(settings, trainer, sizes)
    total = _total(settings, trainer, by_epochs, tokens_per_step)
    if total > LIMIT:
        raise ImpossibleRun(f"the run has {total:.3g} steps; the limit is 10^18")
    sizes = Sizes(*sizes[:7], total, 0, sizes.D, global_batch or 0)
    return Run(trainer, sizes, accum, global_batch, tokens_per_step, total == by_epochs)


def split_batch(settings: Settings) -> tuple[int | None, int | None]:
    """Accumulation and the global batch, each from the other."""
    batch, accum, wanted = settings.batch, settings.accum, settings.global_batch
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
            f"{name('global_batch')} {wanted} is not a multiple of"
            f" {name('batch')} x {name('world_size')} = {per_pass}; use {nearest}"
        )
    if accum not in (None, solved):
        raise ImpossibleRun(
            f"{name('global_batch')} {wanted} needs {name('accum')} {solved}, not {accum};"
            " give only one of them"
        )
    return solved, wanted


def _one_epoch(settings: Settings, trainer: Trainer, accum: int | None) -> Sizes:
    samples, iters, batch = settings.samples, settings.iters_per_epoch, settings.batch or 0
    accumulated, world, drop_last = accum or 1, settings.world_size or 1, bool(settings.drop_last)
    epochs = settings.epochs + settings.added_epochs if settings.epochs else 0
    name = settings.name
    if samples and iters:
        raise InputError(f"{name('iters_per_epoch')} stands in for --N; give only one of them")
    if samples and not batch:
        raise UnknownLength("--N needs --B, the batch per device")
    if iters and accum is None:
        raise UnknownLength(f"{name('global_batch')} needs --B to find the accumulation")
    if samples:
        rule = batches_rule(trainer, drop_last)
        iters = int(rule.apply(Sizes(samples, batch, accumulated, world)))
        if not iters:
            raise ImpossibleRun(
                f"the run has no step: --N {samples} fills no batch of {name('batch')} {batch}"
                f" x --W {world}, and the last batch is dropped"
            )
    if not iters:
        return Sizes(0, batch, accumulated, world)
    samples = samples or iters * (batch or 1) * world
    per_epoch = trainer.steps_per_epoch.apply(Sizes(samples, batch or 1, accumulated, world, iters))
    if not per_epoch:
        raise ImpossibleRun(
            f"the run has no step: {trainer.name} needs {name('accum')} {accumulated} batches"
            f" for one, and an epoch has {iters}"
        )
    return Sizes(samples, batch or 1, accumulated, world, iters, per_epoch, epochs, 0, 0, drop_last)


def _steps_of_epochs(settings: Settings, trainer: Trainer, sizes: Sizes) -> int | None:
    if settings.epochs is None:
        return None
    if not sizes.I:
        raise UnknownLength(_what_is_missing(settings))
    if sizes.E.denominator != 1 and not trainer.fractional_epochs:
        raise ImpossibleRun(
            f"{trainer.name} runs whole epochs only, and {settings.name('epochs')} makes"
            f" {plain(sizes.E)}"
        )
    return int(trainer.total.apply(sizes))


def _total(
    settings: Settings, trainer: Trainer, by_epochs: int | None, tokens_per_step: int | None
) -> int:
    steps, name = settings.steps, settings.name
    if settings.tokens:
        if steps or by_epochs is not None:
            raise InputError(
                f"--tokens and {name('steps' if steps else 'epochs')} both set the"
                " run's length; give only one of them"
            )
        if not tokens_per_step:
            raise InputError(f"--tokens needs {_missing_for_tokens(settings)}")
        return ceil_div(settings.tokens, tokens_per_step)
    if by_epochs is None:
        if steps is None:
            raise UnknownLength(_what_is_missing(settings))
        return steps
    if steps and trainer.max_steps is None:
        raise InputError(f"{trainer.name} has no max_steps; give --E or --steps, not both")
    total = trainer.max_steps(by_epochs, steps) if steps and trainer.max_steps else by_epochs
    if total < 1:
        raise ImpossibleRun(
            f"the run has no step: under {trainer.name}, {name('epochs')} ends before"
            f" {name('accum')} batches have gathered"
        )
    return total


def _missing_for_tokens(settings: Settings) -> str:
    needed = {"--seq-len": settings.seq_len, "--B": settings.batch or settings.global_batch}
    return " and ".join(option for option, value in needed.items() if not value)


def _what_is_missing(settings: Settings) -> str:
    if settings.hidden_by and not settings.iters_per_epoch:
        return (
            f"{settings.hidden_by} hides the number of steps; give --iters-per-epoch (batches"
            " per device and epoch), --tokens or --steps"
        )
    if settings.samples or settings.iters_per_epoch:
        return "the run's length is missing: give --E, --steps or --tokens"
    dataset = "--N (the dataset's size)" + ("" if settings.batch else " and --B")
    if settings.epochs:
        return f"{settings.name('epochs')} needs {dataset}, or --iters-per-epoch"
    return "the run's length is missing: give --N, --B and --E, or --steps, or --tokens"


def peak_lr(settings: Settings, global_batch: int | None) -> float:
    """The optimizer's LR, rescaled to this run's batch if a base batch is given."""
    lr = settings.lr or DEFAULT_LR
    if settings.base_batch is None:
        if settings.lr_scale:
            raise InputError("--lr-scale needs --base-batch, the batch that --lr was tuned for")
        return lr
    if global_batch is None:
        raise InputError(f"{settings.name('base_batch')} needs --B or --global-batch")
    growth = global_batch / settings.base_batch
    return lr * (math.sqrt(growth) if settings.lr_scale == "sqrt" else growth)
