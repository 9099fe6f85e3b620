"""Takes a command apart: what it launches, with which arguments, and on how many GPUs."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..frameworks.script import Gpus
from ..sources.files import Files
from ..sources.flags import Flags, read_flags, why_unknown
from ..sources.shell.words import Command, Word, after, first_gap, literal, spelled
from ..sources.values import FLAGS, Place, Unknown, Written
from .gpus import Context, counted, listed, of_flag, processes_of, tasks_of, times, written_as
from .slurm import Allocation

_PYTHON = re.compile(r"i?python[\d.]*|\0")
_ASSIGNMENT = re.compile(r"(\w+)=")
_WRAPPERS = frozenset(
    """nohup env time exec sudo stdbuf nice timeout command setsid uv poetry pixi pdm conda mamba
    srun mpirun mpiexec yhrun singularity apptainer numactl taskset proxychains xvfb-run""".split()
)
_ONLY_NAME_PROGRAMS = ("pip", "pip3", "apt", "apt-get", "module", "pkill", "grep")
_START_A_TASK_EACH = ("srun", "yhrun", "mpirun", "mpiexec")
_MODULES = {
    "torch.distributed.run": "torchrun",
    "torch.distributed.launch": "torchrun",
    "accelerate.commands.launch": "accelerate",
    "accelerate.commands.accelerate_cli": "accelerate",
    "deepspeed.launcher.runner": "deepspeed",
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
    flags: Flags, words: Sequence[Word], gpus: Gpus | None, context: Context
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


def _python(words: Sequence[Word], context: Context) -> Launch | None:
    flags, rest = _own_flags(words)
    if "c" in flags.named:
        return None
    if rest and "m" in flags.named and spelled(rest[0]) in _MODULES:
        return _program(flags, rest, None, context)
    if count := of_flag(
        flags._replace(hidden_by=""), "nproc_per_node", "num_processes", "num_gpus"
    ):
        why = Unknown("it is given to a launcher that is not known")
        return _program(flags, rest, count._replace(number=why), context)
    return _program(flags, rest, _without_launcher(context), context)


def _without_launcher(context: Context) -> Gpus | None:
    if context.tasks and context.tasks.number != 1:
        return context.tasks
    visible = context.visible()
    return visible and visible._replace(is_launched=False)


def _torchrun(words: Sequence[Word], context: Context) -> Launch | None:
    flags, rest = _own_flags(words)
    # argparse takes any start of a flag that is that of no other.
    per_node = [name for name in flags.named if "nproc_per_node".startswith(name) and name[1:]]
    nodes = [name for name in flags.named if "nnodes".startswith(name) and name[1:]]
    flag = flags.named[per_node[-1]] if per_node else None
    if flag and [spelled(value) for value in flag.values] in (["gpu"], ["auto"]):
        each = context.every_gpu(f"{flag.written} {spelled(flag.values[0])}")
    else:
        unset = [*flags.unset, *flags.positional]
        each = (
            of_flag(flags, *per_node, "nproc_per_node")
            or context.variable("PET_NPROC_PER_NODE")
            or (counted(unset[0], "torchrun") if unset else None)
            or Gpus(1, Written("torchrun", FLAGS, context.command.place))
        )
    machines = of_flag(flags, *nodes, "nnodes") or context.variable("PET_NNODES")
    return _program(flags, rest, times(each, machines), context)


def _accelerate(words: Sequence[Word], context: Context) -> Launch | None:
    words = words[1:] if words and spelled(words[0]) == "launch" else words
    flags, rest = _own_flags(words)
    return _program(flags, rest, processes_of(flags, "config_file", context), context)


def _deepspeed(words: Sequence[Word], context: Context) -> Launch | None:
    flags, rest = _own_flags(words)
    nodes = of_flag(flags, "num_nodes")
    gpus = of_flag(flags, "include", "i", read=listed)
    included = flags.named.get("include") or flags.named.get("i")
    machines = "".join(map(spelled, included.values)).split("@") if included else []
    if gpus and any(":" not in each and "\0" not in each for each in machines):
        gpus = gpus._replace(number=Unknown("--include names whole machines"))
    hosts = flags.named.get("hostfile") or flags.named.get("H") or flags.named.get("exclude")
    hosts = hosts or (flags.named.get("launcher") if context.machines() else None)
    if not gpus and hosts and not nodes and "None" not in map(spelled, hosts.values):
        gpus = Gpus(
            Unknown(f"{hosts.written} names the machines"),
            Written(hosts.written, FLAGS, hosts.place),
        )
    each = of_flag(flags, "num_gpus", "num_accelerators") or context.every_gpu("deepspeed")
    return _program(flags, rest, gpus or times(each, nodes), context)


def _timm(words: Sequence[Word], context: Context) -> Launch | None:
    """distributed_train.sh takes the number of GPUs, and then the flags of train.py."""
    if not words:
        return None
    return Launch(
        literal("", words[0][0].place),
        words[1:],
        counted(words[0], "distributed_train.sh"),
        "timm",
    )


def _tool(
    framework: str, trains: str, gpus: Callable[[Sequence[Word], Context], Gpus | None]
) -> "_Launcher":
    """A framework's own command, of whose subcommands those in `trains` train."""

    def launch(words: Sequence[Word], context: Context) -> Launch | None:
        subcommand = spelled(words[0]) if words else ""
        is_named = re.fullmatch(r"[a-z_-]+", subcommand)
        if is_named and subcommand not in trains.split():
            return None
        rest = words[1:] if is_named else words
        return Launch(
            literal("", context.command.place), rest, gpus(rest, context), framework, subcommand
        )

    return launch


def _by_variables(context: Context) -> Gpus | None:
    each = context.variable("NPROC_PER_NODE")
    return each and times(each, context.variable("NNODES"))


def _factory_gpus(words: Sequence[Word], context: Context) -> Gpus:
    return _by_variables(context) or times(
        context.every_gpu("llamafactory-cli"), context.variable("NNODES")
    )


def _swift_gpus(words: Sequence[Word], context: Context) -> Gpus | None:
    """Without NPROC_PER_NODE it spreads one copy of the model over the GPUs."""
    visible = context.visible()
    return (
        _by_variables(context)
        or context.variable("NNODES")
        or (visible and visible._replace(number=1))
    )


def _through_accelerate(words: Sequence[Word], context: Context) -> Gpus:
    return processes_of(read_flags(words), "accelerate_config", context)


_Launcher = Callable[[Sequence[Word], Context], Launch | None]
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


def _is_python(word: Word) -> bool:
    """Of a program that is not known, by what it can be or by what it is called."""
    piece = first_gap(word)
    assert piece and piece.gap
    if piece.gap.options is not None:
        return all(
            _PYTHON.fullmatch(posixpath.basename(each)) for each in piece.gap.options if each
        )
    names = [piece.gap.why, *(step.name for step in piece.through)]
    return bool(re.search(r"python|\bpy\b", " ".join(names), re.IGNORECASE))


def _launch(words: Sequence[Word], context: Context) -> Launch | None:
    first = posixpath.basename(spelled(words[0]))
    if first in ("bash", "sh") and words[1:]:
        return _launch(words[1:], context)
    if launcher := _launcher(words[0]):
        launch = launcher(words[1:], context)
        if launch and first == "\0" and not _is_python(words[0]):
            why = Unknown(
                f"the launcher is not known: {why_unknown(words[0], context.command.place.file)}"
            )
            return launch._replace(gpus=Gpus(why, written_as(words[0], "the number of GPUs")))
        return launch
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
        return _by_other_launcher(words, at, context)
    assigned = ((_ASSIGNMENT.match(spelled(word)), word) for word in words[1:at])
    more = {found[1]: after(word, found.end()) for found, word in assigned if found}
    command = context.command._replace(environment={**context.command.environment, **more})
    spawner = next((n for n in range(at) if spelled(words[n]) in _START_A_TASK_EACH), None)
    tasks = None if spawner is None else tasks_of(words[spawner:at], context)
    return _launch(words[at:], context._replace(command=command, tasks=tasks))


def _by_other_launcher(words: Sequence[Word], at: int, context: Context) -> Launch | None:
    """A Python file that is followed by flags is run, whatever stands before it."""
    has_flags = any(spelled(word).startswith("--") for word in words[at + 1 :])
    if not has_flags or spelled(words[0]) in _ONLY_NAME_PROGRAMS:
        return None
    # The script's variables need not reach what another program starts.
    bare = Context(context.command._replace(environment={}), Allocation(), context.files)
    launch = _launch(words[at:], bare)
    if not launch or launch.gpus:
        return launch
    name = spelled(words[0], gap="...")[:40]
    gpus = Gpus(Unknown(f"{name} is no launcher that is known here"), written_as(words[0], name))
    return launch._replace(gpus=gpus)


def launch_of(command: Command, allocation: Allocation, files: Files) -> Launch | None:
    """None for a command that starts no Python."""
    return _launch(command.words, Context(command, allocation, files))
