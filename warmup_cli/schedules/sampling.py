"""Finds the phases of a curve that is known only by its values, from a bounded number of them."""

import math
from collections.abc import Callable, Iterable
from itertools import groupby, pairwise
from typing import Any

from ..core import phases
from ..core.errors import ImpossibleRun
from ..core.phases import DECAY, FLOOR, HOLD, REBOUND, RISE, WARMUP, Curve, Phase
from .arguments import Targets

_EVERY_TICK_UP_TO = 2000
_SPREAD = 600
_FIRST = 32
_GROWTH = 1.15  # between samples near the start, and past the end
_FARTHEST = 10**6  # times the run's length, for a decay that was sized in the wrong unit
_MOST_PIECES = 40
_UNDERFLOWS = 1e-30  # of the peak


class _Samples(dict[int, float]):
    """By the number of the scheduler's moves. Where the function raises, the value is NaN."""

    def __init__(self, lr: Callable[[float], float], grain: float) -> None:
        self._lr = lr
        self._grain = grain

    def __missing__(self, n: int) -> float:
        try:
            return self.setdefault(n, self._lr(n * self._grain))
        except ImpossibleRun:
            return self.setdefault(n, math.nan)

    def take(self, where: Iterable[int]) -> None:
        self.update({n: self[n] for n in where})

    def direction(self, earlier: int, later: int) -> int | None:
        change = self[later] - self[earlier]
        return None if math.isnan(change) else (change > 0) - (change < 0)

    def pieces(self) -> list[tuple[int | None, int, int]]:
        """Each stretch that goes one way: its direction, its first sample and its last."""
        moves = groupby(pairwise(sorted(self)), lambda pair: self.direction(*pair))
        listed = ((direction, list(pairs)) for direction, pairs in moves)
        return [(direction, pairs[0][0], pairs[-1][1]) for direction, pairs in listed]

    def sharpen(self) -> None:
        """Halves the gaps on both sides of each change of direction, until they are closed."""
        for _ in range(64):
            known = sorted(self)
            index = {n: at for at, n in enumerate(known)}
            corners = [index[last] for _, _, last in self.pieces()[:-1][:_MOST_PIECES]]
            gaps = [known[at + side : at + side + 2] for at in corners for side in (-1, 0)]
            if not (middles := [(low + high) // 2 for low, high in gaps if high - low > 1]):
                return
            self.take(middles)


def guarded(function: Callable[[float], Any]) -> Callable[[float], float]:
    def lr(tick: float) -> float:
        try:
            value = float(function(tick))
        except (ArithmeticError, ValueError, TypeError, LookupError) as error:
            raise ImpossibleRun(f"the schedule's function fails for {tick}: {error}") from None
        if not -1e200 < value < 1e200:
            raise ImpossibleRun(f"the schedule's function gives {value} for {tick}")
        return value

    return lr


def _where_to_look(length: int) -> list[int]:
    powers = math.ceil(math.log(length * _FARTHEST, _GROWTH))
    growing = [math.ceil(_GROWTH**power) for power in range(powers)]
    stride = 1 if length <= _EVERY_TICK_UP_TO else length // _SPREAD | 1
    return [*range(_FIRST), *growing, *range(0, length, stride), length - 1, length]


def sampled_curve(function: Callable[[float], Any], targets: Targets, repeats: bool) -> Curve:
    """A curve that `repeats` by design does not rebound when it climbs again."""
    lr, grain = guarded(function), targets.grain
    length, samples = max(1, round(targets.length / grain)), _Samples(lr, grain)
    samples.take(_where_to_look(length))
    samples.sharpen()
    failing = min((n for n, value in samples.items() if math.isnan(value)), default=None)
    failure = None
    if failing is not None and failing <= length:
        failure = phases.failure(failing * grain, _why_it_fails(lr, failing * grain))
    for n in [n for n in samples if failing is not None and n >= failing]:
        del samples[n]
    if len(samples) < 2:
        return Curve(phases.chain(Phase(HOLD, 0, lr), failure), samples.get(0) or targets.lr)
    curve = _Shape(samples, length, lr, repeats).curve(targets)
    moved = [phase._replace(start=phase.start * grain) for phase in curve.phases]
    return curve._replace(
        phases=phases.chain(*phases.until(failure.start if failure else math.inf, *moved), failure),
        warmup=curve.warmup * grain,
        length=curve.length and curve.length * grain,
        samples=0 if length <= _EVERY_TICK_UP_TO else sum(n < length for n in samples),
    )


def _why_it_fails(lr: Callable[[float], float], tick: float) -> str:
    try:
        return f"it gives {lr(tick)}"
    except ImpossibleRun as error:
        return str(error)


class _Shape:
    """Reads the pieces as a warmup, a hold, a decay, and whatever follows."""

    def __init__(
        self, samples: _Samples, length: int, lr: Callable[[float], float], repeats: bool
    ) -> None:
        self.samples, self.length, self.lr, self.repeats = samples, length, lr, repeats
        self.pieces = samples.pieces()
        if [(way, last) for way, _, last in self.pieces[:1]] == [(-1, 1)] and self._rises_at(1):
            del self.pieces[0]  # the optimizer's own LR, before the function's first

    def _rises_at(self, index: int) -> bool:
        return [way for way, _, _ in self.pieces[index : index + 1]] == [1]

    def _take(self, *ways: int) -> list[tuple[int | None, int, int]]:
        count = next((n for n, each in enumerate(self.pieces) if each[0] not in ways), None)
        taken, self.pieces = self.pieces[:count], self.pieces[count:] if count is not None else []
        return taken

    def curve(self, targets: Targets) -> Curve:
        samples, lr = self.samples, self.lr
        rise = self._take(0, 1)
        if rise and rise[-1][0] == 1 and not self.pieces:  # it never stops rising
            last = max(n for n in samples if n <= self.length)
            return Curve((Phase(RISE, 0, lr),), samples[last] or targets.lr)
        warmup = max((last for way, _, last in rise if way == 1), default=0)
        peak = samples[warmup] if samples[warmup] > 0 else targets.lr
        fall = self._take(0, -1)
        start = [Phase(WARMUP, 0, lr), Phase(HOLD, warmup, lr)]
        if not fall:
            return Curve(phases.chain(*start), peak, warmup)
        end, floor = self._end_of(fall, peak)
        decay = Phase(DECAY, fall[0][1], lr, floor=floor)
        is_flat = end is not None and fall[-1][0] == 0 and fall[-1][2] - fall[-1][1] > 1
        flat = Phase(FLOOR, end, lr, floor=floor) if end is not None and is_flat else None
        later = [
            Phase(self._name_of(way), first, lr) for way, first, _ in self.pieces[:_MOST_PIECES]
        ]
        return Curve(phases.chain(*start, decay, flat, *later), peak, warmup, end)

    def _name_of(self, way: int | None) -> str:
        return DECAY if way != 1 else RISE if self.repeats else REBOUND

    def _end_of(
        self, fall: list[tuple[int | None, int, int]], peak: float
    ) -> tuple[int | None, float | None]:
        """Where the decay is over, and its floor. Stairs, cycles and endless decays have none."""
        samples = self.samples
        falling = [(first, last) for way, first, last in fall if way == -1]
        first, end = falling[-1]
        if samples[end] < 0:
            return self._first_below_zero(), 0.0
        is_endless = end == max(samples) or (fall[-1][0] == 0 and self._fades(end, peak))
        is_stairs = (len(falling) > 1 or end - first == 1) and samples[end] > 0
        is_cycle = self.repeats and bool(self.pieces)
        return (None, None) if is_endless or is_stairs or is_cycle else (end, samples[end])

    def _fades(self, end: int, peak: float) -> bool:
        return abs(self.samples[end - 1] - self.samples[end]) < _UNDERFLOWS * peak

    def _first_below_zero(self) -> int:
        samples = self.samples
        high = min(n for n, value in samples.items() if value < 0)
        low = max((n for n in samples if n < high), default=0)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if samples[middle] < 0 else (middle, high)
        return low
