"""Which faces to have rated next."""
