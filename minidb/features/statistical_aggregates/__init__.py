"""Percentiles, correlation and regression."""

ON_DEMAND = True
