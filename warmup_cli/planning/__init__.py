"""From inputs to a run with its schedule laid over it."""
