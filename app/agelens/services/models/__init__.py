"""A study's trained models: their history, files, errors and erasure."""
