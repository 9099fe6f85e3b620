"""Records to text, drawings and files."""
