"""What transformers and Megatron print while they train."""

import re
from collections.abc import Iterable
from itertools import pairwise

from ...core.exact import LIMIT
from ...wording import rounded
from ..log import MEGATRON_STEPS, TRAINER_STEPS, Counted, Log
from .points import Points, Request

_NUMBER = r"(\d{1,30}\.?\d{0,400}(?:[eE][-+]?\d{1,3})?)"
_COUNT = r"(\d{1,15})"
_ITERATION = re.compile(rf"iteration +{_COUNT}/ *{_COUNT} \|.{{0,400}}?learning rate: +{_NUMBER} ")
_LR, _EPOCH, _SECONDS, _SPEED = (
    re.compile(rf"""['"]{key}['"]: (?:np\.float\d\d\(|['"\[])?{_NUMBER}[,'")\]}}]""")
    for key in ("learning_rate", "epoch", "train_runtime", "train_steps_per_second")
)
_BAR = re.compile(rf"(?:^|[ \]])\d+%\|[^|]*\| *{_COUNT}/{_COUNT} \[")
_TOTAL = re.compile(r"Total optimization steps = ([\d,]{1,18})")


def read_console(lines: Iterable[str], request: Request) -> Log | None:
    """None if it has no line of either."""
    megatron, total = Points(request.path), None
    trainer = _TrainerConsole(request)
    for line in lines:
        if "learning rate:" in line and (found := _ITERATION.search(line)):
            megatron.add(int(found[1]), float(found[3]))
            total = int(found[2])
        else:
            trainer.read(line)
    if megatron.steps:
        return megatron.log(MEGATRON_STEPS)._replace(max_steps=total or None)
    return trainer.log()


class _TrainerConsole:
    """Its entries have no step. The progress bar has, if it was written in turn with them."""

    def __init__(self, request: Request) -> None:
        self._points = Points(request.path)
        self._last_entry = ""
        self._bars: list[tuple[int, int]] = []  # the step and total that followed each entry
        self._totals_of_bars: set[int] = set()
        self._total: int | None = None
        self._final_epoch: float | None = None
        self._has_restarted = False

    def read(self, line: str) -> None:
        if "%|" in line and (bar := _BAR.search(line)):
            missing = len(self._points.steps) - len(self._bars)
            self._bars += [(int(bar[1]), int(bar[2]))] * missing
            self._totals_of_bars.add(int(bar[2]))
        if "epoch" in line and (epoch := _EPOCH.search(line)):
            if lr := _LR.search(line):
                self._add(line[line.find("{") : line.rfind("}")], float(lr[1]), float(epoch[1]))
            elif (seconds := _SECONDS.search(line)) and (speed := _SPEED.search(line)):
                self._final_epoch = float(epoch[1])
                self._total = self._total or self._total_by(float(seconds[1]), float(speed[1]))
        elif "Total optimization" in line and (total := _TOTAL.search(line)):
            self._total = int(total[1].replace(",", "") or 0) or None

    def _total_by(self, seconds: float, speed: float) -> int | None:
        """The last line's speed is rounded, so it may only confirm the total of a bar."""
        estimate = min(seconds * speed, LIMIT)
        error = seconds * 5e-4 + (estimate * 1e-3 if rounded(seconds, digits=4) == seconds else 0)
        totals = self._totals_of_bars if error >= 0.5 else {round(estimate)}
        near = [total for total in totals if total and abs(total - estimate) <= max(error, 0.5)]
        return near[0] if len(near) == 1 else None

    def _add(self, entry: str, lr: float, epoch: float) -> None:
        if entry == self._last_entry:  # from another machine, or through a logger too
            return
        points = self._points
        self._last_entry, self._final_epoch = entry, None
        if points.epochs and epoch < points.epochs[-1]:
            self._has_restarted = True
            while points.epochs and points.epochs[-1] >= epoch:
                del points.steps[-1], points.lrs[-1], points.epochs[-1]
            del self._bars[len(points.steps) :]
        points.add(len(points.steps) + 1, lr, min(epoch, 1e18))

    def log(self) -> Log | None:
        if not self._points.steps:
            return None
        log = self._points.log(TRAINER_STEPS)._replace(final_epoch=self._final_epoch)
        if self._has_restarted:
            log = log.with_note("the epochs start again in the log; the last run is compared")
        steps = [step for step, _ in self._bars]
        totals = {total for _, total in self._bars}
        gaps = {after - before for before, after in pairwise(steps[steps[:1] == [1] :])}
        if len(totals) == len(gaps) == 1 and (gap := min(gaps)) > 0 and steps[-1] % gap == 0:
            steps += [steps[-1] + gap * n for n in range(1, len(log.steps) - len(steps) + 1)]
            return log._replace(steps=steps, max_steps=max(totals) or None)
        return log._replace(counted=Counted.ENTRIES, max_steps=self._total)
