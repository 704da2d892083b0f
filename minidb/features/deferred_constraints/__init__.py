"""Deferred constraints."""

ON_DEMAND = True
