"""A planned curve as Megatron's flags."""

from collections.abc import Iterator

from ..keys import Outline
from ..printing import Printing, Shape, Values
from .config import DECAY_ITERS, FLOOR, READER, START, STYLE, WARMUP_SHARE, WSD_ITERS, WSD_STYLE
from .trainer import WARMUP


def _offers(plan: Outline, shape: Shape) -> Iterator[Values]:
    levels = {FLOOR.name: shape.floor or None, START.name: shape.start or None}
    length = {DECAY_ITERS.name: None if shape.decay_end == plan.total else shape.decay_end}
    styles: list[Values] = [
        *({STYLE.name: style, **length} for style in ("linear", "cosine")),
        *({STYLE.name: style} for style in ("constant", "inverse-square-root")),
        *(
            {
                STYLE.name: "WSD",
                **length,
                WSD_ITERS.name: shape.decay_end - shape.decay_start,
                WSD_STYLE.name: style,
            }
            for style in ("linear", "cosine", "minus_sqrt", "exponential")
        ),
    ]
    yield from ({**style, **levels} for style in styles)
    if plan.warmup_share:  # it may end between two iterations
        share = {WARMUP.name: None, WARMUP_SHARE.name: plan.warmup_share}
        yield from ({**share, **style, **levels} for style in styles)


PRINTING = Printing(READER, _offers)
