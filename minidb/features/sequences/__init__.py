"""Sequences, and the serial and identity columns that draw numbers from them."""

IN_WORKERS = ("functions",)
