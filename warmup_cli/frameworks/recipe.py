"""What a file says about a run. It is read once, and knows nothing of the options."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from ..core.errors import InputError, Missing
from ..schedules.library import REQUIRED, Spec
from ..settings.fields import Field, Fields
from ..settings.layers import Beside, Derived, Given, Layer
from ..settings.merge import Settings
from ..settings.quantities import flag, literal, word
from ..settings.remarks import Rejected, Remark, overridden, remove
from ..sources.source import Document, Source
from ..sources.values import NOTHING, Call, Origin, Unknown, Via
from ..wording import as_typed
from .keys import Key
from .run import count_run

if TYPE_CHECKING:
    from .script import Script

FOLDER = "the command's folder"  # a key for the one that a launch script has changed to


class Recipe(Layer):
    def __init__(
        self, reader: "ConfigReader", source: Source, script: "Script | None" = None
    ) -> None:
        super().__init__(reader.framework, source.path)
        self.script = script
        self.kind = script.kind if script else self.kind
        self.reader = reader
        self.source = source

    def set(
        self,
        field: Field[Any],
        value: object,
        key: str | Origin,
        beside: Beside = Beside.ANY_SCHEDULE,
    ) -> None:
        """Sets a field from a key, or as that key's default if it is absent."""
        origin = self.source.origin(key) if isinstance(key, str) else key
        self.given[field] = Given(value, origin, beside)

    def take(self, *keys: Key, beside: Beside = Beside.ANY_SCHEDULE) -> None:
        """Sets each key's field, from the file or else from the key's default."""
        for key in keys:
            if key.field and (value := deferred(self.value_of, key)) is not None:
                self.set(key.field, value, self.source.origin(key.name, key.unit), beside)

    def value_of(self, key: Key) -> Any:
        read = key.read or (key.field.read if key.field else word)
        if key.default is None or self.source.has(key.name):
            return self.source.read(key.name, read, None)
        return read(key.default, key.name)

    def use_trainer(self, name: str) -> None:
        self.set(Fields.trainer, name, key="")

    def holds(self, field: Field[Any], settings: Settings) -> bool:
        """Whether this file's value is the one in force."""
        return settings.layer_of(field) is self

    @property
    def hidden_by(self) -> str:
        """Why a key that seems absent may be set."""
        return self.script.hidden_by if self.script else ""

    def take_length(self, epochs: Key, max_steps: Key, is_dump: bool = False) -> None:
        """For trainers whose max_steps, where it is set, replaces their epochs."""
        if not deferred(self.value_of, max_steps):
            self.take(epochs)
            return
        self.take(max_steps)
        self.note(lambda settings: self._unless_max_steps(settings, max_steps))
        stated = self.source.get(epochs.name)
        if stated is not None and not (is_dump and stated == epochs.default):
            self.observe(
                lambda settings: self._idle_epochs(settings, epochs, max_steps), about=Fields.steps
            )

    def _unless_max_steps(self, settings: Settings, max_steps: Key) -> Iterator[str]:
        if settings.epochs:
            yield (
                f"{settings.name(Fields.epochs)} replaces {max_steps.name}, which the trainer"
                " itself would obey"
            )

    def _idle_epochs(self, settings: Settings, epochs: Key, max_steps: Key) -> Iterator[Remark]:
        if self.steps_of_epochs(epochs, settings) != settings.steps:
            origin = self.source.origin(epochs.name)
            yield overridden(
                origin,
                f"{epochs.name} has no effect: {max_steps.name} ({settings.steps:,}) decides the"
                " length.",
                remove(origin, otherwise=max_steps.name),
                remove(self.source.origin(max_steps.name)),
            )

    def doubt_defaults(self, key: str, why: str, only: Container[Field[Any]]) -> None:
        """Because of `key`, no default can be trusted. `why` has `{}` for the absent key."""
        origin = self.source.origin(key)
        for field, given in self.given.items():
            if field in only and given.origin.via is Via.DEFAULT:
                reason = f"{origin.place}: {why.format(given.origin.name)}"
                self.given[field] = given._replace(value=Unknown(reason))

    def scheduler_arguments(self, section: str) -> dict[str, object]:
        """They reach the scheduler as YAML read them, and it reads 1e-6 as text."""
        arguments = arguments_in(self.source, section)
        for name, written in self.source.mapping(section).items():
            meant, key = arguments.get(name), f"{section}.{name}"
            if (
                isinstance(written, str)
                and isinstance(meant, int | float)
                and self.reader.leaves_text
            ):
                raise self.rejects(key, f"{key}, which YAML reads as text; write {as_typed(meant)}")
        return arguments

    def rejects(self, key: str, why: str) -> InputError:
        """For a config that the real trainer would not start with."""
        return Rejected(f"{self.name} refuses {why}", self.source.origin(key))

    def steps_of_epochs(self, epochs: Key, settings: Settings) -> int | None:
        """What the file's epochs alone would give, if the inputs tell."""
        try:
            alone = {Fields.steps: None, Fields.epochs: self.value_of(epochs)}
            return count_run(settings.with_values(alone)).total
        except InputError:
            return None


class ConfigReader(NamedTuple):
    """Signs are words, any one of which is enough; `a+b` needs both keys."""

    framework: str
    read: Callable[[Recipe], None]
    signs: str = ""  # particular to it
    shared_signs: str = ""  # which count only if no key is another framework's
    ruled_out_by: str = ""  # keys that defeat the shared signs, besides other spellings
    takes_hjson: bool = False
    leaves_text: bool = False  # it hands a scheduler whatever PyYAML made of a value
    keys_of: str | None = None  # the trainer whose keys it has, even where another one counts
    # A config's keys, as the framework sees them once it has loaded the file.
    arranged: Callable[[Document], Document] = lambda document: document


class NamedScripts(NamedTuple):
    """A framework's own training scripts, which a command launches by name."""

    # From the script's path, and from its text if the file is here.
    reader_for: Callable[[str, Callable[[], str | None]], ConfigReader | None]
    flags: Sequence[str]  # those that are read; argparse also takes their starts
    config: tuple[str, str] | None = None  # the flag that names one, and its optional suffix
    links: Sequence[str] = ()  # keys that name other files


def deferred(read: Callable[..., object], *arguments: object) -> Any:
    """What `read` gives. Its error waits until the value is needed: an option may replace it."""
    try:
        return read(*arguments)
    except Missing as error:
        return Unknown(str(error))
    except InputError as error:
        failure = error

    def fail(settings: Settings) -> NoReturn:
        raise failure.with_traceback(None)

    return Derived(fail)


def is_on(source: Source, key: str) -> bool:
    return source.read(key, flag, False)


def arguments_in(source: Source, key: str) -> dict[str, object]:
    """A section that is handed to a scheduler."""
    section = source.mapping(key)
    for name in section:
        source.read(f"{key}.{name}", lambda value, label: value, None)  # raises if it is unknown
    return {name: literal(value) for name, value in section.items() if value is not None}


def require_arguments(spec: Spec, given: Container[str], section: Origin) -> None:
    """A pasted call's length may come from the run, but a trainer passes on only a file's keys."""
    for name, each in spec.arguments.items():
        if each.default is REQUIRED and name not in given:
            raise Rejected(f"{spec.name} needs {section.key}.{name}", section)


def call_with(
    name: str, source: Source, section: str, arguments: Mapping[str, object] = NOTHING
) -> Call:
    """A scheduler whose arguments are the keys of a section."""
    origins = {argument: source.origin(f"{section}.{argument}") for argument in arguments}
    return Call(name, keywords=arguments, origins=origins, section=source.origin(section))
