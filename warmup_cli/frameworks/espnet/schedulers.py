"""espnet2.schedulers"""

import math
from typing import Annotated

from ...core.phases import Curve
from ...schedules.arguments import Accepts, Resume, Role, positive
from ...schedules.library import Library
from ...schedules.own import noam_curve

LIBRARY = Library("espnet", roots=("espnet2",), has_namesakes=True)

Steps = Annotated[float, Accepts(positive, roles=(Role.WARMUP,))]
# Most classes named NoamLR take the warmup in its place.
ModelSize = Annotated[float, Accepts(positive, usual=lambda size: size % 64 == 0 and size <= 2048)]


@LIBRARY.schedule("WarmupLR")
def warmup_lr(optimizer: float, warmup_steps: Steps = 25000, last_epoch: Resume = -1) -> Curve:
    """lr * min(s / w, sqrt(w / s)), s = t + 1"""
    return noam_curve(optimizer, warmup_steps)


@LIBRARY.schedule("NoamLR")
def noam_lr(
    optimizer: float,
    model_size: ModelSize = 320,
    warmup_steps: Steps = 25000,
    last_epoch: Resume = -1,
) -> Curve:
    """espnet.WarmupLR with the peak lr / sqrt(model_size * w)"""
    return noam_curve(optimizer / math.sqrt(model_size * warmup_steps), warmup_steps)
