"""A reader for each form of log. They stream, and keep only the steps, LRs and epochs."""
