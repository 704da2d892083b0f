"""Sequences, and the serial and identity columns that draw numbers from them."""

NEEDS = ("alter", "defaults", "deparser")
IN_WORKERS = ("functions",)
