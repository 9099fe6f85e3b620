"""What the user said about a run: each field, each value with its origin, and the merge."""
