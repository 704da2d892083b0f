"""CREATE, ALTER and DROP DATABASE, and the database `postgres`.

The kernel starts with one database, `minidb`. Each further database is one more set of catalog versions in the same
server. The list of databases is in no catalog and has no versions, so these statements cannot be rolled back, and may
not run inside a transaction block.

This feature uses `run_command` and `AT_START`.
"""

NEEDS = ("alter", "locales")
