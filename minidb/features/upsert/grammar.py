"""The syntax of ON CONFLICT."""

from attrs import frozen

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.statements import Assignments
from minidb.kernel.parser.rules import lacking, passing, rule


@frozen
class OnConflict(ast.Clause):
    columns: Names
    constraint: ast.Name | None
    assignments: Assignments
    """Empty for DO NOTHING."""
    where: ast.Expression | None = None


TARGET = passing("conflict_columns: '(' conflict_column,... ')'", "conflict_column: name")
LACKING = [
    lacking("this ON CONFLICT target", "conflict_column: ('(' | call | name (COLLATE | WORD))"),
    lacking("partial indexes", "conflict_columns: '(' conflict_column,... ')' @WHERE"),
]


@rule("on_conflict: ON CONFLICT [conflict_columns | ON CONSTRAINT name] DO (NOTHING | UPDATE assignments where)")
def on_conflict(
    span: Span, target: Names | ast.Name | None, assignments: Assignments | None, where: ast.Expression | None
) -> OnConflict:
    if assignments and not target:
        message = "ON CONFLICT DO UPDATE requires inference specification or constraint name"
        raise SqlError(SqlState.SYNTAX_ERROR, message, span, hint="For example, ON CONFLICT (column_name).")
    columns, constraint = (target, None) if isinstance(target, tuple) else ((), target)
    return OnConflict(columns, constraint, assignments or (), where, span=span)
