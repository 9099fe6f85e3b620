"""Counts of GPUs and of processes, from flags, variables, SLURM and Accelerate's config."""

import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..frameworks.script import Gpus
from ..sources.files import Files
from ..sources.flags import Flag, Flags, read_flags, why_unknown
from ..sources.shell.words import Command, Word, after, known, spelled
from ..sources.source import Source
from ..sources.values import FLAGS, YAML, Place, Unknown, Written
from .slurm import Allocation, Asks

_SHARES_A_BATCH = re.compile(r"parallelism_config_(tp|cp|sp)_size")


class Context(NamedTuple):
    command: Command
    allocation: Allocation
    files: Files
    tasks: Gpus | None = None  # that srun or mpirun starts

    def variable(self, name: str) -> Gpus | None:
        word = self.command.environment.get(name)
        return None if word is None else counted(word, name)

    def visible(self) -> Gpus | None:
        """The GPUs of one machine."""
        word = self.command.environment.get("CUDA_VISIBLE_DEVICES")
        asked = _asked(self.allocation.gpus_per_node)
        if word is None or (asked and word[0].place == asked.written.place):
            return asked
        return listed(word, "CUDA_VISIBLE_DEVICES")

    def machines(self) -> Gpus | None:
        return _asked(self.allocation.nodes)

    def every_gpu(self, launcher: str) -> Gpus:
        why = Unknown(f"{launcher} takes every GPU of the machine")
        return self.visible() or Gpus(why, Written(launcher, FLAGS, self.command.place))


def written_as(word: Word, name: str) -> Written:
    return Written(name, FLAGS, word[0].place, tuple(s for s in word[0].through if s.name != name))


def counted(word: Word, name: str) -> Gpus:
    text = known(word)
    if text is None:
        return Gpus(Unknown(why_unknown(word, word[0].place.file)), written_as(word, name))
    is_count = re.fullmatch(r"\s*[1-9]\d{0,5}\s*", text)
    count = int(text) if is_count else Unknown(f"{name} is {text[:20]!r}")
    return Gpus(count, written_as(word, name))


def listed(word: Word, name: str) -> Gpus:
    """Devices as in 0,1,2, or as in DeepSpeed's host:0,1@other:0,1."""
    text = known(word)
    if text is None:
        return counted(word, name)
    return Gpus(max(1, len(re.findall(r"[^,@\s]+", text))), written_as(word, name))


def of_flag(flags: Flags, *names: str, read: Callable[[Word, str], Gpus] = counted) -> Gpus | None:
    flag = next((flags.named[name] for name in names if name in flags.named), None)
    doubt = flag.doubt if flag else flags.hidden_by
    if doubt:
        place = flag.place if flag else Place("")
        return Gpus(Unknown(doubt), Written(flag.written if flag else names[0], FLAGS, place))
    if not flag or not flag.values:
        return None
    count, written, _ = read(flag.values[0], flag.written)
    return Gpus(count, written._replace(place=flag.place))


def times(each: Gpus, nodes: Gpus | None) -> Gpus:
    if nodes is None or isinstance(each.number, Unknown):
        return each
    return (
        nodes
        if isinstance(nodes.number, Unknown)
        else each._replace(number=each.number * nodes.number)
    )


def processes_of(flags: Flags, config: str, context: Context) -> Gpus:
    """Accelerate's count is of all machines together."""
    flag = flags.named.get(config)
    source = _config_of(flag, context) if flag and flag.values else None
    count = of_flag(flags, "num_processes")
    if flag and flag.values:
        count = count or _in_config(source, flag)
    count = count or _by_default(flags, context)
    why = _why_fewer(flags, source) if count.number != 1 else ""
    return count._replace(number=Unknown(why)) if why else count


def _config_of(flag: Flag, context: Context) -> Source | None:
    name, command = known(flag.values[0]), context.command
    if not name or posixpath.basename(name) in command.rewritten:
        return None
    path = context.files.find(name, Path(flag.place.file), command.folder)
    try:
        return context.files.open(path) if path else None
    except InputError:
        return None


def _in_config(source: Source | None, flag: Flag) -> Gpus:
    if source and type(processes := source.get("num_processes")) is int and processes > 0:
        place = Place(str(source.path), source.origin("num_processes").line)
        return Gpus(processes, Written("num_processes", YAML, place))
    name = known(flag.values[0]) or "the config"
    why = f"it is in {name[:60]}, which is not here or does not give it"
    return Gpus(Unknown(why), Written(flag.written, FLAGS, flag.place))


def _by_default(flags: Flags, context: Context) -> Gpus:
    machines = of_flag(flags, "num_machines") or context.machines()
    if machines and machines.number != 1:
        return machines._replace(number=Unknown("several machines come without --num_processes"))
    chosen = flags.named.get("gpu_ids")
    takes_all = chosen and "all" in map(spelled, chosen.values)
    some = None if takes_all else of_flag(flags, "gpu_ids", read=listed)
    return some or context.every_gpu("accelerate launch")


def _why_fewer(flags: Flags, source: Source | None) -> str:
    """Why Accelerate's processes may not each get batches of their own."""
    config = source.document.data if source else {}
    is_distributed = flags.named.keys() & {"multi_gpu", "use_deepspeed", "use_fsdp"}
    if config.get("distributed_type") in ("NO", False) and not is_distributed:
        return "its config has distributed_type NO"
    sizes = config.get("parallelism_config")
    given = {name: "".join(map(spelled, flag.values)) for name, flag in flags.named.items()}
    for name, size in ((sizes if isinstance(sizes, dict) else {}) | given).items():
        if _SHARES_A_BATCH.fullmatch(str(name)) and str(size) != "1":
            return f"{name} makes several GPUs share a batch, and they count as one here"
    return ""


def _asked(asks: Asks | None) -> Gpus | None:
    if asks is None:
        return None
    return Gpus(
        asks.number or Unknown("SLURM picks the number"), Written("#SBATCH", FLAGS, asks.place)
    )


def tasks_of(words: Sequence[Word], context: Context) -> Gpus | None:
    """How many copies of a program `srun` or `mpirun` starts."""
    flags, allocation = (
        read_flags([part for word in words for part in _apart(word)]),
        context.allocation,
    )
    if count := of_flag(flags, "ntasks", "n", "np"):
        return count
    if spelled(words[0]).startswith("mpi"):
        is_placed = flags.named.keys() & {"npernode", "N", "ppn", "map_by", "H", "host", "hostfile"}
        why = Unknown(f"{spelled(words[0])} is given no -np")
        return (not is_placed and _asked(allocation.tasks)) or Gpus(
            why, written_as(words[0], spelled(words[0]))
        )
    nodes = of_flag(flags, "nodes", "N")
    if each := of_flag(flags, "ntasks_per_node"):
        return times(each, nodes or context.machines())
    if nodes and allocation.tasks:
        return nodes._replace(number=Unknown("srun takes some of the job's tasks"))
    one_each, gpus = nodes or context.machines(), allocation.gpus_per_node
    if not allocation.tasks and one_each and one_each.number != 1 and gpus and gpus.number != 1:
        return one_each._replace(number=Unknown("each machine has one task, but several GPUs"))
    return _asked(allocation.tasks) or one_each


def _apart(word: Word) -> list[Word]:
    """`-n4` is `-n 4`."""
    if not re.match(r"-[nN][\d\0]", text := spelled(word)):
        return [word]
    return [(word[0]._replace(text=text[:2]),), after(word, 2)]
