"""The cycles of CosineAnnealingWarmupRestarts, each a warmup and then a decay."""

from bisect import bisect_right

from ...core.errors import InputError
from ...core.phases import NEVER, RESTART, TURN, Turns
from ...schedules.arguments import LARGEST

_MOST_LENGTHS = 100_000


class Cycles:
    """Each decay is cut to whole ticks before the next is scaled from it, so no formula gives them.

    They are listed until they stop changing or outlast any run. The last one then repeats.
    """

    def __init__(self, first: int, warmup: int, mul: float) -> None:
        self._warmup = warmup
        self._starts, self._decays = [0], [first - warmup]
        while self._starts[-1] < LARGEST:
            decay = self._decays[-1]
            if (scaled := int(decay * mul)) == decay:
                break
            if len(self._decays) == _MOST_LENGTHS:
                raise InputError("cycle_mult is too near 1 to follow its cycles; use 1")
            self._starts.append(self._starts[-1] + warmup + decay)
            self._decays.append(scaled)
        self._last = len(self._starts) - 1
        self._repeating = warmup + self._decays[-1]

    @property
    def run_out_at(self) -> float:
        """The tick at which they have shrunk to nothing."""
        return NEVER if self._repeating else self._starts[-1]

    def locate(self, tick: float) -> tuple[int, float, int]:
        """The cycle's number, the ticks since its start, and the length of its decay."""
        listed = bisect_right(self._starts, tick) - 1
        since = tick - self._starts[listed]
        repeats, since = divmod(since, self._repeating) if listed == self._last else (0, since)
        return listed + int(repeats), since, self._decays[listed]

    def start(self, cycle: int) -> int:
        listed = min(cycle, self._last)
        return self._starts[listed] + (cycle - listed) * self._repeating

    def turns(self) -> Turns:
        """With a warmup there are two to a cycle: at its start, and at its peak."""
        if not self._warmup:
            return Turns(RESTART, passed=lambda t: self.locate(t)[0], tick=self.start)

        def passed(tick: float) -> int:
            cycle, since, _ = self.locate(tick)
            return 2 * cycle - (since < self._warmup)

        def tick(turn: int) -> float:
            return self.start((turn + 1) // 2) + (0 if turn % 2 else self._warmup)

        return Turns(TURN, passed, tick)
