"""Bringing photos, ratings and metadata into a study."""
