"""Small pages and small B+tree nodes."""

ON_DEMAND = True
