"""CREATE TABLE. It makes the columns, saves the table with an empty heap, and then adds the constraints one by one.

Everything after a column's type is a *clause*, and a constraint is one kind of clause:

    CREATE TABLE t (id int NOT NULL DEFAULT 0 PRIMARY KEY, CHECK (id >= 0))
                           -------- --------- -----------  ---------------
                           kernel   feature   kernel       feature

A feature registers its clause with `apply_column_clause`, or its constraint with `add_constraint`. ALTER TABLE calls
the same two functions, so it needs no code of its own for them.
"""

from collections.abc import Callable, Sequence
from functools import singledispatch

from attrs import evolve

from minidb.kernel.binder.expressions import bind_collation, bind_type
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog, edit_with_clause
from minidb.kernel.ddl.indexes import add_key, distinct_keys
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import DEFAULT, Collation

MOST_COLUMNS = 1600

TYPE_SHORTHANDS: dict[str, Callable[[ast.ColumnDefinition], ast.ColumnDefinition]] = {}
"""Extension point: words such as `serial`, which stand for a type and some clauses. The function spells them out."""


@edit_catalog.register
def create_table(statement: ast.CreateTable, editor: Editor) -> Result:
    if statement.clauses:
        return edit_with_clause(statement.clauses[0], statement, editor)
    name, nodes = statement.table, statement.columns
    schema = editor.schema_for(name)
    if editor.is_free(schema, name, statement.if_not_exists):
        # A clause may read any of the columns, so they all get their types first.
        typed = tuple(typed_column(node, number, editor) for number, node in enumerate(nodes, 1))
        table = Table(editor.new_oid(), schema, name.name, typed, Heap(editor.context.memory))
        columns = [with_clauses(column, node, table, editor) for column, node in zip(typed, nodes, strict=True)]
        editor.put(evolve(table, columns=checked_columns(columns, name)))

        constraints = [constraint for node in nodes for constraint in node.constraints]
        for constraint in _in_order([*constraints, *statement.constraints], table):
            add_constraint(constraint, editor.catalog.table(table.oid), editor)
    return Result("CREATE TABLE")


# Columns


def typed_column(node: ast.ColumnDefinition, number: int, editor: Editor) -> TableColumn:
    """Make a column that has only its name, its type and its collation."""
    sql_type = bind_type(_spelled_out(node).type, editor.names)
    collate = ast.find_clause(node.clauses, ast.ColumnCollation)
    collation = bind_collation(collate.name, sql_type, editor.names) if collate else DEFAULT
    return TableColumn(number, node.name.text, sql_type, stored_collation(sql_type, collation, editor))


def with_clauses(column: TableColumn, node: ast.ColumnDefinition, table: Table, editor: Editor) -> TableColumn:
    """Apply a column's other clauses to it. The caller adds its constraints, once the table has the column."""
    node = _spelled_out(node)
    clauses = [clause for clause in node.clauses if not isinstance(clause, ast.Constraint)]
    for clause in clauses:
        first = ast.find_clause(node.clauses, type(clause))
        is_same_nullability = isinstance(clause, ast.NotNull) and clause == first
        if clause is not first and not is_same_nullability:
            message = f'conflicting or repeated clauses for column "{node.name.text}"'
            raise SqlError(SqlState.SYNTAX_ERROR, message, clause.span)

    for clause in clauses:
        column = apply_column_clause(clause, column, node, table, editor)
    return column


def _spelled_out(node: ast.ColumnDefinition) -> ast.ColumnDefinition:
    return TYPE_SHORTHANDS[node.type.name](node) if node.type.name in TYPE_SHORTHANDS else node


@singledispatch
def apply_column_clause(
    clause: ast.Clause, column: TableColumn, definition: ast.ColumnDefinition, table: Table, editor: Editor
) -> TableColumn:
    """Extension point: return the column as one of the clauses of its `definition` changes it."""
    match clause:
        case ast.NotNull():
            return evolve(column, not_null=clause.not_null)
        case ast.ColumnCollation():
            return column  # `typed_column` has applied it first, because other clauses build on it
    raise TypeError(f"nothing applies a {type(clause).__name__} to a column")


def stored_collation(sql_type: SqlType, collation: Collation, editor: Editor) -> Collation:
    """Return the collation that a column keeps. What it leaves open is taken from the database's default."""
    if sql_type.category is not Category.STRING:
        return DEFAULT
    default = editor.catalog.collation
    chosen = default if collation in (DEFAULT, default) else evolve(collation, is_default=False)
    return evolve(chosen, encoding=collation.encoding or default.encoding)


def checked_columns(columns: Sequence[TableColumn], place: ast.Node) -> tuple[TableColumn, ...]:
    if len(columns) > MOST_COLUMNS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"tables can have at most {MOST_COLUMNS} columns", place.span)
    names = [column.name for column in columns]
    for position, name in enumerate(names):
        if name in names[:position]:
            raise SqlError(SqlState.DUPLICATE_COLUMN, f'column "{name}" specified more than once', place.span)
    return tuple(columns)


# Constraints


@singledispatch
def add_constraint(node: ast.Constraint, table: Table, editor: Editor) -> None:
    """Extension point: check that the table's rows obey a new constraint, and save the table with it."""
    raise TypeError(f"nothing adds a {type(node).__name__} to a table")


add_constraint.register(add_key)


def _in_order(constraints: list[ast.Constraint], table: Table) -> list[ast.Constraint]:
    """Keep the order in which they were written, except that the keys come before the constraints that need them."""
    written = sorted(constraints, key=lambda node: node.span)
    keys = distinct_keys([node for node in written if isinstance(node, ast.Key)], table)
    others = [node for node in written if not isinstance(node, ast.Key)]
    return [*(node for node in others if not node.needs_keys), *keys, *(node for node in others if node.needs_keys)]
