"""TRL, and the alignment handbook's recipes for it."""
