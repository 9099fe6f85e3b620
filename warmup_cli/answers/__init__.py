"""One module for each question. The commands and the Python API both ask them here."""
