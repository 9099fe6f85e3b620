"""diffusers' example scripts: their defaults, and how each sizes its schedule."""

from collections.abc import Callable
from typing import NamedTuple

from ...core.counts import Sizes

VERSION = "0.40.0.dev0 (commit 58eb52c0)"


class Sizing(NamedTuple):
    """The scheduler ticks W times a step, which not every script makes up for."""

    factor: Callable[[Sizes], int]  # on the warmup and the length
    spelled: str  # that factor, in the script
    shards: bool  # whether it counts an epoch's steps on one process's share of the batches
    fault: str = ""


_UNSHARDED = "counts epochs as if there were one process"
RIGHT = Sizing(lambda run: run.world_size, "accelerator.num_processes", shards=True)
BEFORE_SHARDING = RIGHT._replace(shards=False, fault=_UNSHARDED)
BY_ACCUMULATION = Sizing(
    lambda run: run.accum,
    "args.gradient_accumulation_steps",
    shards=False,
    fault=f"multiplies the warmup and the length by A, not by W, and {_UNSHARDED}",
)
UNSCALED = Sizing(
    lambda run: 1,
    "",
    shards=False,
    fault=f"does not multiply the warmup and the length by W, and {_UNSHARDED}",
)
SIZINGS = (RIGHT, BEFORE_SHARDING, BY_ACCUMULATION, UNSCALED)


class Example(NamedTuple):
    batch: int = 4
    epochs: int = 1
    lr: float = 1e-4
    max_steps: int | None = None
    needs_max_steps: bool = False
    sizing: Sizing = RIGHT
    shaping: tuple[str, ...] = ("num_cycles", "power")  # what it hands to get_scheduler
    repeats: int | None = None  # the default, if it has the flag
    has_class_images: bool = False  # which can lengthen an epoch
    has_buckets: bool = False


_TEXT_TO_IMAGE = Example(batch=16, epochs=100, shaping=())
_CONTROL = Example(lr=5e-6)
_DREAMBOOTH = Example(repeats=1, has_class_images=True)
_BUCKETED = Example(repeats=1, has_buckets=True)  # its sampler sees only the instance images
_INVERSION = Example(batch=16, epochs=100, max_steps=5000, shaping=("num_cycles",), repeats=100)


def _each(example: Example, start: str, *ends: str) -> dict[str, Example]:
    return {f"{start}{end}.py": example for end in ends}


_LORA = "train_dreambooth_lora_"
EXAMPLES = {
    **_each(_TEXT_TO_IMAGE, "train_", "text_to_image", "text_to_image_lora", "instruct_pix2pix"),
    **_each(
        _TEXT_TO_IMAGE._replace(sizing=BY_ACCUMULATION),
        "train_",
        "text_to_image_sdxl",
        "text_to_image_lora_sdxl",
        "instruct_pix2pix_sdxl",
    ),
    **_each(_CONTROL, "train_control", "net", "net_sdxl", "_flux", "_lora_flux"),
    "train_controlnet_sd3.py": _CONTROL._replace(sizing=BEFORE_SHARDING),
    "train_controlnet_flux.py": _CONTROL._replace(needs_max_steps=True),
    "train_t2i_adapter_sdxl.py": _CONTROL._replace(sizing=UNSCALED),
    "textual_inversion.py": _INVERSION._replace(sizing=BEFORE_SHARDING),
    "textual_inversion_sdxl.py": _INVERSION,
    "train_dreambooth.py": Example(lr=5e-6, has_class_images=True),
    "train_dreambooth_lora.py": Example(lr=5e-4, has_class_images=True),
    "train_dreambooth_flux.py": _DREAMBOOTH,
    "train_dreambooth_sd3.py": _DREAMBOOTH._replace(sizing=BEFORE_SHARDING),
    **_each(_DREAMBOOTH, _LORA, "sdxl", "sd3", "flux"),
    **_each(_DREAMBOOTH, _LORA, "sd15_advanced", "sdxl_advanced", "flux_advanced"),
    **_each(_DREAMBOOTH._replace(sizing=BEFORE_SHARDING), _LORA, "sana", "hidream", "lumina2"),
    **_each(_BUCKETED, f"{_LORA}flux2", "", "_img2img", "_klein", "_klein_img2img"),
    **_each(_BUCKETED, _LORA, "flux_kontext", "ideogram4", "z_image"),
    f"{_LORA}qwen_image.py": _BUCKETED._replace(sizing=BEFORE_SHARDING),
    f"{_LORA}krea2.py": _BUCKETED._replace(sizing=BEFORE_SHARDING, lr=3e-4),
}
