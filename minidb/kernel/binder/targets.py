"""The select list: expanding `*`, naming the columns, and finding them again from ORDER BY and GROUP BY.

An item of the select list is called a *target*, as it is in PostgreSQL. Without AS, it is named after its expression:

    SELECT a, max(b), c::text, 1::text, 1 + 1        gives the names        a, max, c, text, ?column?
"""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple

from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast

MOST_TARGETS = 1664


class Target(NamedTuple):
    name: str
    expression: Expression


def bind_targets(nodes: Sequence[ast.Target], binder: ExpressionBinder) -> list[Target]:
    targets = []
    for node in nodes:
        several = expanded(node.expression, binder)
        if several is not None:
            targets += several
        else:
            value = binder.bind(node.expression)
            targets.append(Target(node.alias or column_name(node.expression, binder.scope), value))
    if len(targets) > MOST_TARGETS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"target lists can have at most {MOST_TARGETS} entries")
    return targets


@singledispatch
def expanded(node: ast.Expression, binder: ExpressionBinder) -> list[Target] | None:
    """Extension point: return the columns that a node such as `*` stands for, or None if it is a single value."""
    return [Target(*column) for column in binder.scope.star(node)] if isinstance(node, ast.Star) else None


def find_target(node: ast.Expression, targets: Sequence[Target], clause: str) -> int | None:
    """Return the position of the target that a bare name or a number means, or None for any other expression."""
    match node:
        case ast.ColumnName(table=None):
            found = [index for index, target in enumerate(targets) if target.name == node.name]
            if len({targets[index].expression for index in found}) > 1:
                raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'{clause} "{node.name}" is ambiguous', node.span)
            return found[0] if found else None
        case ast.Number() if node.text.lstrip("-").isdigit() and len(node.text) < 10:
            if not 1 <= int(node.text) <= len(targets):
                message = f"{clause} position {node.text} is not in select list"
                raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, node.span)
            return int(node.text) - 1
        case ast.Number() | ast.String() | ast.Keyword():
            raise SqlError(SqlState.SYNTAX_ERROR, f"non-integer constant in {clause}", node.span)
    return None


def column_name(node: ast.Expression, scope: Scope) -> str:
    """Name a result column that has no alias."""
    return own_name(node, scope) or _fallback_name(node)


@singledispatch
def own_name(node: ast.Expression | None, scope: Scope) -> str | None:
    """Extension point: the name of the column or function that a value comes from, which names a result column."""
    match node:
        case ast.ColumnName():
            return node.name
        case ast.Call():
            return node.name.rpartition(".")[2]  # without its schema
        case ast.Cast() | ast.Collate():
            return own_name(node.operand, scope)
        case ast.Case():
            return own_name(node.otherwise, scope)
        case ast.Exists():
            return "exists"
        case ast.Subquery():
            return scope.subqueries[node].label
    return None


def _fallback_name(node: ast.Expression) -> str:
    """Name a value that comes from no column and no function."""
    match node:
        case ast.Cast():
            return node.type.name
        case ast.Collate():
            return _fallback_name(node.operand)
        case ast.Case():
            return "case"
    return "?column?"
