"""COMMENT ON: a note about a table, a column or anything else in the catalog.

This is the smallest example of a new kind of catalog object. A comment depends automatically on its subject, so DROP
removes the two together, and the kernel needs no code for comments. It uses `CatalogObject`, `edit_catalog` and
`define`.
"""

NEEDS = ("alter", "deparser", "dependencies")
