"""The warmup rules: from a spelling to steps."""

from .errors import InputError
from .quantities import Exact, ceil_div
from .run import Run
from .spelling import Stretch

LONG_RUN = 4000
MOST_AUTO_STEPS = 20000


def _tenth(total: int) -> int:
    return max(ceil_div(total, 10), 10)


def auto(total: int) -> int:
    if total < LONG_RUN:
        return min(_tenth(total), total - 1)
    twentieth, rest = divmod(total, 20)
    twentieth += rest > 10 or (rest == 10 and twentieth % 2 == 1)  # half to even
    return min(max(twentieth, LONG_RUN), MOST_AUTO_STEPS, total - 1)


def smooth(total: int) -> int:
    return min(auto(total), _tenth(total))


def steps_of(stretch: Stretch, run: Run, name: str) -> Exact:
    """Whole steps, unless the trainer leaves a share unrounded."""
    match stretch.unit:
        case "auto":
            return auto(run.total)
        case "smooth":
            return smooth(run.total)
        case "steps":
            return stretch.amount
        case "share":
            return run.trainer.share.apply(run.sizes._replace(R=stretch.amount))
        case "adam":  # Ma and Yarats, AAAI 2021
            return ceil_div(2, 1 - stretch.amount)
        case "epochs":
            if not run.sizes.S:
                raise InputError(f"{name} in epochs needs --N and --B, or --iters-per-epoch")
            return run.steps_in(stretch.amount)
        case "tokens":
            if not run.tokens_per_step:
                raise InputError(f"{name} in tokens needs --seq-len and --B")
            return ceil_div(stretch.amount, run.tokens_per_step)
