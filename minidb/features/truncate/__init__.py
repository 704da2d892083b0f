"""TRUNCATE: it empties tables by giving each a new heap, without deleting the rows one by one.

It is DDL. The old heap stays with the old catalog version, so older snapshots still see the rows, and a rollback
brings them back. This feature uses `edit_catalog`.
"""

NEEDS = ("alter", "foreign_keys", "sequences")
ON_DEMAND = True
