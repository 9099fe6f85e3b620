"""Draws the arguments of calls."""

from typing import NamedTuple


class Made(NamedTuple):
    name: str
    arguments: dict

    def __repr__(self):
        return f"{self.name}({', '.join(f'{k}={v!r}' for k, v in self.arguments.items())})"


class Dice:
    """Draws arguments around one length and one LR."""

    def __init__(self, random):
        self.random = random
        self.length = random.choice([random.randint(3, 12), random.randint(13, 300)])
        self.lr = float(f"{10 ** random.uniform(-5, 0):.3g}")

    def pick(self, *values):
        return self.random.choice(values)

    def share(self):
        return round(self.random.uniform(0.01, 0.99), 3)

    def low(self):
        return self.pick(0.0, self.lr * self.share() / 2)

    def steps(self, least=1):
        return self.random.randint(least, max(least, self.length - 1))

    def warmup(self):
        return self.pick(0, 1, 2, self.steps(), self.steps(), self.length, self.length + 3)

    def some(self, **arguments):
        """Leaving arguments out checks the defaults."""
        return {key: value for key, value in arguments.items() if self.random.random() < 0.65}
