"""The type money."""

ON_DEMAND = True
