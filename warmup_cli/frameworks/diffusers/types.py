"""The names that get_scheduler takes, and which of its arguments reach each."""

WARMUP_TICKS, LENGTH = "num_warmup_steps", "num_training_steps"

ARGUMENTS_OF_TYPE: dict[str, tuple[str, ...]] = {
    "constant": (),
    "constant_with_warmup": (WARMUP_TICKS,),
    "linear": (WARMUP_TICKS, LENGTH),
    "cosine": (WARMUP_TICKS, LENGTH),
    "cosine_with_restarts": (WARMUP_TICKS, LENGTH, "num_cycles"),
    "polynomial": (WARMUP_TICKS, LENGTH, "power"),
    "piecewise_constant": ("step_rules",),
}
