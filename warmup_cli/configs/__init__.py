"""Users' files, turned into the same settings that options give."""
