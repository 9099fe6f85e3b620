"""timm's seeded LR noise: torch's CPU `randn(1)`, from the standard library's Mersenne Twister."""

import math
import random
import struct
from collections.abc import Callable, Iterator
from functools import lru_cache

from ...core.errors import InputError

# timm draws again until |z| < noise_pct: past this ratio, a thousand times a tick.
_NARROWEST = 1e-3


def _normals(seed: int) -> Iterator[float]:
    word = seed & 0xFFFFFFFF
    state = [word]
    state += [word := (1812433253 * (word ^ word >> 30) + j) & 0xFFFFFFFF for j in range(1, 624)]
    twister = random.Random(0)
    twister.setstate((3, (*state, 624), None))

    def uniform() -> float:
        return (twister.getrandbits(32) << 32 | twister.getrandbits(32)) % 2**53 / 2**53

    while True:
        angle = 2 * math.pi * uniform()
        radius = math.sqrt(-2 * math.log1p(-uniform()))
        pair = struct.pack("2f", radius * math.cos(angle), radius * math.sin(angle))
        yield from struct.unpack("2f", pair)


def noise(
    ticks: float | list[float] | None, pct: float, std: float, seed: int
) -> Callable[[float], float] | None:
    """The factor on the LR at each tick."""
    if ticks is None:
        return None
    if pct <= 0 or pct < std * _NARROWEST:
        raise InputError(
            f"noise_pct must be above 0 and at least {_NARROWEST} of noise_std:"
            " timm draws until the noise is below it"
        )
    first, end = ticks if isinstance(ticks, list) else (ticks, math.inf)

    @lru_cache(maxsize=512, typed=True)  # every step of an epoch has the same tick
    def factor(tick: float) -> float:
        if tick == 0 or not first <= tick < end:
            return 1.0
        if not isinstance(tick, int):
            raise InputError(f"timm raises at {tick}: noise_range_t needs a whole step or epoch")
        return 1 + next(z * std for z in _normals(seed + tick) if abs(z * std) < pct)

    return factor
