"""The schedules that logs are made from, written apart from the product's code."""

import math

SHAPES = {
    "constant": lambda done: 1,
    "linear": lambda done: max(0, 1 - done),
    "cosine": lambda done: (1 + math.cos(math.pi * done)) / 2,
}


def curve(shape, peak=3e-4, warmup=70, total=1000, floor=0):
    def lr(tick):
        if tick < warmup:
            return peak * tick / warmup
        if shape == "inverse_sqrt":
            return peak * math.sqrt(warmup / tick)
        return floor + (peak - floor) * SHAPES[shape]((tick - warmup) / (total - warmup))

    return lr


def logged(lr, every=20, last=1000, lag=lambda step: 1):
    return [(step, lr(max(0, step - lag(step)))) for step in range(every, last + 1, every)]
