"""TRUNCATE: it empties tables by giving each a new heap, without deleting the rows one by one.

It is DDL. The old heap stays with the old catalog version, so older snapshots still see the rows, and a rollback
brings them back. This feature uses `edit_catalog`.
"""

from collections.abc import Callable

from minidb.features.alter.rewrite import put_with_heap
from minidb.features.foreign_keys.key import referencing
from minidb.features.sequences.ddl import altered
from minidb.features.sequences.sequence import owned_sequences
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.records import syntax_node

NEEDS = ("alter", "foreign_keys", "sequences")

TRUNCATE_HOOKS: list[Callable[[str, Table, Context], None]] = []
"""Extension point: functions that are called for each table, with "BEFORE" and then with "AFTER"."""


@syntax_node
class Truncate(ast.Definition):
    tables: tuple[ast.TableName, ...]
    restart_identity: bool = False
    cascade: bool = False


@rule("statement: TRUNCATE [TABLE] relation,... [(@RESTART | CONTINUE) IDENTITY] cascade")
def truncate(span: Span, tables: TableNames, restart: Lexeme | None, cascade: Lexeme | None) -> Truncate:
    return Truncate(tables, bool(restart), bool(cascade), span=span)


@edit_catalog.register
def run_truncate(statement: Truncate, editor: Editor) -> Result:
    tables = list(dict.fromkeys(map(editor.table, statement.tables)))
    if editor.context.settings["check_foreign_keys"]:
        _add_children(tables, statement.cascade, editor)
    _call_hooks("BEFORE", tables, editor)
    for table in tables:
        put_with_heap(editor.catalog.table(table.oid), table.heap.emptied(), editor)
        if statement.restart_identity:
            for sequence in owned_sequences(table.address, editor.catalog):
                editor.put(altered(sequence, {"restart": None}, editor))
    _call_hooks("AFTER", tables, editor)
    return Result("TRUNCATE TABLE")


def _call_hooks(timing: str, tables: list[Table], editor: Editor) -> None:
    for table in tables:
        for hook in TRUNCATE_HOOKS:
            hook(timing, table, editor.context)


def _add_children(tables: list[Table], cascade: bool, editor: Editor) -> None:
    """A table that refers to one of the tables must be emptied too. The loop also visits the tables that it adds."""
    for table in tables:
        for child in referencing(table, editor.names):
            if child in tables:
                continue
            if not cascade:
                raise SqlError(
                    SqlState.FEATURE_NOT_SUPPORTED,
                    "cannot truncate a table referenced in a foreign key constraint",
                    detail=f'Table "{child.name}" references "{table.name}".',
                    hint=f'Truncate table "{child.name}" at the same time, or use TRUNCATE ... CASCADE.',
                )
            editor.state.notify(f'truncate cascades to table "{child.name}"')
            tables.append(child)
