"""Encodings other than UTF-8: for a client, for a table's stored text, and in `convert_to` and `convert_from`.

Text is converted at the edges of the engine, and is UTF-8 everywhere else. ASCII is the same in nearly all encodings,
so only the strings that have other characters are converted (ideas 3 and 4).

This feature subclasses the kernel's `Encoding`, and uses `ENCODING_FINDERS` and the planner's `COLLATED_CALLS`.
"""

NEEDS = ("bytea", "scalar_functions")
IN_WORKERS = ("functions",)
