"""What is raised for input that determines no answer."""


class InputError(ValueError):
    """Bad input. The message names the option, argument or key at fault."""


class Missing(InputError):
    """The answer needs a value that the inputs do not determine."""


class UnknownLength(Missing):
    """The inputs do not say how long the run is."""


class ImpossibleRun(InputError):
    """Each value is valid, but no run has them all."""


class UnknownSchedule(Missing):
    """The run has a schedule, but no plan can tell its LR."""


class NotRead(Missing):
    """A file is of no framework that is read here."""


class NoSetup(NotRead):
    """A file shows no sign of a training run."""


class Unreadable(InputError):
    """A file cannot be opened, or is past a limit: nothing is known of what it says."""
