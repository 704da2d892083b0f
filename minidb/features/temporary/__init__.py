"""Temporary tables, views and sequences, which only their own session can use, and which end with it.

They are ordinary objects in a schema that belongs to the session. So they need no code of their own for transactions,
indexes or ALTER. TEMP is only another way to name that schema:

    CREATE TEMP TABLE t (a int)    means    CREATE TABLE pg_temp.t (a int)    and makes    pg_temp_3.t

The kernel's `Namespace` looks there first, and keeps other sessions out. Dumps and database files use the catalog
`without_temporary` objects, which is whole because nothing permanent may depend on them.

The feature uses `SCHEMA_MAKERS`, `AFTER_CHANGE`, `AT_CLOSE`, `edit_with_clause` and `BEFORE_COMMIT`.
"""

from minidb.features.temporary import schema  # noqa: F401 - a statement can name pg_temp without using our grammar

NEEDS = ("create_table_as", "deparser", "dependencies", "truncate")
ON_DEMAND = True
