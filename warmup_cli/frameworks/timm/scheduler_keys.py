"""The scheduler that each `sched` stands for, and the keys that give its arguments."""

from collections.abc import Mapping
from typing import NamedTuple

from ...sources.values import Unit
from ..keys import Key


class Scheduler(NamedTuple):
    name: str
    keys: Mapping[str, Key]  # by argument
    stable_fn: str = ""  # of a WSDLRScheduler

    @property
    def has_cycles(self) -> bool:
        return "decay_t" not in self.keys

    @property
    def has_cooldown(self) -> bool:
        return self.has_cycles or bool(self.stable_fn)


_RATE = Key("decay_rate", default=0.1)
_PERIOD = Key("decay_epochs", default=90, unit=Unit.EPOCHS)
CYCLE_MUL = Key("lr_cycle_mul", default=1.0)
CYCLE_LIMIT = Key("lr_cycle_limit", default=1)
_CYCLES = {
    "cycle_mul": CYCLE_MUL,
    "cycle_decay": Key("lr_cycle_decay", default=0.5),
    "cycle_limit": CYCLE_LIMIT,
}
_BENT_CYCLES = {**_CYCLES, "k_decay": Key("lr_k_decay", default=1.0)}
DECAY_SHARE = 0.2
DECAY_LENGTH = Key("decay_epochs", default=DECAY_SHARE, unit=Unit.EPOCHS)  # below 1 it is a share
DECAY_FN = Key("lr_decay_fn", default="1-sqrt")
TIMESCALE = Key("lr_stable_timescale", unit=Unit.EPOCHS)
OF_EVERY_SCHEDULER = {
    "noise_pct": Key("lr_noise_pct", default=0.67),
    "noise_std": Key("lr_noise_std", default=1.0),
    "noise_seed": Key("seed", default=42),
    "warmup_prefix": Key("warmup_prefix", default=False),
}
SCHEDULERS = {
    "cosine": Scheduler("timm.CosineLRScheduler", _BENT_CYCLES),
    "tanh": Scheduler("timm.TanhLRScheduler", _CYCLES),
    "poly": Scheduler("timm.PolyLRScheduler", {**_BENT_CYCLES, "power": _RATE}),
    "step": Scheduler("timm.StepLRScheduler", {"decay_t": _PERIOD, "decay_rate": _RATE}),
    "multistep": Scheduler(
        "timm.MultiStepLRScheduler",
        {
            "decay_t": Key("decay_milestones", default=[90, 180, 270], unit=Unit.EPOCHS),
            "decay_rate": _RATE,
        },
    ),
    "constant": Scheduler("timm.StepLRScheduler", {"decay_t": _PERIOD}),
    "wsd": Scheduler(
        "timm.WSDLRScheduler", {"decay_t": DECAY_LENGTH, "decay_fn": DECAY_FN}, stable_fn="constant"
    ),
    "rsqrt": Scheduler(
        "timm.WSDLRScheduler",
        {
            "decay_t": DECAY_LENGTH,
            "decay_fn": DECAY_FN._replace(default="linear"),
            "stable_timescale": TIMESCALE,
        },
        stable_fn="rsqrt",
    ),
}
COSINE_OF_0_4 = Scheduler(
    "timm_legacy.CosineLRScheduler",
    {"t_mul": CYCLE_MUL, "cycle_limit": CYCLE_LIMIT, "decay_rate": _RATE},
)
