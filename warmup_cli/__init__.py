"""Steps, warmup and learning rate of a training run, as the real trainer will count them."""

from .answers.check import Report
from .answers.plan import Plan
from .api import (
    Curve,
    Schedule,
    check,
    curve,
    explain,
    list_schedules,
    plan,
    schedule,
    suggest_warmup,
    sweep,
    trainer_config,
)
from .checks.rule import Finding
from .core.errors import InputError

__version__ = "0.2.0"
__all__ = [
    "Curve",
    "Finding",
    "InputError",
    "Plan",
    "Report",
    "Schedule",
    "check",
    "curve",
    "explain",
    "list_schedules",
    "plan",
    "schedule",
    "suggest_warmup",
    "sweep",
    "trainer_config",
]
