"""What `#SBATCH` lines ask for, and the variables that SLURM then sets."""

import re
from typing import NamedTuple

from ..sources.shell.words import Word, literal, unknown
from ..sources.values import Place

_LINE = re.compile(r"^#SBATCH[ \t]+(--?[\w-]+)[= \t]*(\S*)", re.MULTILINE)
_SHORT = {"-N": "--nodes", "-n": "--ntasks", "-G": "--gpus", "-a": "--array"}


class Asks(NamedTuple):
    number: int
    place: Place


class Allocation(NamedTuple):
    nodes: Asks | None = None
    gpus_per_node: Asks | None = None
    tasks: Asks | None = None
    array: Place | None = None

    def environment(self) -> dict[str, Word]:
        names = {
            "SLURM_NNODES SLURM_JOB_NUM_NODES": self.nodes,
            "SLURM_GPUS_ON_NODE SLURM_GPUS_PER_NODE": self.gpus_per_node,
            "SLURM_NTASKS SLURM_NPROCS": self.tasks,
        }
        variables = {
            name: literal(str(asks.number), asks.place)
            for listed, asks in names.items()
            if asks
            for name in listed.split()
        }
        if self.array:
            variables["SLURM_ARRAY_TASK_ID"] = unknown(
                "differs between the array's jobs", self.array
            )
        return variables


def allocation_of(text: str, file: str) -> Allocation:
    asked: dict[str, Asks] = {}
    array = None
    for found in _LINE.finditer(text):
        name, place = (
            _SHORT.get(found[1], found[1]),
            Place(file, text.count("\n", 0, found.start()) + 1),
        )
        array = place if name == "--array" else array
        number = re.fullmatch(
            r"gpu(?::[^:]+?)??:(\d{1,6})" if name == "--gres" else r"(?:.+:)?(\d{1,6})", found[2]
        )
        if number and int(number[1]):
            asked[name] = Asks(int(number[1]), place)
    nodes = asked.get("--nodes")
    count = nodes.number if nodes else 1
    per_node = asked.get("--gres") or asked.get("--gpus-per-node")
    if not per_node and (total := asked.get("--gpus")) and total.number % count == 0:
        per_node = total._replace(number=total.number // count)
    tasks = asked.get("--ntasks")
    if not tasks and (each := asked.get("--ntasks-per-node")):
        tasks = each._replace(number=each.number * count)
    return Allocation(nodes, per_node, tasks, array)
