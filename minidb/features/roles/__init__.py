"""Roles and privileges: who a session is, and what it may do.

    CREATE ROLE ada LOGIN PASSWORD 'secret';
    GRANT SELECT (name) ON student TO ada;      -- Ada may now read this one column of this one table

A role may do only what it has been granted, and what it likes with the objects that it owns. The *administrator* is
whoever may connect without being a role. The administrator may do everything, and owns what no role owns.

Roles and privileges are objects of the catalog, so they commit, roll back and are dumped as tables are. The current
role is a setting. A cached plan is used only with the catalog and the settings that it was made with, so it cannot
outlive a REVOKE or a SET ROLE.

    role, passwords, rights      what the catalog keeps
    role_ddl, grants             the statements that change it
    definitions                  the statements that a dump has for the rights
    guard, editor, commands      the checks on queries and writes, on DDL, and on all other statements
    sessions                     logging in, and SET ROLE
    calls                        EXECUTE, and SECURITY DEFINER
    functions, views             has_table_privilege, pg_roles and their kin

This feature uses `Guard`, `BEFORE_COMMAND`, `CatalogObject`, `edit_catalog` and `define`.
"""

NEEDS = (
    "alter",
    "characters",
    "comments",
    "copy",
    "databases",
    "dates",
    "deparser",
    "dependencies",
    "foreign_keys",
    "materialized_views",
    "routines",
    "scalar_functions",
    "session_functions",
    "system_types",
    "system_views",
    "views",
)
ON_DEMAND = True
