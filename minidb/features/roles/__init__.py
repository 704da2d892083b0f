"""Roles and privileges."""

ON_DEMAND = True
