"""VACUUM FULL: it copies the live rows of a table into a new heap, which leaves no free space between them.

A plain VACUUM works in place, and writers may go on meanwhile. VACUUM FULL is a rewrite, as in ALTER TABLE, so it
locks them out. The kernel parses the statement, and passes it to `edit_catalog`.
"""

NEEDS = ("alter", "compaction")
