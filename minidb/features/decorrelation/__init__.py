"""Decorrelation: run a correlated subquery once for all the outer rows, and not once for each of them."""

NEEDS = ("set_operations",)
