"""The lines that hand any curve to a Keras optimizer."""

from collections.abc import Iterator


def through_table(step: str, total: int) -> Iterator[str]:
    """Keras compiles its schedule, so that it can look an LR up but not call Python for it."""
    yield f"lrs = keras.ops.convert_to_tensor([schedule(step) for step in range({total})])"
    yield "class Planned(keras.optimizers.schedules.LearningRateSchedule):"
    yield "    def __call__(self, tick):"
    yield f"        return keras.ops.take(lrs, keras.ops.minimum({step}, {total - 1}))"
    yield "    def get_config(self):"
    yield "        return {}"
    yield "learning_rate = Planned()"
    yield "# give it to the optimizer"
