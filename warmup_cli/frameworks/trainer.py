"""What a trainer is: how it counts, how it steps its scheduler, and what it calls its settings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..core.counts import Counting, Rule, Sizes
from ..core.exact import Exact
from ..core.phases import Curve
from ..sources.values import Syntax
from .keys import Key


class Stepping(NamedTuple):
    """How a trainer drives a library's scheduler."""

    ticks_per_step: Rule = Rule("1", lambda run: 1)
    first_tick: int = 0
    each_batch: bool = False  # it ticks on through the batches that make no step
    interval: str = "step"  # unless told otherwise, and if the run has epochs
    # What becomes of the scheduler's curve in this trainer's hands.
    drive: Callable[[Curve], Curve] = lambda curve: curve
    # Warmup ticks from a share and the scheduler's own length, if the share is not of the run.
    share_of_length: Callable[[Exact, float], float] | None = None


class Trainer(NamedTuple):
    name: str
    note: str
    syntax: Syntax
    keys: Sequence[Key]
    flags: Syntax | None = None  # how it takes its keys on a command line, if it does
    counting: Counting = Counting()
    stepping: Stepping = Stepping()
    # The length, from that of the epochs and max_steps. None if there is no such setting.
    with_max_steps: Callable[[int, int], int] | None = lambda by_epochs, max_steps: max_steps
    whole_epochs_only: bool = False
    version: tuple[int, int] | None = None  # if the user named one
    at_version: Callable[[str, str], "Trainer"] | None = None
    other_version: str | None = None  # that counts otherwise
    caveat: Callable[[Sizes], str | None] = lambda run: None  # when the count may not come true
