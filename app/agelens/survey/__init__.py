"""Consensus, the SD curve, the rater model and reliability: arrays in, arrays out."""
