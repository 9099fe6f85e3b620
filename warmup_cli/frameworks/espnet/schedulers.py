"""espnet2.schedulers"""

import math
from typing import Annotated

from ...core.phases import Curve
from ...schedules.arguments import Accepts, Positive, Resume, Role, positive
from ...schedules.library import Library
from ...schedules.own import noam_curve

LIBRARY = Library("espnet", roots=("espnet2",))

Steps = Annotated[float, Accepts(positive, roles=(Role.WARMUP,))]


@LIBRARY.schedule("WarmupLR")
def warmup_lr(optimizer: float, warmup_steps: Steps = 25000, last_epoch: Resume = -1) -> Curve:
    """lr * min(s / w, sqrt(w / s)), s = t + 1"""
    return noam_curve(optimizer, warmup_steps)


@LIBRARY.schedule("NoamLR")
def noam_lr(
    optimizer: float,
    model_size: Positive = 320,
    warmup_steps: Steps = 25000,
    last_epoch: Resume = -1,
) -> Curve:
    """espnet.WarmupLR with the peak lr / sqrt(model_size * w)"""
    return noam_curve(optimizer / math.sqrt(model_size * warmup_steps), warmup_steps)
