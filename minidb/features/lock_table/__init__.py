"""LOCK."""

ON_DEMAND = True
