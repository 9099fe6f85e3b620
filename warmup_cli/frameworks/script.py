"""What a script says about a run, besides the keys that its framework reads."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.exact import Exact
from ..settings.fields import Fields
from ..settings.layers import Given
from ..settings.naming import Naming
from ..settings.remarks import Remark
from ..sources.source import Document
from ..sources.values import Origin, Place, Unknown, Via, Written
from .recipe import ConfigReader, Recipe
from .rows import hide_count_at, keep_rows, note_on_rows

_OF_A_PLAN = (Fields.batch, Fields.accum, Fields.epochs, Fields.lr, Fields.warmup, Fields.sched)


class Asked(NamedTuple):
    """The options on which a script's own values may depend."""

    option: Naming
    samples: int | None = None
    iters_per_epoch: int | None = None
    world_size: int | None = None
    batch: int | None = None
    accum: int | None = None
    global_batch: int | None = None
    epochs: Exact | None = None
    lr: float | None = None


class Gpus(NamedTuple):
    number: int | Unknown
    written: Written
    # Under a launcher, each has a process. Plain `python` only sees them all.
    is_launched: bool = True


class Rows(NamedTuple):
    """What the script's own code does to the rows that it loads."""

    place: Place | None = None
    by: str = ""  # the code that leaves `kept` of them, or that hides the count
    kept: int | None = None
    is_hidden: bool = False
    note: str = ""  # with {N} for the option's name


class Script(NamedTuple):
    place: Place  # where it starts the run
    gpus: Gpus | None = None
    rows: Rows = Rows()
    remarks: Sequence[Remark] = ()
    hidden_by: str = ""  # why any key that seems absent may be set
    kind: str = "script"  # of the file

    def change_rows(self, recipe: Recipe) -> None:
        place, by, kept, is_hidden, note = self.rows
        if is_hidden:
            hide_count_at(recipe, str(place), by)
        elif kept is not None:
            keep_rows(recipe, by, lambda rows, settings: kept)
        if note:
            note_on_rows(recipe, note)

    def add_to(self, recipe: Recipe) -> None:
        for remark in self.remarks:
            recipe.remark(remark)
        self._set_world(recipe)
        if not self.hidden_by:
            return
        recipe.given.setdefault(Fields.steps, Given(None, recipe.source.origin("max_steps")))
        for field, given in recipe.given.items():
            if field in (*_OF_A_PLAN, Fields.steps) and given.origin.via is Via.DEFAULT:
                reason = f"{self.place}: {given.origin.name} is unknown, as {self.hidden_by}"
                recipe.given[field] = given._replace(value=Unknown(reason))

    def _set_world(self, recipe: Recipe) -> None:
        if self.gpus is None:
            return
        count, written, _ = self.gpus
        if isinstance(count, Unknown):
            if Fields.world_size in recipe.given:  # the config has it
                return
            count = Unknown(f"{written.place}: the number of GPUs is unknown, as {count.reason}")
        origin = Origin(written.name, Via.KEY, written.syntax).as_written(written)
        recipe.set(Fields.world_size, count, origin)


class ScriptedRun(NamedTuple):
    """A run that a script starts, as keys for a framework to read."""

    reader: ConfigReader
    document: Document
    script: Script
