"""Follows a script as bash would run it, and gives the commands that it would start."""
