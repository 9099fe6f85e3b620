"""Random calls of Keras's schedules."""

import os

# Keras reads these once, as it is imported.
os.environ.setdefault("KERAS_BACKEND", "jax")
os.environ.setdefault("KERAS_X64_MODE", "explicit_x64")


def keras_calls(d):
    first = {"initial_learning_rate": d.lr}
    period = d.pick(d.steps(), d.length, d.steps() + 0.5, d.steps() * 1.1)
    decaying = {**first, "decay_steps": period}
    stairs = d.some(staircase=d.pick(True, False))
    target = {"initial_learning_rate": d.low(), "warmup_target": d.lr}
    boundaries = sorted(d.pick(d.steps(0), d.steps() + 0.7) for _ in range(d.pick(1, 2, 4)))
    return {
        "keras.CosineDecay": decaying
        | d.some(alpha=d.share(), warmup_steps=d.warmup())
        | d.pick({}, target, target),
        "keras.CosineDecayRestarts": {**first, "first_decay_steps": period}
        | d.some(t_mul=d.pick(1.0, 1.5, 2, 3.0, 0.7071), m_mul=d.share(), alpha=d.share()),
        "keras.ExponentialDecay": decaying | {"decay_rate": d.pick(d.share(), 1, 1.01)} | stairs,
        "keras.InverseTimeDecay": decaying | {"decay_rate": 3 * d.share()} | stairs,
        "keras.PolynomialDecay": decaying
        | d.pick(
            d.some(end_learning_rate=d.low()),
            d.some(end_learning_rate=d.low()),
            {"initial_learning_rate": 0.0, "end_learning_rate": d.lr},
        )
        | d.some(power=d.pick(0.9, 2, 2.6), cycle=d.pick(True, False)),
        "keras.PiecewiseConstantDecay": {
            "boundaries": boundaries,
            "values": [d.lr, *(d.pick(d.low(), 2 * d.lr) for _ in boundaries)],
        },
    }
