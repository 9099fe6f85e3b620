"""`TrainingArguments`, `Trainer` and `HfArgumentParser` in a script, with TRL's subclasses."""

import ast
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ...sources.python.attributes import defined
from ...sources.python.calls import instantiate
from ...sources.python.command_line import PARSER_METHODS, flags_given, keywords_from, method
from ...sources.python.containers import entries, forget, frozen, items_of, new_list
from ...sources.python.machine import Machine
from ...sources.python.solving import either
from ...sources.python.standard import loaded
from ...sources.python.trace import Event, Kind, events_in
from ...sources.python.values import (
    NONE,
    REST,
    Arguments,
    Box,
    Class,
    Function,
    Instance,
    Known,
    Opaque,
    Site,
    Tuple,
    Value,
    arms,
    plain,
)
from ...sources.source import Document
from ...sources.values import PYTHON, Unknown
from ..registry import reader_of
from ..script import Asked, Gpus, Rows, Script, ScriptedRun
from ..torch.found import Found
from ..torch.optimizers import is_optimizer, lr_of
from ..torch.sizes import Sized
from ..trl.config import DEFAULT_LRS, TRAINER
from .schedule_keys import TYPE
from .trainer import ACCUM, BATCH, EPOCHS, LR, MAX_STEPS, WARMUP_RATIO, WARMUP_STEPS

_ARGUMENTS = re.compile(r"(Seq2Seq|Unsloth|SentenceTransformer|Gaudi|ORT)?TrainingArguments")
_TRL_CONFIG = re.compile(r"(SFT|Reward|PRM|GKD|RLOO|\w*[A-Z]O|NashMD)Config")
_DEFAULTS = {
    **{
        key.name: key.default
        for key in (BATCH, ACCUM, EPOCHS, LR, TYPE, WARMUP_STEPS, WARMUP_RATIO)
    },
    MAX_STEPS.name: -1,
    **dict.fromkeys(("deepspeed", "resume_from_checkpoint")),
    **dict.fromkeys(("do_train", "do_eval", "do_predict", "dataloader_drop_last"), False),
}
# Older TRL trainers took these themselves.
_OF_THE_TRAINER = ("packing", "max_seq_length")
_OVERRIDES_THE_SCHEDULE = ("create_scheduler", "create_optimizer_and_scheduler")
_OVERRIDES_THE_BATCHES = ("get_train_dataloader", "_get_train_sampler")
_ROLE_OF_ARGUMENTS, _ROLE_OF_TRAINER = "transformers.TrainingArguments", "transformers.Trainer"


MADE, TAKEN, TRAINED = range(3)  # how far the script is seen to go with its arguments


class Training(NamedTuple):
    """A trainer's arguments, as they were at one moment."""

    stage: int
    arguments: Instance
    values: Mapping[Any, Value]
    sites: Mapping[Any, Site]
    given: Arguments = Arguments()  # to the trainer
    overrides: tuple[str, ...] = ()


def _library_class(name: str, role: str, slots: Mapping[str, Value]) -> Class:
    result = Class(0, name)
    result.library, result.is_open = role, True
    result.slots |= slots
    return result


def model(machine: Machine, name: str) -> Value | None:
    if _ARGUMENTS.fullmatch(name) or _TRL_CONFIG.fullmatch(name):
        defaults = _DEFAULTS | {LR.name: DEFAULT_LRS.get(name.removesuffix("Config"), LR.default)}
        arguments = _library_class(
            name,
            _ROLE_OF_ARGUMENTS,
            {key: NONE if value is None else Known(value) for key, value in defaults.items()},
        )
        arguments.fields = ["output_dir"]
        arguments.slots |= {
            "world_size": machine.world_size,
            "local_rank": either(machine.is_distributed, Known(0), Known(-1)),
            "__post_init__": method(lambda machine, arguments, given: NONE),
            **dict.fromkeys(
                ("set_training", "set_lr_scheduler", "set_optimizer", "set_dataloader"),
                method(_reset),
            ),
        }
        return arguments
    if name.endswith("Trainer"):
        return _library_class(
            name, _ROLE_OF_TRAINER, {"__init__": method(_take), "train": method(_train)}
        )
    if name in ("HfArgumentParser", "TrlParser"):
        parsers = dict.fromkeys(
            ("parse_args_into_dataclasses", "parse_args_and_config"), method(_parse_flags)
        )
        parsers |= dict.fromkeys(
            ("parse_json_file", "parse_yaml_file", "parse_dict"), method(_parse_file)
        )
        return _library_class(name, f"transformers.{name}", {**PARSER_METHODS, **parsers})
    return None


def _is_arguments(value: Value | None) -> bool:
    kind = value.of if isinstance(value, Instance) else value
    base = kind.model() if isinstance(kind, Class) else None
    return base is not None and base.library == _ROLE_OF_ARGUMENTS


def _snapshot(machine: Machine, arguments: Instance, stage: int) -> Training:
    values = {key: frozen(machine, value) for key, value in entries(machine, arguments).items()}
    return Training(stage, arguments, values, dict(arguments.sites))


def _reset(machine: Machine, arguments: Instance, given: Arguments) -> Value:
    forget(machine, arguments, "which is not followed and may change it")
    return arguments


def _take(machine: Machine, trainer: Instance, given: Arguments) -> Value:
    listed = (each for each in given.positional if any(map(_is_arguments, arms(each))))
    trainer.slots["args"] = given.keywords.get("args") or next(listed, None) or given.rest or NONE
    trainer.slots |= (
        dict.fromkeys(("optimizer", "lr_scheduler"), NONE)
        if "optimizers" not in given.keywords
        else {}
    )
    trainer.slots[_take] = _Given(given)
    return _record(machine, trainer, stage=TAKEN)


class _Given(Value):
    def __init__(self, arguments: Arguments) -> None:
        self.arguments = arguments


def _train(machine: Machine, trainer: Instance, given: Arguments) -> Value:
    _record(machine, trainer, stage=TRAINED)
    return Opaque(parent=Opaque(path="transformers"))


def _record(machine: Machine, trainer: Instance, stage: int) -> Value:
    held = trainer.slots.get(_take)
    given = held.arguments if isinstance(held, _Given) else trainer.arguments
    extra = {name: frozen(machine, value) for name, value in given.keywords.items()}
    for name in ("optimizer", "lr_scheduler", "train_dataset"):  # they can be set afterwards
        extra |= {name: value} if (value := machine.read(trainer, name)) else {}
    overrides = tuple(
        name
        for name in (*_OVERRIDES_THE_SCHEDULE, *_OVERRIDES_THE_BATCHES, "create_optimizer")
        if isinstance(defined(machine, trainer, name), Function)
    )

    def record(arguments: Value) -> Value:
        if isinstance(arguments, Instance) and _is_arguments(arguments):
            training = _snapshot(machine, arguments, stage)
            machine.record(
                Kind.MODELLED,
                training._replace(given=given._replace(keywords=extra), overrides=overrides),
            )
        return NONE

    return machine.each(machine.read(trainer, "args") or NONE, record)


def _kinds(machine: Machine, parser: Instance) -> list[Value]:
    kinds = parser.arguments.get(0, "dataclass_types") or NONE
    return list(items_of(machine, kinds) or [kinds])


def _filled(machine: Machine, parser: Instance, given: Arguments) -> list[Value]:
    """Each dataclass takes its own fields, and the trainer's takes all that are left."""
    kinds = _kinds(machine, parser)
    fields = [
        {name for each in kind.ancestry() for name in each.fields or ()}
        if isinstance(kind, Class)
        else set()
        for kind in kinds
    ]
    taken = set().union(*fields)
    results: list[Value] = []
    for kind, own in zip(kinds, fields, strict=True):
        keywords = {
            name: value
            for name, value in given.keywords.items()
            if name in own or (_is_arguments(kind) and name not in taken)
        }
        if not isinstance(kind, Class):
            results.append(machine.made(Opaque(parent=kind)))
            continue
        made = instantiate(machine, kind, given._replace(keywords=keywords))
        if isinstance(made, Instance):
            made.is_from_command_line = True
        results.append(made)
    return results


def _parse_flags(machine: Machine, parser: Instance, given: Arguments) -> Value:
    flags = keywords_from(machine, flags_given(machine, given.get(0, "args")))
    if config := flags.keywords.get("config"):
        held = _from_file(machine, config)
        flags = Arguments(
            [], {**held.keywords, **flags.keywords}, flags.sites, flags.rest or held.rest
        )
    remaining = (
        [new_list(machine, [])] if plain(given.keywords.get("return_remaining_strings")) else []
    )
    return Tuple([*_filled(machine, parser, flags), *remaining])


def _from_file(machine: Machine, source: Value) -> Arguments:
    held = source if isinstance(source, Box) else loaded(machine, source)
    if not isinstance(held, Box):
        return Arguments(rest=machine.made(Opaque("which reads a file that is not here")))
    slots = entries(machine, held)
    return Arguments(
        [], {k: v for k, v in slots.items() if isinstance(k, str)}, held.sites, slots.get(REST)
    )


def _parse_file(machine: Machine, parser: Instance, given: Arguments) -> Value:
    source = given.get(0, "json_file", "yaml_file", "args") or NONE
    return Tuple(_filled(machine, parser, _from_file(machine, source)))


def trainings(machine: Machine) -> list[tuple[Event, Training]]:
    """Those that went furthest: a script need not show the call of `train`."""
    found = [(e, e.subject) for e, _ in events_in(machine.trace) if isinstance(e.subject, Training)]
    for event, _ in events_in(machine.trace) if not found else ():
        if isinstance(made := event.subject, Instance) and _is_arguments(made):
            found.append((event, _snapshot(machine, made, stage=MADE)))
    furthest = max((training.stage for _, training in found), default=0)
    return [(event, training) for event, training in found if training.stage == furthest]


def runs_of_trainers(machine: Machine, asked: Asked, gpus: Gpus | None) -> Iterator[ScriptedRun]:
    every = trainings(machine)
    trained = [each for each in every if Sized(machine, asked, gpus).happens(each[0].guards)]
    for event, training in trained:
        yield _run(event, training, Sized(machine, asked, gpus))


def _run(event: Event, training: Training, solver: Sized) -> ScriptedRun:
    values, given, found = dict(training.values), training.given, Found(solver)
    sites = {
        **training.sites,
        **{
            name: given.sites.get(name, event.site)
            for name in _OF_THE_TRAINER
            if name in given.keywords
        },
    }
    values |= {name: given.keywords[name] for name in _OF_THE_TRAINER if name in given.keywords}
    solver.replace_batch(values.get(BATCH.name), [values.get(ACCUM.name)])
    solver.replace(values.get(EPOCHS.name), solver.asked.epochs)
    solver.replace(values.get(LR.name), solver.asked.lr)
    rows = solver.rows(given.keywords.get("train_dataset"))
    rest = values.pop(REST, None)
    for name, value in values.items():
        if isinstance(name, str) and not isinstance(value, Box):
            found.work_out(name, value, sites.get(name, event.site))
    _read_own_parts(found, training, event)
    if own := [name for name in training.overrides if name in _OVERRIDES_THE_BATCHES]:
        rows = Rows(event.site.place, f"the trainer's own {own[0]}", is_hidden=True)
    base = training.arguments.of.model()
    trl = base.name.removesuffix("Config") if base and base.name.endswith("Config") else None
    if trl:
        found.put(TRAINER, trl, training.arguments.site)
    if trl and solver.machine.modules.has_imported("unsloth"):
        _doubt_defaults(found, training.arguments.site)
    if training.stage == TAKEN:
        found.remarks.append("the script is not seen to call train()")
    found.remark_if_repeated(event)
    hidden_by = solver.setting(rest, event.site.file).reason if rest else ""
    script = Script(event.site.place, _gpus(solver), rows, found.remarks, hidden_by)
    document = Document(found.data, PYTHON, written=found.written)
    return ScriptedRun(reader_of("trl" if trl else "hf"), document, script)


def _doubt_defaults(found: Found, site: Site) -> None:
    """Unsloth replaces TRL's configs with its own, whose defaults vary with its version."""
    why = Unknown("importing unsloth changes its default")
    for keys in ((LR,), (BATCH,), (ACCUM,), (WARMUP_RATIO, WARMUP_STEPS)):
        if not any(key.name in found.data for key in keys):
            found.put(keys[0].name, why, site)


def _gpus(solver: Sized) -> Gpus | None:
    """A model that `device_map` spreads over the GPUs is trained as one copy."""
    gpus = solver.gpus
    calls = (event.arguments for event, _ in events_in(solver.machine.trace))
    is_spread = any(solver.setting(each.keywords.get("device_map")) == "auto" for each in calls)
    return gpus._replace(number=1) if gpus and not gpus.is_launched and is_spread else gpus


def _read_own_parts(found: Found, training: Training, event: Event) -> None:
    """An optimizer or a scheduler of the script's own replaces what the arguments say."""
    keywords, solver = training.given.keywords, found.solver
    pair = solver.chosen(keywords.get("optimizers", Tuple([NONE, NONE])))
    optimizer, scheduler = (
        pair.items if isinstance(pair, Tuple) and len(pair.items) == 2 else (pair, pair)
    )
    optimizer = solver.chosen(keywords.get("optimizer", optimizer))
    scheduler = solver.chosen(keywords.get("lr_scheduler", scheduler))
    if isinstance(optimizer, Opaque) and is_optimizer(optimizer):
        found.work_out(LR.name, lr_of(optimizer, solver), optimizer.site, "lr")
    elif optimizer is not NONE:
        found.put(
            LR.name, Unknown("the trainer is given an optimizer that is not followed"), event.site
        )
    overridden = [name for name in training.overrides if name in _OVERRIDES_THE_SCHEDULE]
    if overridden:
        found.put(TYPE.name, Unknown(f"the trainer has its own {overridden[0]}"), event.site)
    elif scheduler is not NONE:
        found.put(TYPE.name, Unknown("the trainer is given a scheduler of its own"), scheduler.site)
    if "create_optimizer" in training.overrides:
        found.remarks.append("the trainer's own create_optimizer may give some weights another LR")
    callbacks = solver.chosen(keywords.get("callbacks", NONE))
    for callback in callbacks.items if isinstance(callbacks, Tuple) else ():
        if isinstance(callback, Opaque) and callback.called == "EarlyStoppingCallback":
            found.remarks.append("EarlyStoppingCallback may end the run early")
        elif isinstance(callback, Instance) and _may_stop(callback.of):
            found.remarks.append(f"{callback.of.name} may end the run early")


def _may_stop(callback: Class) -> bool:
    methods = (each for each in callback.slots.values() if isinstance(each, Function))
    nodes = (node for each in methods for node in ast.walk(each.node))
    return any(getattr(node, "attr", "") == "should_training_stop" for node in nodes)
