"""One module per library. Each has a `LIBRARY`, and is found by being here."""
