"""pg_catalog and information_schema: minidb's catalog, in the shape in which PostgreSQL's clients ask for it.

No query is recognised by its text. This feature registers some types, functions and system views, and the
ordinary engine does the rest. `inventory` lists what a catalog holds, and each view says how to make its columns from
one of those lists. To add a view, copy one from `relations`.
"""

NEEDS = (
    "arrays",
    "bytea",
    "characters",
    "checks",
    "comments",
    "conditionals",
    "dates",
    "defaults",
    "deferred_constraints",
    "deparser",
    "dependencies",
    "domains",
    "expression_indexes",
    "foreign_keys",
    "generated_columns",
    "locales",
    "materialized_views",
    "numeric",
    "python_values",
    "roles",
    "routines",
    "row_values",
    "scalar_functions",
    "sequences",
    "session_functions",
    "system_types",
    "system_views",
    "triggers",
    "user_types",
    "views",
    "whole_rows",
)
ON_DEMAND = True
