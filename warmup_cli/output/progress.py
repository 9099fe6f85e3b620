"""A progress bar, for work that keeps someone at a terminal waiting."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")

_PATIENCE = 1.0  # seconds


def tracked(items: Sequence[Item], description: str) -> Iterator[Item]:
    started = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - started > _PATIENCE and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            yield from track(
                items[done:],
                description,
                total=len(items),
                completed=done,
                console=Console(stderr=True),
                transient=True,
            )
            return
        yield item
