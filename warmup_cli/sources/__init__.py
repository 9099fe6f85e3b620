"""From text to values that know their file and line. Nothing here knows a framework."""
