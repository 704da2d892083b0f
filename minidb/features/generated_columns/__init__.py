"""Generated columns."""

ON_DEMAND = True
