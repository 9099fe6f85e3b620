"""Follows Python without running it, and gives a trace of what it would call.

Whatever cannot be followed is `Opaque`, and so is whatever that code could have changed.
"""
