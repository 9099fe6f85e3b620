"""Whether a real run followed its plan and, if not, why. Pure."""
