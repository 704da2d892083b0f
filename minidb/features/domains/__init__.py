"""Domains."""

ON_DEMAND = True
