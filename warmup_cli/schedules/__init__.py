"""Schedules by name: our own, the libraries', and the reader of pasted calls. Pure."""
