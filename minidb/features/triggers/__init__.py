"""Triggers."""

ON_DEMAND = True
