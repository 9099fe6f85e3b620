"""What is raised for input that determines no answer."""


class InputError(ValueError):
    """Bad input. The message names the option, argument or key at fault."""


class Missing(InputError):
    """The answer needs a value that the inputs do not determine."""


class UnknownLength(Missing):
    """The inputs do not say how long the run is."""


class ImpossibleRun(InputError):
    """Each value is valid, but no run has them all."""
