"""A whole installation as one file: a SQLite database, whichever database it came from."""
