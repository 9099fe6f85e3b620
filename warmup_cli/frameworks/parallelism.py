"""GPUs that share one copy of the model see the same data, so they count as one process."""

import math

from ..core.errors import ImpossibleRun
from ..settings.fields import Fields
from ..settings.layers import Adjusted
from ..settings.merge import Settings
from ..settings.quantities import count_or_zero
from ..sources.source import Source
from .recipe import Recipe

# Tensor, pipeline, and context or sequence parallelism. Of each, the first key that is set counts.
_KINDS = (
    (
        "tensor_parallel_size",
        "tensor_model_parallel_size",
        "tensor_parallel.autotp_size",
        "deepspeed_autotp_size",
        "parallelism_config.tp_size",
        "tp_size",
    ),
    ("pipeline_parallel_size", "pipeline_model_parallel_size"),
    (
        "context_parallel_size",
        "sequence_parallel_size",
        "sequence_parallel_degree",
        "parallelism_config.cp_size",
    ),
)


def model_parallel_sizes(source: Source) -> dict[str, int]:
    """The keys that spread a model over several GPUs."""
    keys = filter(None, map(source.first, _KINDS))
    return {key: size for key in keys if (size := source.read(key, count_or_zero, 1)) > 1}


def gpus_per_model(source: Source) -> int:
    return math.prod(model_parallel_sizes(source).values())


def divide_world(recipe: Recipe, source: Source, but: str = "") -> None:
    sizes = {key: size for key, size in model_parallel_sizes(source).items() if key != but}
    per_model = math.prod(sizes.values())
    named = " x ".join(f"{key} {size}" for key, size in sizes.items())

    def data_parallel(gpus: int | None, settings: Settings) -> Adjusted:
        if gpus is None:
            return Adjusted(None)
        if gpus % per_model:
            raise ImpossibleRun(
                f"{settings.option(Fields.world_size)} counts every GPU here, so it must be a"
                f" multiple of {per_model}, for {named} in {source.path}"
            )
        return Adjusted(
            gpus // per_model, f"W = {gpus} GPUs / ({named}) = {gpus // per_model} data-parallel"
        )

    if sizes:
        recipe.adjust(Fields.world_size, data_parallel)
