"""How many steps a warmup, or any other part of a run, lasts."""

from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from .counts import Counting, Sizes, steps_in_epochs
from .exact import Exact, ceil_div

LONG_RUN = 4000
MOST_AUTO_STEPS = 20000


class Measure(Enum):
    STEPS = auto()
    SHARE = auto()  # of the run
    EPOCHS = auto()
    TOKENS = auto()
    AUTO = auto()
    SMOOTH = auto()
    ADAM = auto()  # the amount is beta2


class Duration(NamedTuple):
    measure: Measure
    amount: Exact = 0


AUTO = Duration(Measure.AUTO)
NO_WARMUP = Duration(Measure.STEPS, 0)


def auto_warmup(total: int) -> int:
    """A tenth of a short run; a twentieth of a long one, kept within 4000 to 20000."""
    if total < LONG_RUN:
        steps = _tenth(total)
    else:
        steps = min(max(round(Fraction(total, 20)), LONG_RUN), MOST_AUTO_STEPS)
    return min(steps, total - 1)


def smooth_warmup(total: int) -> int:
    """As `auto_warmup`, without its jump where a run becomes long."""
    return min(auto_warmup(total), _tenth(total))


def _tenth(total: int) -> int:
    return max(ceil_div(total, 10), 10)


def steps_of(duration: Duration, sizes: Sizes, counting: Counting, seq_len: int = 0) -> Exact:
    """Whole steps, unless the trainer leaves a share unrounded."""
    match duration.measure:
        case Measure.AUTO:
            return auto_warmup(sizes.total)
        case Measure.SMOOTH:
            return smooth_warmup(sizes.total)
        case Measure.STEPS:
            return duration.amount
        case Measure.SHARE:
            return counting.warmup_share.apply(sizes._replace(share=duration.amount))
        case Measure.EPOCHS:
            return steps_in_epochs(duration.amount, sizes, counting)
        case Measure.TOKENS:
            return ceil_div(duration.amount, sizes.global_batch * seq_len)
        case Measure.ADAM:  # Ma and Yarats, AAAI 2021
            return ceil_div(2, 1 - duration.amount)
