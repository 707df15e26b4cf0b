"""Replaying a fully rated study under other designs and budgets."""
