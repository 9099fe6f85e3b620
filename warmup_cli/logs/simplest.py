"""The simplest schedule that a log fits, where no plan says what to expect."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, product

from ..planning.scheduled import ScheduledRun
from ..wording import rounded
from .comparison import explains
from .log import Log, Point
from .refit import Guess, Search, root

_DECAYS = ("linear", "cosine")
_MOST_LAG = 30  # at the point that a guess is anchored on
_SKIPPED_NEARBY = range(3)  # updates between two neighbouring points
_DIGITS = (1, 2, 3, 10, 17)  # of a peak or floor; the roundest that fits is taken


def simplest_guesses(defaults: ScheduledRun, log: Log) -> Iterator[Guess]:
    """Those that explain a sample of the log, the ones with the fewest free values first."""
    sample = log.sampled(log.first_peak())
    fitter = _Fitter(Search(defaults, sample), sample)
    for guess in chain.from_iterable(map(_readings, fitter.guesses())):
        for digits in _DIGITS:
            tidy = guess._replace(
                peak=rounded(guess.peak, digits), floor=rounded(guess.floor, digits)
            )
            if explains(fitter.search.timeline(tidy), sample):
                yield tidy
                break


def _readings(guess: Guess) -> Iterator[Guess]:
    """A line to a floor is also a longer line to 0, and nobody chooses a floor of many digits."""
    if guess.shape == "linear" and not _is_round(guess.floor, digits=3):
        decay = (guess.length - guess.warmup) * guess.peak / (guess.peak - guess.floor)
        yield guess._replace(floor=0.0, length=round(guess.warmup + decay))
    yield guess


def _is_round(lr: float, digits: int) -> bool:
    return math.isclose(lr, rounded(lr, digits))


class _Fitter:
    """The LR is linear in the peak and the floor, so those are solved from points ("anchors").

    The warmup or the length is then the whole number at which one more point agrees.
    """

    def __init__(self, search: Search, log: Log) -> None:
        self.search = search
        self.log = log
        self.top = log.first_peak()
        most = min(_MOST_LAG, log.meaning.most_lag(log.steps[self.top]))
        self.lags = [*range(most + 1), *range(log.meaning.least_lag, 0)]

    def guesses(self) -> Iterator[Guess]:
        flat = self.search.planned._replace(peak=1.0, floor=0.0, warmup=0)
        top, last = self.log.point(self.top), self.log.point(-1)
        points = len(self.log.steps)
        for shape, lag in product(("constant", *_DECAYS), self.lags):
            yield from self._anchored(flat._replace(shape=shape), [top], lag)
        for shape in ("constant", *_DECAYS, "inverse_sqrt"):
            yield from self._warmed(flat._replace(shape=shape), floored=False)
        for shape in _DECAYS if points > 3 else ():
            at_each_lag = (
                self._anchored(flat._replace(shape=shape), [top, last], lag) for lag in self.lags
            )
            # A line fits at any lag, so only a round peak tells which it was.
            yield from sorted(chain(*at_each_lag), key=lambda guess: not _is_round(guess.peak, 3))
            yield from self._warmed(flat._replace(shape=shape), floored=True)
        for shape, lag in product(("linear", "hf.cosine"), self.lags[:5]):
            falling = self.search.falling
            lengths = falling[0], 1000 * falling[0]
            yield from self._solved(
                flat._replace(shape=shape), "length", lengths, [top], falling, lag
            )

    def _warmed(self, flat: Guess, floored: bool) -> Iterator[Guess]:
        log, top = self.log, self.top
        after = log.point(min(top + 1, len(log.steps) - 1))
        floor = [log.point(-1)] if floored else []
        rises = top > 0 and log.lrs[top - 1] > 0
        rising = log.point(top - 1 if rises else top)
        if flat.shape == "inverse_sqrt" and not rises:
            yield from self._with_round_peak(flat, rising)
        for lag, skipped in product(self.lags, _SKIPPED_NEARBY):
            warmups = max(1, rising[0] - lag), after[0]
            yield from self._solved(flat, "warmup", warmups, [rising, *floor], after, lag, skipped)
        if rises:
            return
        # The warmup ended before the highest point. A cosine still shows how long it was.
        if flat.shape == "cosine":
            for lag in self.lags:
                falling = self.search.falling
                yield from self._solved(
                    flat, "warmup", (1, rising[0]), [rising, *floor], falling, lag
                )
        elif flat.shape == "linear" and top > 0 and not floored:
            yield from self._with_round_peak(flat, rising)

    def _with_round_peak(self, flat: Guess, highest: Point) -> Iterator[Guess]:
        """Where the curve does not tell the warmup, a round peak is unlikely by chance."""
        for warmup, lag in product(range(1, min(highest[0], 1000) + 1), self.lags[:2]):
            for guess in self._anchored(flat._replace(warmup=warmup), [highest], lag):
                if _is_round(guess.peak, digits=2):
                    yield guess

    def _anchored(self, guess: Guess, anchors: Sequence[Point], lag: int) -> Iterator[Guess]:
        """The guess with the peak, and for a second anchor the floor, that passes through them."""
        steps = [step - lag for step, _ in anchors]
        of_peak = [self.search.lr(guess, step) for step in steps]
        if len(anchors) == 1:
            if of_peak[0] > 0 and anchors[0][1]:
                yield guess._replace(peak=anchors[0][1] / of_peak[0])
            return
        floored = [self.search.lr(guess._replace(floor=0.5), step) for step in steps]
        of_floor = [
            2 * (with_it - without) for with_it, without in zip(floored, of_peak, strict=True)
        ]
        (_, first), (_, second) = anchors
        determinant = of_peak[0] * of_floor[1] - of_peak[1] * of_floor[0]
        if abs(determinant) > 0:
            peak = (first * of_floor[1] - second * of_floor[0]) / determinant
            floor = (second * of_peak[0] - first * of_peak[1]) / determinant
            if floor < peak and peak > 0:
                yield guess._replace(peak=peak, floor=floor)

    def _solved(
        self,
        guess: Guess,
        field: str,
        within: tuple[int, int],
        anchors: Sequence[Point],
        point: Point,
        lag: int,
        skipped: int = 0,
    ) -> Iterator[Guess]:
        def completed(value: int) -> Guess | None:
            return next(self._anchored(guess._replace(**{field: value}), anchors, lag), None)  # type: ignore[arg-type]

        def error(value: int) -> float:
            tried = completed(value)
            return self.search.error(tried, point, lag + skipped) if tried else math.nan

        low, high = within
        # At an end of the range, rounding error can hide the change of sign.
        for value in dict.fromkeys((root(error, low, high), low, high)) if low <= high else ():
            if value and (found := completed(value)) and found.floor >= 0:
                yield found
