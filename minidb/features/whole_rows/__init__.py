"""Whole rows as values."""

ON_DEMAND = True
