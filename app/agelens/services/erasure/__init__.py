"""Removing a photo, a rater or a study for good."""
