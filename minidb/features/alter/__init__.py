"""ALTER TABLE, and the forms of ALTER that any relation has: RENAME, SET SCHEMA and OWNER TO.

One statement may list several changes. They run in phases, so that a column is there before a constraint uses it.
Adding a column, dropping one and changing its type all *rewrite* the table: they copy its rows into a new heap. Older
snapshots go on reading the old heap, and a rollback simply returns to it.

This feature uses `edit_catalog` and `PART_DROPPERS`. It offers three extension points of its own. With
`apply_change`, another feature adds a form of ALTER. With `BEFORE_COLUMN_CHANGE` and `AFTER_COLUMN_CHANGE`, it keeps
its constraints and objects in step with a table's columns.
"""

NEEDS = ("dependencies",)
