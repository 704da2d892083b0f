"""The types json and jsonb."""

ON_DEMAND = True
