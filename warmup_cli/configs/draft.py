"""The one place where options, a file's keys and its trainer's defaults are merged."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..core.errors import InputError
from ..core.quantities import Exact, count, exact
from ..core.run import Run, count_run, peak_lr, split_batch
from ..core.settings import OPTIONS, Call, Finding, Origin, Settings
from ..core.spelling import NO_WARMUP
from ..core.trainers import TRAINERS
from ..core.warmup import steps_of
from .keys import Keys


class Draft:
    """Settings in the making. An option always beats the file."""

    def __init__(self, options: Settings, keys: Keys, kind: str) -> None:
        self.options = options
        self.keys = keys
        self.kind = kind
        self._values: dict[str, Any] = {}
        self._origins: dict[str, Origin] = {}
        self._notes: list[str] = []
        self._findings: list[Finding] = []

    @property
    def settings(self) -> Settings:
        return self.options._replace(
            **self._values,
            origins=self._origins,
            notes=tuple(self._notes),
            findings=tuple(self._findings),
        )

    def get(self, field: str) -> Any:
        return self._values.get(field, getattr(self.options, field))

    def count(self) -> Run:
        return count_run(self.settings)

    def warmup_steps(self, run: Run) -> Exact:
        return steps_of(self.get("warmup") or NO_WARMUP, run, self.settings.name("warmup"))

    def lr(self) -> float:
        settings = self.settings
        return peak_lr(settings, split_batch(settings)[1])

    def put(self, field: str, value: object, key: str, keys: Keys | None = None) -> None:
        """Set a field from `key`, or as the default of that key if it is absent."""
        keys = keys or self.keys
        if getattr(self.options, field) is not None:
            return
        if field == "accum" and self.options.global_batch:
            return
        present = keys.has(key)
        self._values[field] = value
        source = f"{key} in {keys.name}" if present else f"{self.kind}'s default for {key}"
        self._origins[field] = Origin(key, source, present)
        if key in keys.repeated:
            self.overridden(
                f"{key} is set twice in {keys.path}; only the last counts.", f"keep one {key}"
            )

    def take(self, field: str, key: str, default: object = None) -> None:
        keys = self.keys
        value = keys.get(key) if keys.has(key) else default
        if value is not None and getattr(self.options, field) is None:
            self.put(field, OPTIONS[field].read(value, keys.label(key)), key)

    def force(self, **values: object) -> None:
        """Set fields whatever the options say, as when a config filters the dataset."""
        self._values |= values
        if values.get("samples"):
            self._origins["samples"] = Origin(
                "--N", f"--N, as {self.keys.name} filters or repeats it"
            )

    def drop(self, field: str) -> None:
        """Forget what the file gave for a field."""
        self._values.pop(field, None)
        self._origins.pop(field, None)

    def use_trainer(self, name: str) -> None:
        if self.options.trainer is None:
            self._values["trainer"] = TRAINERS[name]
            self._origins["trainer"] = Origin("--trainer", f"the kind of config: {self.kind}")

    def use_schedule(
        self,
        name: str,
        key: str,
        arguments: Mapping[str, object] | None = None,
        labels: Mapping[str, str] | None = None,
        keys: Keys | None = None,
    ) -> None:
        """`key` chose the schedule; `labels` gives the key behind each argument."""
        call = Call(
            name, (), arguments or {}, {"": key, **(labels or {})}, (keys or self.keys).file
        )
        self.put("sched", call, key, keys)

    def take_length(self, epochs_key: str, default: float, steps_key: str | None = None) -> None:
        """An option that sets the length replaces both keys. Call it once the batch is known."""
        options, keys = self.options, self.keys
        steps = keys.read(steps_key, _max_steps, None) if steps_key else None
        if options.sets_length:
            if steps and options.epochs:
                self.note(f"--E replaces {steps_key}, which the trainer itself would obey")
            return
        if not steps or not steps_key:
            self.take("epochs", epochs_key, default)
            return
        self.put("steps", steps, steps_key)
        if keys.has(epochs_key) and self.steps_of_epochs(epochs_key, default) != steps:
            self.overridden(
                f"{epochs_key} has no effect: {steps_key} ({steps:,}) decides the length.",
                f"remove {epochs_key}, or {steps_key}",
            )

    def steps_of_epochs(self, key: str, default: float) -> int | None:
        """What the file's epochs alone would give, if the inputs tell."""
        try:
            epochs = self.keys.read(key, OPTIONS["epochs"].read, exact(default))
            return count_run(self.settings._replace(steps=None, epochs=epochs)).total  # type: ignore[arg-type]
        except InputError:
            return None

    def hide(self, reason: str) -> None:
        """The number of batches does not follow from N."""
        self.force(samples=None, hidden_by=f"{self.keys.path}: {reason}")

    def keep_samples(self, kept: int, why: str) -> None:
        before = self.get("samples")
        if kept < 1:
            raise InputError(f"{self.keys.path}: {why} leaves none of the {before:,} rows")
        if kept != before:
            self.note(f"{why} leaves {kept:,} of {before:,} rows")
            self.force(samples=kept)

    def note(self, text: str) -> None:
        self._notes.append(text)

    def report(self, finding: Finding) -> None:
        if finding not in self._findings:
            self._findings.append(finding)

    def overridden(self, message: str, fix: str) -> None:
        self.report(Finding("setting-overridden", "warning", message, fix))


def _max_steps(value: object, name: str) -> int:
    """-1 means unset, as 0 does."""
    return max(0, count(value, name, least=-1))


class Kind(NamedTuple):
    name: str
    signs: str  # what `recognises` looks for, in words
    recognises: Callable[[Keys], bool]
    read: Callable[[Draft], None]
    rank: int = 0  # where several recognise a file, the highest reads it
