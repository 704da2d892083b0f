"""The type tsvector."""

ON_DEMAND = True
