import json

import pytest


@pytest.fixture
def state(write):
    """Writes a trainer_state.json of (step, LR) pairs, and gives the option that names it."""

    def state(points, total=1000):
        history = [{"step": step, "learning_rate": lr} for step, lr in points]
        content = {"max_steps": total, "log_history": [*history, {"step": 1, "eval_loss": 1}]}
        return "--log " + write("state.json", json.dumps(content))

    return state
