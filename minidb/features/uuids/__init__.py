"""The type uuid."""

ON_DEMAND = True
