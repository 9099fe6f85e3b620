"""One package for each framework, and the modules that they share.

A framework's package holds what it has of these, and `registry.py` lists it:
`trainer.py`, how it counts and its table of keys; `config.py`, how its files are recognised and
read; `printing.py`, how a curve is put in its keys; `schedulers.py`, its schedulers.
"""
