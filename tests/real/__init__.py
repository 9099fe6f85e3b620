"""Runs the real frameworks: for the live tests, and to record the offline fixtures."""
