"""Partial indexes, and indexes on expressions."""

ON_DEMAND = True
