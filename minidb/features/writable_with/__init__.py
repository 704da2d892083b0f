"""Writes inside WITH."""

ON_DEMAND = True
