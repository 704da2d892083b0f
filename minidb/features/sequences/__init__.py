"""Sequences, and the serial and identity columns that draw numbers from them."""

NEEDS = ("alter", "defaults", "deparser", "scalar_functions")
IN_WORKERS = ("functions",)
