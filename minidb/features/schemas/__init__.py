"""CREATE SCHEMA, ALTER SCHEMA and DROP SCHEMA.

The kernel gives each database the schema `public`, and looks names up along the search path. This feature lets users
make other schemas. Each member of a schema depends on it, so DROP SCHEMA needs CASCADE unless the schema is empty.
It uses `edit_catalog`.
"""

NEEDS = ("alter", "dependencies")
