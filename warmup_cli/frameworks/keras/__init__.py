"""Keras: its schedules, and how `fit()` counts."""
