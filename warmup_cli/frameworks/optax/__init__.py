"""optax: its schedules. It has no trainer."""
