"""Which values a write may put into an identity column.

A column that is GENERATED ALWAYS takes no value but DEFAULT. An INSERT can change that with a clause:

    OVERRIDING SYSTEM VALUE    stores the given values anyway. A dump is restored in this way.
    OVERRIDING USER VALUE      ignores the given values, and draws from the sequence instead.
"""

from minidb.features.sequences.grammar import Overriding
from minidb.features.sequences.sequence import identity_of
from minidb.kernel.binder.writes import ASSIGNMENT_HOOKS, Write
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical


def check_identity_columns(write: Write) -> None:
    is_update = bool(write.old)
    overriding = None if is_update else ast.find_clause(write.statement.clauses, Overriding)
    for column in write.target.table.columns:
        if column.name not in write.new or not identity_of(column):
            continue
        if overriding and overriding.kind == "user":
            _ignore_given_values(write, column)
        elif identity_of(column) == "always" and not overriding and not _gives_only_default(write, column):
            message = f'column "{column.name}" is an identity column defined as GENERATED ALWAYS'
            hint = "It can only be updated to DEFAULT." if is_update else "Use OVERRIDING SYSTEM VALUE to override."
            raise SqlError(SqlState.GENERATED_ALWAYS, message, write.statement.table.span, hint=hint)


ASSIGNMENT_HOOKS.append(check_identity_columns)


def _gives_only_default(write: Write, column: TableColumn) -> bool:
    if write.old:  # the binder has put the column's own default expression where SET says DEFAULT
        return write.new[column.name] is column.default
    match write.statement:
        case ast.Insert(source=ast.Query(body=ast.Values(rows))):
            position = list(write.new).index(column.name)
            return all(isinstance(row, tuple) and isinstance(row[position], ast.Default) for row in rows)
    return False


def _ignore_given_values(write: Write, column: TableColumn) -> None:
    """A DEFAULT among the ignored values must not draw a number, or that number would be lost."""
    del write.new[column.name]
    if isinstance(write.rows, logical.Values):
        null = Constant(column.type, None)
        write.rows = write.rows.map_expressions(lambda cell: null if cell is column.default else cell)
