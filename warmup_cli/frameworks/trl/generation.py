"""The samplers of the trainers that generate their own data: GRPO, RLOO and distillation."""

from ...core.errors import ImpossibleRun, UnknownLength
from ...settings.fields import Fields
from ...settings.layers import Adjusted
from ...settings.merge import Settings
from ...settings.quantities import count
from ..recipe import Recipe
from ..rows import change_rows
from ..run import split_batch


def repeat_prompts(recipe: Recipe, default_generations: int) -> None:
    """The sampler takes whole generation batches, and uses each for several passes."""
    source = recipe.source
    generations = source.read("num_generations", count, default_generations)
    iterations = source.read("num_iterations", count, 1)
    stated_passes = source.read("steps_per_generation", count, None)
    stated_completions = source.read("generation_batch_size", count, None)

    def repeated(prompts: int, settings: Settings) -> Adjusted:
        per_pass = (settings.batch or 1) * (settings.world_size or 1)
        completions = stated_completions or per_pass * (
            stated_passes or split_batch(settings)[0] or 1
        )
        if completions % per_pass or completions % generations:
            # It may well start on the number of GPUs that it was written for.
            fault = ImpossibleRun if settings.world_size else UnknownLength
            raise fault(
                f"{source.path}: the generation batch, {completions}, must be a multiple of"
                f" num_generations ({generations}) and of B x W ({per_pass}); is"
                f" {settings.option(Fields.world_size)} right?"
            )
        rounds = prompts // (completions // generations)
        if not rounds:
            raise ImpossibleRun(f"{source.path}: {prompts:,} prompts fill no generation batch")
        samples = rounds * completions * iterations
        return Adjusted(
            samples,
            f"num_generations {generations} turns {prompts:,} prompts into {samples:,} samples an"
            " epoch",
        )

    change_rows(recipe, repeated)
