"""What reading one script may cost, so that no loop, recursion or growing text can hang it."""

from ..core.errors import Unreadable

MOST_STEPS = 300_000
DEEPEST_CALL = 30
LONGEST_TEXT = 100_000


class Budget:
    def __init__(self, file: str) -> None:
        self.file = file
        self.left = MOST_STEPS

    def spend(self, steps: int = 1) -> None:
        self.left -= steps
        if self.left < 0:
            raise self.refusal(f"takes more than {MOST_STEPS:,} steps to follow")

    def refusal(self, why: str) -> Unreadable:
        return Unreadable(f"{self.file} {why}, which is past the limit")
