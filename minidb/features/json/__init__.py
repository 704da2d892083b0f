"""The types json and jsonb, with their operators, builders, aggregates and set-returning functions.

Both hold a document as text. A json keeps the text that it was given. A jsonb tidies it, by sorting the keys of each
object and dropping the duplicates, so two of them can be compared:

    '{"b":1,  "a":2, "a":3}'        as a jsonb is        {"a": 3, "b": 1}

PostgreSQL keeps a jsonb in a binary form, which is quicker to search. Here each function reads the text again.

documents.py    Reads and writes the text of a document.
types.py        The two types, the order of jsonb, and the casts.
functions.py    Looking into a document, and changing one.
builders.py     Making a document from SQL's values.
"""

NEEDS = ("arrays", "dates", "numeric", "python_values", "scalar_functions", "whole_rows")
ON_DEMAND = True
IN_WORKERS = ("builders", "functions")
