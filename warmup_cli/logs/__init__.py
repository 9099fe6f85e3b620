"""What a real run logged: reading it, comparing it with a plan, and telling why they differ."""
