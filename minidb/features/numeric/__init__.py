"""The type numeric: exact decimal numbers, with their arithmetic, sums and `to_char`.

A literal such as 1.5 is a numeric, and so are the average of integers and the sum of bigints. The kernel refuses those
until it finds a type of this name.

This is the fullest example of a new type. It uses `add_type`, the registries of functions and casts, `value_bytes` for
its index keys, and the grammar.
"""

NEEDS = ("scalar_functions", "type_modifiers")
IN_WORKERS = ("functions", "to_char", "to_number", "type")
