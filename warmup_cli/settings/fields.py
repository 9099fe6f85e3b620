"""Every setting of a run, declared once. Options, keywords and configs' keys all lead here."""

from collections.abc import Callable, Collection
from typing import Any, Generic, Self, TypeVar, cast, overload

from ..core.exact import Exact
from ..sources.calls import read_call
from .durations import duration
from .quantities import amount, amount_or_zero, choice, count, flag, rate, rate_or_zero, word
from .remarks import codes

Value = TypeVar("Value", covariant=True)


class Field(Generic[Value]):
    """On the class `Fields` it names a setting; on a `Settings` it gives the value, or None.

    A field without `flags` is one that only files can set.
    """

    name: str

    def __init__(
        self,
        read: Callable[[object, str], Value],
        *flags: str,
        metavar: str = "COUNT",
        help: str = "",
        words: Collection[str] = (),
        replaces: Collection[str] = (),
    ) -> None:
        self.read = read
        self.flags = flags
        self.metavar = metavar
        self.help = help
        self.words = words  # for shell completion
        self.replaces = replaces  # other fields that it cancels in the layers beneath its own

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, settings: "Fields", owner: type) -> Value | None: ...
    @overload
    def __get__(self, settings: object, owner: type) -> Self: ...
    def __get__(self, settings: Any, owner: type) -> Any:
        return self if settings is None else settings.resolve(self)

    def __repr__(self) -> str:
        return f"Fields.{self.name}"


def _one_of(words: Collection[str], *flags: str, metavar: str, help: str) -> Field[str]:
    def read(value: object, name: str) -> str:
        return choice(value, name, words)

    return Field(read, *flags, metavar=metavar, help=help, words=words)


_LENGTHS = ("epochs", "steps", "tokens")


class Fields:
    samples = Field(count, "--N", "--samples", help="Dataset size: 403733, 403,733, 1.2M.")
    batch = Field(count, "--B", "--batch", help="Batch per device and forward pass.")
    accum = Field(count, "--A", "--accum", help="Gradient accumulation. Default 1.")
    epochs: Field[Exact] = Field(
        amount, "--E", "--epochs", metavar="NUMBER", help="Epochs.", replaces=_LENGTHS
    )
    world_size = Field(
        count,
        "--W",
        "--world-size",
        help="Data-parallel processes; beside a file, every GPU launched. Default 1.",
    )
    steps = Field(
        count,
        "--steps",
        help="Total optimizer steps; beside a dataset, the trainer's max_steps.",
        replaces=_LENGTHS,
    )
    iters_per_epoch = Field(
        count,
        "--iters-per-epoch",
        help="Batches per device and epoch, in place of --N (packing, dynamic batching).",
    )
    tokens = Field(
        count, "--tokens", help="A token budget, in place of --E: 300B.", replaces=_LENGTHS
    )
    seq_len = Field(count, "--seq-len", help="Tokens per sample.")
    global_batch = Field(
        count,
        "--global-batch",
        help="B x A x W; solves for --A. Also in tokens (4Mtok), or `keep` for the file's own.",
        replaces=["accum"],
    )
    drop_last = Field(flag, "--drop-last", help="The loader drops its last partial batch.")
    trainer = Field(
        word,
        "--trainer",
        metavar="NAME",
        help="Whose counting: {words}, or a version such as hf@4.46. Default torch.",
    )
    warmup = Field(
        duration,
        "--warmup",
        metavar="SPEC",
        help="500, 3%, 5ep, 375Mtok, smooth, adam, adam:0.95 or auto, the default.",
        words=("auto", "smooth", "adam"),
    )
    lr = Field(
        rate,
        "--lr",
        metavar="LR",
        help="The peak. A curve without it is drawn at 1e-3.",
        replaces=["base_batch", "lr_scale"],
    )
    min_lr = Field(rate_or_zero, "--min-lr", metavar="LR", help="The floor. Default 0.")
    warmup_lr = Field(
        rate_or_zero, "--warmup-lr", metavar="LR", help="Where warmup starts. Default 0."
    )
    base_batch = Field(
        count, "--base-batch", help="Scale --lr from this global batch to the run's."
    )
    lr_scale = _one_of(
        ("linear", "sqrt"), "--lr-scale", metavar="RULE", help="linear (the default) or sqrt."
    )
    sched = Field(
        read_call,
        "--sched",
        metavar="SCHEDULE",
        help="A name, or a scheduler's line from a script; see `schedules`. Default cosine.",
    )
    interval = _one_of(
        ("step", "epoch", "fraction"),
        "--interval",
        metavar="WHEN",
        help="When scheduler.step() is called: after each step, each epoch, or with a fraction.",
    )

    ignore = Field(codes, "--ignore", metavar="CODES", help="Drop these findings: CODE[,CODE].")

    optimizer = Field(word)
    # From the trainer to the one that a script's own loop makes of it.
    loop: Field[Callable[[Any], Any]] = Field(lambda value, name: cast(Any, value))
    checkpoint: Field[Any] = Field(lambda value, name: value)  # that the run resumes from
    # Epochs that the trainer runs beyond `epochs`, and those of them that are meant to be flat.
    added_epochs: Field[Exact] = Field(amount_or_zero)
    cooldown_epochs: Field[Exact] = Field(amount_or_zero)


FIELDS: dict[str, Field[Any]] = {
    name: field for name, field in vars(Fields).items() if isinstance(field, Field)
}
OPTIONS = {name: field for name, field in FIELDS.items() if field.flags}
