"""Whole rows as values: `SELECT t FROM t`, `ROW(1, 'a')`, `(t).a` and `count(t.*)`.

A row's type is a *record*, which lists the names and types of its fields. A table's name is also the name of a type.

types.py     The type, with its text and binary formats, its order and its casts.
values.py    The expressions that put a row together and take it apart.
binder.py    The syntax, and what a table's name means as a value.
unnest.py    `unnest(a, b)`, which returns rows.

This feature is loaded at the start, because it changes what a bare name and IS NULL mean. It uses `add_binder`,
`CAST_MAKERS`, `TYPE_FINDERS`, `fields_of` and `expanded`.
"""

NEEDS = ("arrays", "conditionals", "deparser", "python_values", "row_values")
IN_WORKERS = ("unnest",)
