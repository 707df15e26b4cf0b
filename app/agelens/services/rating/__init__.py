"""Collecting ratings: who the rater is, which face comes next, and what they answered."""
