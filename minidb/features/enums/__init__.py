"""Enumerated types."""

ON_DEMAND = True
