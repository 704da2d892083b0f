"""Functions, procedures and aggregates in the catalog."""

ON_DEMAND = True
