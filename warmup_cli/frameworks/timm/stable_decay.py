"""What follows the warmup of WSDLRScheduler."""

from ...core import phases
from ...core.phases import DECAY, FLOOR, HOLD, Phase, Shape, level

DECAY_NAMES = ("linear", "1-sqrt", "cosine", "power", "exp")


def decay_shape(name: str, power: float, ratio: float) -> Shape:
    shapes: dict[str, Shape] = {
        "linear": phases.linear_down,
        "1-sqrt": phases.sqrt_down,
        "cosine": phases.cosine_down,
        "power": lambda x: 1 - x**power,
        "exp": lambda x: (ratio**x - ratio) / (1 - ratio),
    }
    return shapes[name]


def held(peak: float, floor: float) -> tuple[Phase, Phase]:
    """The stable phase, and the floor that it meets by itself, if ever."""
    return level(HOLD, 0, peak), level(FLOOR, phases.NEVER if floor < peak else 0, floor)


def sinking(peak: float, floor: float, timescale: float, power: float) -> tuple[Phase, Phase]:
    """As `held`, for a stable phase that falls as a power."""
    return phases.inverse_power(peak, timescale, -timescale, power, floor)


def decayed(stable: Phase, met: Phase, shape: Shape, length: float, span: float) -> list[Phase]:
    """The stable phase runs on beneath the decay, which takes the last `span` of `length`."""
    floor, origin, end = met.floor or 0.0, length - span, min(met.start, length)

    def lr(t: float) -> float:
        progress = min(max(0, (t - origin) / span), 1)
        return floor + (stable.lr(t) - floor) * shape(progress)

    falling = Phase(DECAY, origin, lr, floor=floor)
    return [*phases.until(end, stable, falling), met._replace(start=end)]
