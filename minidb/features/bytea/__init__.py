"""The type bytea: strings of bytes, and the functions on them."""

IN_WORKERS = ("functions",)
