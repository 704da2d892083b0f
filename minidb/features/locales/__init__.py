"""CREATE COLLATION, and the character set of a column.

The kernel has COLLATE and the built-in collations. This feature keeps users' own collations in the catalog, and lets a
column say which encoding stores its text. `options.py` also reads the locale options of CREATE DATABASE.

It uses `CatalogObject`, `edit_catalog`, `apply_column_clause`, `COLLATION_FINDERS` and the deparser's `PINNERS`.
"""

NEEDS = ("alter", "deparser", "dependencies", "encodings")
