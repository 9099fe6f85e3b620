"""What `#SBATCH` lines ask for, and the variables that SLURM then sets."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..sources.shell.words import Gap, Piece, Word, literal, unknown
from ..sources.values import Place

_OPTION = re.compile(r"\s(--[\w-]+|-\w)[= \t]*([^\s-]\S*)?")
_SHORT = {"-N": "--nodes", "-n": "--ntasks", "-G": "--gpus", "-a": "--array"}


class Asks(NamedTuple):
    number: int | None  # None if SLURM picks it
    place: Place


class Allocation(NamedTuple):
    nodes: Asks | None = None
    gpus_per_node: Asks | None = None
    tasks: Asks | None = None
    array: Place | None = None
    job: Place | None = None

    def environment(self) -> dict[str, Word]:
        names = {
            "SLURM_NNODES SLURM_JOB_NUM_NODES": self.nodes,
            "SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE": self.gpus_per_node,
            "SLURM_NTASKS SLURM_NPROCS": self.tasks,
        }
        variables = {
            name: _number(asks) for listed, asks in names.items() if asks for name in listed.split()
        }
        if asks := self.gpus_per_node:
            devices = ",".join(map(str, range(asks.number or 0)))
            variables["CUDA_VISIBLE_DEVICES"] = (
                literal(devices, asks.place) if devices else _number(asks)
            )
        if self.job:
            # Its text says only that it is not empty.
            identifier = (Piece("1", self.job, Gap("comes from SLURM")),)
            variables |= dict.fromkeys(("SLURM_JOB_ID", "SLURM_JOBID"), identifier)
        if self.array:
            variables["SLURM_ARRAY_TASK_ID"] = unknown(
                "differs between the array's jobs", self.array
            )
        return variables


def _number(asks: Asks) -> Word:
    if asks.number is None:
        return unknown("is a number that SLURM picks", asks.place)
    return literal(str(asks.number), asks.place)


def _options(text: str, file: str) -> Iterator[tuple[str, str, Place]]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("#SBATCH"):
            for name, value in _OPTION.findall(line[1:].partition("#")[0]):
                yield _SHORT.get(name, name), value.strip("\"'"), Place(file, number)
        elif line.strip() and not line.lstrip().startswith("#"):
            return  # as sbatch does at the first command


def _count(option: str, value: str) -> int | None:
    pattern = (
        r"(?:.*,)?gpu(?::[^:,]+?)??:(\d{1,4})(?:,.*)?"
        if option == "--gres"
        else r"(?:.+:)?(\d{1,5})"
    )
    found = re.fullmatch(pattern, "gpu:1" if value == "gpu" else value)
    return (int(found[1]) or None) if found else None


def allocation_of(text: str, file: str) -> Allocation:
    asked = {
        name: Asks(_count(name, value), place)
        for name, value, place in _options(text, file)
        if name != "--gres" or "gpu" in value
    }
    nodes = asked.get("--nodes")
    count = nodes.number if nodes else 1
    per_node = asked.get("--gres") or asked.get("--gpus-per-node")
    if not per_node and (total := asked.get("--gpus")):
        is_even = total.number and count and total.number % count == 0
        per_node = total._replace(number=(total.number or 0) // (count or 1) if is_even else None)
    tasks = asked.get("--ntasks")
    if not tasks and (each := asked.get("--ntasks-per-node")):
        tasks = each._replace(number=each.number and count and each.number * count)
    if not tasks and (each := asked.get("--ntasks-per-gpu")):
        tasks = each._replace(number=None)
    array, job = asked.get("--array"), next(iter(asked.values()), None)
    return Allocation(nodes, per_node, tasks, array and array.place, job and job.place)
