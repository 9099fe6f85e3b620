"""From a launch script, a Python script or a notebook to the runs that it starts."""
