"""Steps, warmup and learning rate of a training run, as the real trainer will count them."""

from .api import Options, Schedule, plan, schedule, suggest_warmup
from .core.errors import InputError
from .core.settings import Finding
from .planner import Plan

__version__ = "0.1.0"
__all__ = [
    "Finding",
    "InputError",
    "Options",
    "Plan",
    "Schedule",
    "plan",
    "schedule",
    "suggest_warmup",
]
