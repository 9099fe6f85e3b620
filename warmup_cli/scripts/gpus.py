"""Counts of GPUs and of processes, from flags, variables, SLURM and Accelerate's config."""

import contextlib
import posixpath
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..core.errors import InputError
from ..frameworks.script import Gpus
from ..sources.files import Files
from ..sources.flags import Flags, read_flags, why_unknown
from ..sources.shell.words import Command, Word, after, known, spelled
from ..sources.values import FLAGS, YAML, Place, Unknown, Written
from .slurm import Allocation, Asks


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
    if count := of_flag(flags, "num_processes"):
        return count
    if not (flag := flags.named.get(config)) or not flag.values:
        if (machines := of_flag(flags, "num_machines")) and machines.number != 1:
            return machines._replace(number=Unknown("it comes without --num_processes"))
        chosen = flags.named.get("gpu_ids")
        takes_all = chosen and "all" in map(spelled, chosen.values)
        some = None if takes_all else of_flag(flags, "gpu_ids", read=listed)
        return some or context.every_gpu("accelerate launch")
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
        return times(each, nodes or _asked(allocation.nodes))
    if nodes and allocation.tasks:
        return nodes._replace(number=Unknown("srun takes some of the job's tasks"))
    return nodes or _asked(allocation.tasks or allocation.nodes)


def _apart(word: Word) -> list[Word]:
    """`-n4` is `-n 4`."""
    if not re.match(r"-[nN][\d\0]", text := spelled(word)):
        return [word]
    return [(word[0]._replace(text=text[:2]),), after(word, 2)]
