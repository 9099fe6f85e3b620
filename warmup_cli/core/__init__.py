"""The arithmetic. Pure: no I/O, no changing globals, standard library only."""
