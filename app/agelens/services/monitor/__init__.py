"""What the admin watches while a study runs."""
