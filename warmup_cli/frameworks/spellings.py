"""What people call each setting, in any framework or none."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..schedules import own
from ..settings.fields import Field, Fields
from ..settings.naming import Naming
from ..settings.quantities import choice, literal
from ..settings.remarks import Edit
from ..sources.source import Source
from ..sources.values import FLAGS
from ..wording import nearest

# In the order in which a suggested command gives them.
_SPELLINGS: dict[Field[Any], str] = {
    Fields.batch: """per_device_train_batch_size per_gpu_train_batch_size per_device_batch_size
        batch_size train_batch_size micro_batch_size train_micro_batch_size_per_gpu
        batch_size_per_gpu batch_size_per_device device_train_microbatch_size batchsize train_bs
        bs""",
    Fields.accum: """gradient_accumulation_steps gradient_accumulation grad_accum_steps grad_accum
        grad_accumulation_steps grad_acc_steps accumulation_steps accumulate_grad_batches accum_grad
        accum_steps accum_iter update_freq""",
    Fields.world_size: "world_size num_gpus n_gpus n_gpu gpus devices nproc_per_node num_processes",
    Fields.global_batch: """global_batch_size global_train_batch_size total_batch_size
        effective_batch_size""",
    Fields.epochs: """num_train_epochs num_epochs epochs n_epochs max_epochs max_epoch train_epochs
        total_epochs max_train_epochs num_epoch nb_epochs""",
    Fields.steps: """max_steps max_train_steps num_train_steps num_training_steps train_steps
        training_steps total_steps train_iters max_iters max_iter total_iters max_updates""",
    Fields.lr: "learning_rate lr base_lr max_lr peak_lr init_lr initial_lr learningrate",
    Fields.min_lr: """min_lr lr_min eta_min min_learning_rate final_lr lr_end min_lr_ratio
        min_lr_rate""",
    Fields.warmup: """warmup_steps warmup_ratio warmup_epochs warmup num_warmup_steps
        lr_warmup_steps warmup_iters lr_warmup_iters warmup_proportion warmup_fraction warmup_pct
        lr_warmup_fraction warmup_updates warm_up_steps lr_warmup_epochs""",
    Fields.sched: """lr_scheduler_type lr_scheduler scheduler sched scheduler_type scheduler_name
        lr_schedule schedule_type lr_decay_style lr_policy""",
}
_FIELD_OF = {name: field for field, names in _SPELLINGS.items() for name in names.split()}
_OF_TRAINING = re.compile(r"train|optim|sched|solver|hyper|hparam|^params$|args", re.IGNORECASE)
_NOT_OF_TRAINING = re.compile(r"eval|val|test|infer|decod|noise", re.IGNORECASE)
_MOST_KEYS = 5000


class Lookalike(NamedTuple):
    """A key that seems to set a field."""

    key: str
    field: Field[Any]
    value: Any


def unread_lookalikes(source: Source) -> list[Lookalike]:
    """Those that the framework's reader never asked for."""

    def enters(section: str) -> bool:
        is_of_training = _OF_TRAINING.search(section.rpartition(".")[2])
        return bool(is_of_training) and section not in source.asked and not _is_aside(section)

    return [each for each in _lookalikes(source, enters) if each.key not in source.asked]


def _is_aside(section: str) -> bool:
    return bool(_NOT_OF_TRAINING.search(section))


def _lookalikes(source: Source, enters: Callable[[str], bool]) -> Iterator[Lookalike]:
    for key, value in islice(source.leaves(enters), _MOST_KEYS):
        name = key.rpartition(".")[2].lower().replace("-", "_")
        if field := _FIELD_OF.get(name) or _FIELD_OF.get(_SPELLER.meant_by(name) or ""):
            yield Lookalike(key, field, value)


class Speller:
    """Finds the known key that a name nearly spells. Short keys are too easily confused."""

    def __init__(self, known: Iterable[str]) -> None:
        self._by_start: dict[str, list[str]] = {}
        for key in known:
            if len(key) > 8:
                self._by_start.setdefault(key[:3], []).append(key)

    def meant_by(self, name: str) -> str | None:
        same_start = self._by_start.get(name[:3], ())
        alike = [key for key in same_start if abs(len(key) - len(name)) < 2]
        return next(iter(nearest(name, alike, most=1, cutoff=0.91)), None) if alike else None


_SPELLER = Speller(_FIELD_OF)


def suggested_options(source: Source, option: Naming) -> tuple[list[Edit], list[str]]:
    """What a file of no known framework seems to mean, and the keys that disagree about it."""
    seen: dict[Field[Any], dict[object, str]] = {field: {} for field in _SPELLINGS}
    for each in _lookalikes(source, lambda section: not _is_aside(section)):
        with contextlib.suppress(InputError):
            seen[each.field][_as_option(each)] = each.key[:60]
    edits = [Edit(option.origin(field), *keys) for field, keys in seen.items() if len(keys) == 1]
    return edits, [key for keys in seen.values() if len(keys) > 1 for key in keys.values()]


def seems_to_mean(suggested: Iterable[Edit], option: Naming) -> str:
    meant = (" " if option.syntax is FLAGS else ", ").join(map(str, suggested))
    return f"it seems to mean {meant}. If so, give those instead of the file"


def sets_a_run(suggested: Iterable[Edit], option: Naming) -> bool:
    """A batch size or a number of GPUs alone may well be for inference."""
    return any(edit.origin.key in option.each(Fields.lr, Fields.epochs) for edit in suggested)


def _as_option(lookalike: Lookalike) -> object:
    value, field = literal(lookalike.value), lookalike.field
    if field is Fields.sched:
        return choice(value, lookalike.key, [spec.name for spec in own.LIBRARY.specs])
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(f"{lookalike.key} is no number")
    if field is Fields.warmup and "epoch" in lookalike.key.lower().rpartition(".")[2]:
        value = f"{value}ep"
    field.read(value, lookalike.key)
    return value
