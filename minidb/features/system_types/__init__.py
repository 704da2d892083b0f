"""Types."""

ON_DEMAND = True
