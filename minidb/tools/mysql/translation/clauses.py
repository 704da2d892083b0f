"""Where the clauses of a SELECT mean more in MariaDB. Each function spells that out, before anything is translated."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import astuple, evolve, fields

from minidb.features.rollup import GroupingCall, Rollup
from minidb.features.using_joins import UsingJoin
from minidb.features.windows.grammar import CallOver
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.tools.mysql.translation.expressions import AGGREGATES, refuse

Ordering = tuple[ast.OrderItem, ...]


def order_of_groups(select: ast.Select) -> Ordering:
    """GROUP BY also sorts. WITH ROLLUP puts each total after the rows that it sums up."""
    keys: list[Expression] = []
    for item in select.group_by:
        if isinstance(item, Rollup):
            for key in item.items:
                meant = _meaning(key, select)
                keys += [GroupingCall((meant,), span=key.span), meant]
        else:
            keys.append(_meaning(item, select))
    if select.distinct:
        selected = [target.expression for target in select.targets]
        keys = [key for key in keys if key in selected]
    return tuple(ast.OrderItem(_sort_key(key, select), span=key.span) for key in keys)


def _sort_key(key: Expression, select: ast.Select) -> Expression:
    """ORDER BY would take a bare name for an alias. So a key goes by its position, or else inside an expression."""
    for position, target in enumerate(select.targets, 1):
        if isinstance(target.expression, ast.Star):
            break
        if target.expression == key:
            return ast.Number(str(position), span=key.span)
    is_hidden = isinstance(key, ast.ColumnName) and key.name in _aliases(select)
    return ast.Call("coalesce", (key,), span=key.span) if is_hidden else key


def _meaning(key: Expression, select: ast.Select) -> Expression:
    """What a key of GROUP BY stands for, if it is a position or an alias."""
    match key:
        case ast.Number(text) if text.isdigit() and len(text) < 9 and 1 <= int(text) <= len(select.targets):
            before = [target.expression for target in select.targets[: int(text)]]
            return key if any(isinstance(node, ast.Star) for node in before) else before[-1]
        case ast.ColumnName(name, None) if (value := _aliases(select).get(name)) and not _is_column(name, value):
            return value
    return key


def _is_column(name: str, aliased: Expression) -> bool:
    """Whether a name in GROUP BY means a column, though an item of the select list has that alias too."""
    return _mentions(aliased, name) or _has_aggregate(aliased)


def where_and_having(select: ast.Select) -> tuple[Expression | None, Expression | None]:
    """HAVING can use the aliases of the select list. In a query without groups it is a second WHERE."""
    where, having = select.where, select.having
    if having:
        grouped = [key for key in _group_keys(select) if isinstance(key, ast.ColumnName)]
        columns = {key.name for key in grouped if _meaning(key, select) is key}
        aliases = {name: value for name, value in _aliases(select).items() if name not in columns}
        having = _substituted(having, aliases)
        if any(isinstance(node, ast.Call) and node.name == "rand" for node in _walk(having)):
            refuse("RAND in HAVING", select.having or select)
        if not (select.group_by or _has_aggregate((having, select.targets))):
            return _both(where, having), None
    if any(isinstance(item, Rollup) for item in select.group_by):  # no rows have no total
        having = _both(having, ast.Call("count", star=True, span=select.span))
    return where, having


def sums_as_shown(select: ast.Select) -> bool:
    """Whether SUM rounds each quotient before it adds it.

    MariaDB does so when it keeps the running totals of groups in a temporary table. It cannot use one for ROLLUP or for
    the aggregates that need a whole group at once.
    """
    if not select.group_by or any(isinstance(item, Rollup) for item in select.group_by):
        return False
    calls = [node for node in _walk((select.targets, select.having)) if isinstance(node, ast.Call)]
    return not any(call.distinct or call.name == "group_concat" for call in calls)


def check_column_order(select: ast.Select) -> None:
    """After these joins, MariaDB's star has the columns in another order than the engine's."""
    if any(isinstance(target.expression, ast.Star) and not target.expression.table for target in select.targets):
        for join in (node for node in _walk(select.source) if isinstance(node, UsingJoin)):
            if join.kind == "right":
                refuse("SELECT * from a RIGHT JOIN with USING or NATURAL", join)
            if len(join.using) > 1:
                refuse("SELECT * from a join USING several columns", join)


def _both(first: Expression | None, second: Expression) -> Expression:
    return ast.Logical("and", (first, second), span=second.span) if first else second


def _aliases(select: ast.Select) -> dict[str, Expression]:
    return {target.alias: target.expression for target in reversed(select.targets) if target.alias}


def _group_keys(select: ast.Select) -> list[Expression]:
    return [key for item in select.group_by for key in (item.items if isinstance(item, Rollup) else [item])]


def _is_aggregate(node: object) -> bool:
    return isinstance(node, ast.Call) and node.name in AGGREGATES


def _has_aggregate(part: object) -> bool:
    return any(map(_is_aggregate, _walk(part)))


def _mentions(part: object, name: str) -> bool:
    return any(isinstance(node, ast.ColumnName) and node.name == name for node in _walk(part))


def _walk(part: Any) -> Iterator[ast.Node]:
    """The nodes of one query, without those of its subqueries."""
    waiting = [part]
    while waiting:
        part = waiting.pop()
        if isinstance(part, tuple):
            waiting += part
        elif isinstance(part, CallOver):  # its call is no aggregate of the query
            waiting += [*astuple(part.call, recurse=False), part.window]
        elif isinstance(part, ast.Node) and not isinstance(part, ast.Query):
            yield part
            waiting += astuple(part, recurse=False)


def _substituted(part: Any, aliases: Mapping[str, Expression]) -> Any:
    """Put expressions in place of their aliases. Inside an aggregate or a subquery, a name means a column."""
    match part:
        case ast.ColumnName(name, None):
            return aliases.get(name, part)
        case ast.Call("timestampdiff" | "timestampadd", (unit, *rest)):
            return evolve(part, arguments=(unit, *_substituted(tuple(rest), aliases)))
        case tuple():
            return tuple([_substituted(item, aliases) for item in part])
        case ast.Node() if not (isinstance(part, ast.Query) or _is_aggregate(part)):
            names = [field.name for field in fields(type(part)) if field.eq]
            return evolve(part, **{name: _substituted(getattr(part, name), aliases) for name in names})
    return part
