"""A global batch that is given as `keep`, or in tokens."""

from collections.abc import Callable

from ..core.errors import ImpossibleRun, InputError, Missing
from ..frameworks.run import split_batch
from ..settings.fields import Fields
from ..settings.merge import Settings
from ..settings.naming import Naming
from ..settings.quantities import count


def in_samples(given: object, without_it: Callable[..., Settings], option: Naming) -> object:
    """`without_it` gives the settings but for this option, and for any others set to None."""
    text = given.strip().lower() if isinstance(given, str) else ""
    if text == "keep":
        return _of_the_file(without_it, option)
    if text.endswith(("tok", "tokens")):
        tokens = count(text.removesuffix("tokens").removesuffix("tok"), option(Fields.global_batch))
        return _of_tokens(tokens, without_it(), option)
    return given


def _of_the_file(without_it: Callable[..., Settings], option: Naming) -> int:
    name = option(Fields.global_batch)
    own = without_it(batch=None, accum=None, world_size=None)
    if own.file_layer is None:
        raise InputError(f"{name} keep needs a file, whose global batch it keeps")
    _, global_batch = split_batch(own)
    if global_batch is None:
        unknown = (
            own.why_unknown(field) for field in (Fields.batch, Fields.accum, Fields.world_size)
        )
        why = next(filter(None, unknown), "the file gives no batch").rpartition("; give")
        raise Missing(f"{name} keep: {why[0] or why[2]}; give the global batch as a number")
    if (
        own.assumes_one_process
        and not own.global_batch
        and without_it().is_option(Fields.world_size)
    ):
        raise Missing(
            f"{name} keep: {own.file_layer.file} does not say how many GPUs it is for; give"
            f" {global_batch} times their number"
        )
    return global_batch


def _of_tokens(tokens: int, settings: Settings, option: Naming) -> int:
    name = option(Fields.global_batch)
    if not (length := settings.with_values({Fields.tokens: tokens}).seq_len):
        raise InputError(f"{name} in tokens needs {option(Fields.seq_len)}")
    samples, rest = divmod(tokens, length)
    if rest or not samples:
        power = 1 << max(0, round(tokens / length).bit_length() - (samples & (samples - 1) == 0))
        raise ImpossibleRun(
            f"{name}: {tokens:,} tokens are not whole samples of {length:,}; give it in samples,"
            f" such as {power}, which is {power * length:,} tokens"
        )
    return samples
