"""The syntax of ON CONFLICT."""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import Assignments
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node


@syntax_node
class OnConflict(ast.Clause):
    keys: tuple[ast.OrderItem, ...]
    constraint: ast.Name | None
    assignments: Assignments
    """Empty for DO NOTHING."""
    where: ast.Expression | None = None
    predicate: ast.Expression | None = None
    """The WHERE after the keys, which lets a partial index be an arbiter."""


@rule(
    "on_conflict: ON CONFLICT ['(' index_key,... ')' [WHERE expression] | ON CONSTRAINT name]"
    " DO (NOTHING | UPDATE assignments where)"
)
def on_conflict(
    span: Span,
    target: tuple[ast.OrderItem, ...] | ast.Name,
    predicate: ast.Expression | None,
    assignments: Assignments | None,
    where: ast.Expression | None,
) -> OnConflict:
    if assignments and not target:
        message = "ON CONFLICT DO UPDATE requires inference specification or constraint name"
        raise SqlError(SqlState.SYNTAX_ERROR, message, span, hint="For example, ON CONFLICT (column_name).")
    keys, constraint = (target, None) if isinstance(target, tuple) else ((), target)
    return OnConflict(keys, constraint, assignments or (), where, predicate, span=span)
