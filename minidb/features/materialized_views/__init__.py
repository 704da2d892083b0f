"""Materialized views."""

ON_DEMAND = True
