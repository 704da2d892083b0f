"""What the types that users make have in common: their names, ALTER TYPE, DROP TYPE and COMMENT ON TYPE.

Enums and domains build on this. Such a type exists in two forms:

- A `UserType` is an object of the catalog. It has a schema and an oid, and other objects depend on it.
- Its `SqlType` is a self-contained value, which columns, expressions and pages hold copies of. So a worker needs no
  catalog. The price is that ALTER TYPE must find and replace all those copies, which `redefining.py` does.

The feature uses `TYPE_FINDERS`, `edit_catalog` and `CatalogObject`.
"""

NEEDS = ("alter", "arrays", "comments", "deparser", "dependencies", "system_views")
ON_DEMAND = True
