"""Temporary tables and views."""

ON_DEMAND = True
