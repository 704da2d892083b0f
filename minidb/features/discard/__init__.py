"""DISCARD."""

ON_DEMAND = True
