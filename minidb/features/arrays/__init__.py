"""Arrays of one dimension, of any type: `ARRAY[1, 2]`, `'{a,b}'::text[]`, `a[1]`, `x = ANY (a)` and `unnest(a)`.

There is a type of arrays for every other type, including those that users will make tomorrow. So the functions on
arrays cannot be listed in advance. They are *polymorphic*: an overload is made when a call needs it.

spelled.py      Base classes for types whose columns hold bytes. Rows, enums and JSON use them too.
types.py        The type, with its text and binary formats, its order and its casts.
functions.py    The functions, the operators and array_agg.
grammar.py      The syntax.
binder.py       Spells the syntax out as calls.
quantifiers.py  Binds ANY and ALL.
any_item.py     The expression that computes them for each row.

The feature uses `polymorphic`, `CAST_MAKERS`, `TYPE_FINDERS`, `add_binder`, `own_name` and `node_text`.
"""

NEEDS = (
    "bytea",
    "characters",
    "comparisons",
    "conditionals",
    "dates",
    "deparser",
    "numeric",
    "python_values",
    "row_values",
    "scalar_functions",
    "strings",
)
ON_DEMAND = True
IN_WORKERS = ("functions",)
