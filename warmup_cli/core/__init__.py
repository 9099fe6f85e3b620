"""Numbers in, numbers out. Start at counts.py and warmup.py; the rest describes curves."""
