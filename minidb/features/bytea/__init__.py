"""The type bytea: a string of any bytes. The functions on it are in the feature `strings`.

This is the smallest example of a new type. It is one subclass of `BinaryType`, and one call of `add_type`.
"""

NEEDS = ("scalar_functions",)
IN_WORKERS = ("type",)
