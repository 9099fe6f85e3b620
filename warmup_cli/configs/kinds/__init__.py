"""One module per kind of config. Each has a `KIND`, and is found by being here."""
