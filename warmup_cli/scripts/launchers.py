"""Takes a command apart: what it launches, with which arguments, and on how many GPUs."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..frameworks.script import Gpus
from ..sources.files import Files
from ..sources.flags import Flag, Flags, read_flags, why_unknown
from ..sources.shell.words import Command, Word, after, first_gap, known, literal, spelled
from ..sources.values import FLAGS, YAML, Place, Unknown, Written
from .slurm import Allocation

_PYTHON = re.compile(r"i?python[\d.]*|\0")
_ASSIGNMENT = re.compile(r"(\w+)=")
_WRAPPERS = frozenset(
    """nohup env time exec sudo stdbuf nice timeout command setsid uv poetry pixi pdm conda mamba
    srun mpirun mpiexec yhrun singularity apptainer numactl taskset proxychains xvfb-run""".split()
)
_START_A_TASK_EACH = ("srun", "yhrun", "mpirun", "mpiexec")
_MODULES = {
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "axolotl.cli.train": "axolotl",
    "llamafactory.cli": "llamafactory-cli",
}
# Of the launchers' own flags, those that take no value.
_SWITCHES = frozenset(
    """standalone use_env no_python m module multi_gpu use_deepspeed use_fsdp cpu debug quiet q
    same_network no_local_rank force_multi no_ssh tpu use_megatron_lm run_path u O B s""".split()
)


class Launch(NamedTuple):
    program: Word  # a Python file or module, or a framework's own command
    arguments: Sequence[Word]
    gpus: Gpus | None = None
    framework: str = ""  # if the command names it
    subcommand: str = ""
    is_module: bool = False


class _Context(NamedTuple):
    command: Command
    allocation: Allocation
    files: Files
    tasks: Gpus | None = None  # that srun or mpirun starts

    def variable(self, name: str) -> Gpus | None:
        word = self.command.environment.get(name)
        return None if word is None else _counted(word, name)

    def visible(self) -> Gpus | None:
        """The GPUs of one machine."""
        if (word := self.command.environment.get("CUDA_VISIBLE_DEVICES")) is not None:
            return _listed(word, "CUDA_VISIBLE_DEVICES")
        asks = self.allocation.gpus_per_node
        return asks and Gpus(asks.number, Written("#SBATCH", FLAGS, asks.place))

    def every_gpu(self, launcher: str) -> Gpus:
        why = Unknown(f"{launcher} takes every GPU of the machine")
        return self.visible() or Gpus(why, Written(launcher, FLAGS, self.command.place))


def _written(word: Word, name: str) -> Written:
    return Written(name, FLAGS, word[0].place, tuple(s for s in word[0].through if s.name != name))


def _counted(word: Word, name: str) -> Gpus:
    text = known(word)
    if text is None:
        return Gpus(Unknown(why_unknown(word, word[0].place.file)), _written(word, name))
    is_count = re.fullmatch(r"\s*[1-9]\d{0,5}\s*", text)
    count = int(text) if is_count else Unknown(f"{name} is {text[:20]!r}")
    return Gpus(count, _written(word, name))


def _listed(word: Word, name: str) -> Gpus:
    """Devices as in 0,1,2, or as in DeepSpeed's host:0,1@other:0,1."""
    text = known(word)
    if text is None:
        return _counted(word, name)
    return Gpus(max(1, len(re.findall(r"[^,@\s]+", text))), _written(word, name))


def _of_flag(
    flags: Flags, *names: str, read: Callable[[Word, str], Gpus] = _counted
) -> Gpus | None:
    flag = next((flags.named[name] for name in names if name in flags.named), None)
    doubt = flag.doubt if flag else flags.hidden_by
    if doubt:
        place = flag.place if flag else Place("")
        return Gpus(Unknown(doubt), Written(flag.written if flag else names[0], FLAGS, place))
    if not flag or not flag.values:
        return None
    count, written, _ = read(flag.values[0], flag.written)
    return Gpus(count, written._replace(place=flag.place))


def _times(each: Gpus, nodes: Gpus | None) -> Gpus:
    if nodes is None or isinstance(each.number, Unknown):
        return each
    return (
        nodes
        if isinstance(nodes.number, Unknown)
        else each._replace(number=each.number * nodes.number)
    )


def _own_flags(words: Sequence[Word]) -> tuple[Flags, Sequence[Word]]:
    """A launcher's flags end at the program."""
    at = 0
    while at < len(words):
        text = spelled(words[at])
        if text.startswith("-"):
            takes_value = "=" not in text and text.lstrip("-").replace("-", "_") not in _SWITCHES
            following = spelled(words[at + 1]) if at + 1 < len(words) else "-"
            at += (
                2
                if takes_value and not following.startswith("-") and not following.endswith(".py")
                else 1
            )
        elif text == "\0" and any(spelled(word).endswith(".py") for word in words[at + 1 :][:20]):
            at += 1
        else:
            break
    return read_flags([literal("--launcher=", Place("")), *words[:at]]), words[at:]


def _program(
    flags: Flags, words: Sequence[Word], gpus: Gpus | None, context: _Context
) -> Launch | None:
    if not words:
        return None
    if gpus and not gpus.written.place.file:
        gpus = gpus._replace(written=gpus.written._replace(place=context.command.place))
    is_module = bool(flags.named.keys() & {"m", "module"})
    name = _MODULES.get(spelled(words[0])) if is_module else None
    if "no_python" in flags.named or name:
        inner = _launch([literal(name, words[0][0].place), *words[1:]] if name else words, context)
        return inner and inner._replace(gpus=gpus or inner.gpus)
    return Launch(words[0], words[1:], gpus, is_module=is_module)


def _python(words: Sequence[Word], context: _Context) -> Launch | None:
    flags, rest = _own_flags(words)
    if "c" in flags.named:
        return None
    if rest and "m" in flags.named and spelled(rest[0]) in _MODULES:
        return _program(flags, rest, None, context)
    return _program(flags, rest, _without_launcher(context), context)


def _without_launcher(context: _Context) -> Gpus | None:
    if context.tasks and context.tasks.number != 1:
        return context.tasks
    visible = context.visible()
    return visible and visible._replace(is_launched=False)


def _torchrun(words: Sequence[Word], context: _Context) -> Launch | None:
    flags, rest = _own_flags(words)
    flag: Flag | None = flags.named.get("nproc_per_node") or flags.named.get("nproc")
    if flag and [spelled(value) for value in flag.values] in (["gpu"], ["auto"]):
        each = context.every_gpu(f"{flag.written} {spelled(flag.values[0])}")
    else:
        one = Gpus(1, Written("torchrun", FLAGS, context.command.place))
        each = _of_flag(flags, "nproc_per_node", "nproc") or one
    return _program(flags, rest, _times(each, _of_flag(flags, "nnodes", "nnode")), context)


def _accelerate(words: Sequence[Word], context: _Context) -> Launch | None:
    words = words[1:] if words and spelled(words[0]) == "launch" else words
    flags, rest = _own_flags(words)
    return _program(flags, rest, _processes(flags, "config_file", context), context)


def _processes(flags: Flags, config: str, context: _Context) -> Gpus:
    """Accelerate's count is of all machines together."""
    if count := _of_flag(flags, "num_processes"):
        return count
    if not (flag := flags.named.get(config)) or not flag.values:
        return _of_flag(flags, "gpu_ids", read=_listed) or context.every_gpu("accelerate launch")
    name, command = known(flag.values[0]), context.command
    is_readable = name and posixpath.basename(name) not in command.rewritten
    path = (
        context.files.find(name, Path(flag.place.file), command.folder)
        if name and is_readable
        else None
    )
    with contextlib.suppress(InputError):
        source = context.files.open(path) if path else None
        if source and type(processes := source.get("num_processes")) is int and processes > 0:
            place = Place(str(path), source.origin("num_processes").line)
            return Gpus(processes, Written("num_processes", YAML, place))
    why = f"it is in {(name or 'the config')[:60]}, which is not here or does not give it"
    return Gpus(Unknown(why), Written(flag.written, FLAGS, flag.place))


def _deepspeed(words: Sequence[Word], context: _Context) -> Launch | None:
    flags, rest = _own_flags(words)
    nodes = _of_flag(flags, "num_nodes")
    gpus = _of_flag(flags, "include", "i", read=_listed)
    if gpus and ":" not in "".join(spelled(word) for word in words[: len(words) - len(rest)]):
        gpus = gpus._replace(number=Unknown("--include names whole machines"))
    hosts = flags.named.get("hostfile") or flags.named.get("H") or flags.named.get("exclude")
    if not gpus and hosts and not nodes and "None" not in map(spelled, hosts.values):
        gpus = Gpus(
            Unknown(f"{hosts.written} names the machines"),
            Written(hosts.written, FLAGS, hosts.place),
        )
    each = _of_flag(flags, "num_gpus", "num_accelerators") or context.every_gpu("deepspeed")
    return _program(flags, rest, gpus or _times(each, nodes), context)


def _timm(words: Sequence[Word], context: _Context) -> Launch | None:
    """distributed_train.sh takes the number of GPUs, and then the flags of train.py."""
    if not words:
        return None
    return Launch(
        literal("", words[0][0].place),
        words[1:],
        _counted(words[0], "distributed_train.sh"),
        "timm",
    )


def _tool(
    framework: str, trains: str, gpus: Callable[[Sequence[Word], _Context], Gpus | None]
) -> "_Launcher":
    """A framework's own command, of whose subcommands those in `trains` train."""

    def launch(words: Sequence[Word], context: _Context) -> Launch | None:
        subcommand = spelled(words[0]) if words else ""
        is_named = re.fullmatch(r"[a-z_-]+", subcommand)
        if is_named and subcommand not in trains.split():
            return None
        rest = words[1:] if is_named else words
        return Launch(
            literal("", context.command.place), rest, gpus(rest, context), framework, subcommand
        )

    return launch


def _by_variables(context: _Context) -> Gpus | None:
    each = context.variable("NPROC_PER_NODE")
    return each and _times(each, context.variable("NNODES"))


def _factory_gpus(words: Sequence[Word], context: _Context) -> Gpus:
    return _by_variables(context) or _times(
        context.every_gpu("llamafactory-cli"), context.variable("NNODES")
    )


def _swift_gpus(words: Sequence[Word], context: _Context) -> Gpus | None:
    """Without NPROC_PER_NODE it spreads one copy of the model over the GPUs."""
    visible = context.visible()
    return _by_variables(context) or (visible and visible._replace(number=1))


def _through_accelerate(words: Sequence[Word], context: _Context) -> Gpus:
    return _processes(read_flags(words), "accelerate_config", context)


_Launcher = Callable[[Sequence[Word], _Context], Launch | None]
_LAUNCHERS: dict[str, _Launcher] = {
    "torchrun": _torchrun,
    "accelerate": _accelerate,
    "accelerate-launch": _accelerate,
    "deepspeed": _deepspeed,
    "distributed_train.sh": _timm,
    **dict.fromkeys(("llamafactory-cli", "lmf"), _tool("llama_factory", "train", _factory_gpus)),
    "swift": _tool("swift", "sft pt rlhf", _swift_gpus),
    "megatron": _tool("", "sft pt rlhf", _swift_gpus),
    "axolotl": _tool("axolotl", "train", _through_accelerate),
    "trl": _tool("trl", "sft dpo grpo kto reward rloo", _through_accelerate),
}


def _launcher(word: Word) -> _Launcher | None:
    name = posixpath.basename(spelled(word))
    return _python if _PYTHON.fullmatch(name) else _LAUNCHERS.get(name)


def _launch(words: Sequence[Word], context: _Context) -> Launch | None:
    first = posixpath.basename(spelled(words[0]))
    if first in ("bash", "sh") and words[1:]:
        return _launch(words[1:], context)
    if launcher := _launcher(words[0]):
        return launcher(words[1:], context)
    if first.endswith(".py"):
        return Launch(words[0], words[1:], _without_launcher(context))
    at = next(
        (
            n
            for n, word in enumerate(words)
            if n and (spelled(word).endswith(".py") or (_launcher(word) and not first_gap(word)))
        ),
        None,
    )
    if at is None:
        return None
    if first not in _WRAPPERS:
        return _by_other_launcher(words, at)
    assigned = ((_ASSIGNMENT.match(spelled(word)), word) for word in words[1:at])
    more = {found[1]: after(word, found.end()) for found, word in assigned if found}
    command = context.command._replace(environment={**context.command.environment, **more})
    spawner = next((n for n in range(at) if spelled(words[n]) in _START_A_TASK_EACH), None)
    tasks = None if spawner is None else _tasks(words[spawner:at], context)
    return _launch(words[at:], context._replace(command=command, tasks=tasks))


def _by_other_launcher(words: Sequence[Word], at: int) -> Launch | None:
    """A Python file that is followed by flags is run, whatever stands before it."""
    has_flags = any(spelled(word).startswith("--") for word in words[at + 1 :])
    if not spelled(words[at]).endswith(".py") or not has_flags:
        return None
    name = spelled(words[0], gap="...")[:40]
    gpus = Gpus(Unknown(f"{name} is no launcher that is known here"), _written(words[0], name))
    return Launch(words[at], words[at + 1 :], gpus)


def _tasks(words: Sequence[Word], context: _Context) -> Gpus | None:
    flags, asks = read_flags(words), context.allocation.tasks or context.allocation.nodes
    if count := _of_flag(flags, "ntasks", "n", "np"):
        return count
    if each := _of_flag(flags, "ntasks_per_node"):
        nodes = context.allocation.nodes
        of_job = nodes and Gpus(nodes.number, each.written)
        return _times(each, _of_flag(flags, "nodes", "N") or of_job)
    return asks and Gpus(asks.number, Written("#SBATCH", FLAGS, asks.place))


def launch_of(command: Command, allocation: Allocation, files: Files) -> Launch | None:
    """None for a command that starts no Python."""
    return _launch(command.words, _Context(command, allocation, files))
