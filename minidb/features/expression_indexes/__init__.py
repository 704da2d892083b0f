"""Indexes on expressions, and partial indexes, which have entries only for the rows that pass a predicate.

    CREATE UNIQUE INDEX ON account (lower(email)) WHERE active;
    SELECT * FROM account WHERE lower(email) = 'ada@example.org' AND active

A query can use such an index if it compares the same expression, and if its conditions imply the predicate.

An *operator class* says how a key is ordered. The three that are here, such as text_pattern_ops, order text by its
bytes whatever the column's collation is.

    index.py   the index, which computes its keys and leaves the rest to the kernel's B+trees
    ddl.py     CREATE INDEX, following the table's columns, and printing
    paths.py   deciding whether it serves a query, or an ON CONFLICT

The feature subclasses `Index`, and uses `edit_with_clause`, `BEFORE_COLUMN_CHANGE` and `paths_through`.
"""

NEEDS = ("alter", "checks", "deparser", "index_order")
ON_DEMAND = True
