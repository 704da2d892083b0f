"""The types varchar(n) and char(n): text with a limit on its length.

The limit is a type modifier, which `fit` applies when a value is cast or stored. A varchar has no operators of its own,
and is compared as text. A char is padded with spaces, which comparisons ignore.

This feature adds two types with `add_type`, and their keywords to the grammar.
"""

IN_WORKERS = ("types",)
