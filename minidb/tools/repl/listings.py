r"""`\df`, `\dT`, `\du` and `\d+`. As psql's commands do, these query the system catalog."""

from contextlib import closing

from minidb.features.deparser.printer import quote_literal
from minidb.tools.interrupts import CtrlC
from minidb.tools.repl.describe import describe
from minidb.tools.repl.shell import Shell

FUNCTIONS = """
    SELECT nspname AS "Schema", proname AS "Name", pg_get_function_result(p.oid) AS "Result",
           pg_get_function_arguments(p.oid) AS "Arguments",
           CASE prokind WHEN 'p' THEN 'procedure' WHEN 'a' THEN 'aggregate' ELSE 'function' END AS "Type"
    FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
    WHERE nspname <> 'pg_catalog' ORDER BY 1, 2, 4
"""
TYPES = """
    SELECT nspname AS "Schema", typname AS "Name", CASE typtype WHEN 'e' THEN 'enum' ELSE 'domain' END AS "Kind",
           CASE typtype
           WHEN 'e' THEN (SELECT coalesce(string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder), '')
                          FROM pg_catalog.pg_enum WHERE enumtypid = t.oid)
           ELSE concat_ws(' ', format_type(typbasetype, typtypmod), CASE WHEN typnotnull THEN 'NOT NULL' END,
                          'DEFAULT ' || typdefault,
                          (SELECT string_agg(pg_get_constraintdef(c.oid, true), ' ' ORDER BY conname)
                           FROM pg_catalog.pg_constraint c WHERE contypid = t.oid))
           END AS "Definition"
    FROM pg_catalog.pg_type t JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace
    WHERE typtype IN ('e', 'd') ORDER BY 1, 2
"""
ROLES = """
    SELECT rolname AS "Name", rolsuper AS "Administrator", rolcanlogin AS "Can log in",
           (SELECT coalesce(string_agg(g.rolname, ', ' ORDER BY g.rolname), '')
            FROM pg_catalog.pg_auth_members JOIN pg_catalog.pg_roles g ON g.oid = roleid
            WHERE member = r.oid) AS "Member of"
    FROM pg_catalog.pg_roles r WHERE NOT starts_with(rolname, 'pg_') ORDER BY 1
"""
RELATIONS = """
    SELECT nspname AS "Schema", relname AS "Name",
           CASE relkind WHEN 'r' THEN 'table' WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view'
                        WHEN 'S' THEN 'sequence' ELSE 'index' END AS "Type",
           pg_get_userbyid(relowner) AS "Owner", pg_size_pretty(pg_total_relation_size(c.oid)) AS "Size",
           coalesce(obj_description(c.oid, 'pg_class'), '') AS "Description"
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE {} ORDER BY 1, 2
"""
COLUMN_COMMENTS = """
    SELECT attname AS "Column", col_description(attrelid, attnum) AS "Description" FROM pg_catalog.pg_attribute
    WHERE attrelid = {} AND col_description(attrelid, attnum) IS NOT NULL ORDER BY attnum
"""
OF_USERS = """relkind <> 'i' AND nspname NOT IN ('pg_catalog', 'information_schema')
              AND (relpersistence <> 't' OR pg_table_is_visible(c.oid))"""


def list_functions(shell: Shell) -> None:
    _show(shell, FUNCTIONS)


def list_types(shell: Shell) -> None:
    _show(shell, TYPES)


def list_roles(shell: Shell) -> None:
    _show(shell, ROLES)


def describe_more(shell: Shell, name: str | None = None) -> None:
    if name is None:
        return _show(shell, RELATIONS.format(OF_USERS))
    describe(shell, name)
    oid = f"{quote_literal(name)}::regclass"
    _show(shell, RELATIONS.format(f"c.oid = {oid}"))
    return _show(shell, COLUMN_COMMENTS.format(oid), if_empty=False)


def _show(shell: Shell, query: str, if_empty: bool = True) -> None:
    with CtrlC(session := shell.session):
        with closing(session.execute(session.parse(query)[0])) as result:
            batches = [batch.copy() for batch in result]
        session.commit_implicit()
    if if_empty or result.row_count:
        shell.output.rows(result.fields or (), batches)
