"""What is wrong with a run: one rule for each code, and the fixes that they offer."""
