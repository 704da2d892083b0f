"""Finds every expression in a statement, and translates it as its place requires."""

from functools import cache
from typing import Any, Literal, TypeVar

from attrs import evolve, fields, frozen

from minidb.extend.functions import is_user_defined
from minidb.features.checks import CheckClause
from minidb.features.common_tables.grammar import WithClause
from minidb.features.create_table_as import CreateTableAs
from minidb.features.distinct_on import DistinctOn
from minidb.features.rollup import GroupingCall, Rollup
from minidb.features.set_operations import SetOperation
from minidb.features.windows.grammar import WindowDefinition
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.lexer import truncate
from minidb.tools.mysql.translation import clauses
from minidb.tools.mysql.translation.expressions import LEAVES, ExpressionTranslator, form, refuse

Tree = TypeVar("Tree", bound=ast.Node)
Role = Literal["key", "first", "value", "anchor"]
"""The form that the items of a select list go through.

key     In an ordinary query. It gives text a collation, and a bare column needs none.
first   The same on the left of a UNION, where a column may have to change its type too.
value   On the right of a UNION, which has the collation of the left.
anchor  In the first part of a recursive query.
"""

_CONDITIONS = {"where", "on", "condition"}
"""The fields of nodes that hold a condition."""


class StoringRules(ast.Clause):
    """Marks an INSERT or UPDATE that follows MySQL's rules for AUTO_INCREMENT and for the order of assignments."""


def translate(tree: Tree, sql: str) -> Tree:
    """`sql` is the text that the tree was parsed from."""
    translated: Tree = Translator(sql, is_strict=False).translate(tree)
    return translated


def with_all_digits(value: Expression) -> Expression:
    return value if isinstance(value, LEAVES) else form("unrounded", value, value)


@frozen
class Translator:
    sql: str
    is_strict: bool
    """Whether the statement writes. What MariaDB only warns of in a query is then an error."""
    sums_as_shown: bool = False

    @property
    def _expressions(self) -> ExpressionTranslator:
        return ExpressionTranslator(self._query, self.sums_as_shown)

    def translate(self, part: Any) -> Any:
        """Translate any part of a statement: a node, a tuple of parts, or a plain value."""
        match part:
            case tuple():
                return tuple([self.translate(item) for item in part])
            case _ if isinstance(part, LEAVES | ast.LiteralRows | ast.Name) or not isinstance(part, ast.Node):
                return part
            case ast.Insert() | ast.Update() | ast.Delete() | CreateTableAs() | CheckClause() if not self.is_strict:
                if isinstance(part, ast.Insert | ast.Update):
                    part = evolve(part, clauses=(StoringRules(span=part.span), *part.clauses))
                return evolve(self, is_strict=True).translate(part)
            case ast.Query():
                return self._query(part)
            case ast.Target():
                return self._target(part, "key")
            case WithClause(tables) if not all(isinstance(table.query, ast.Query) for table in tables):
                refuse("changing rows inside WITH", part)
            case WithClause(tables, recursive=True):
                return evolve(part, tables=tuple(evolve(t, query=self._query(t.query, "anchor")) for t in tables))
            case WindowDefinition():
                return self._expressions.window(part)
            case ast.Join("full"):
                refuse("FULL JOIN", part)
            case ast.FromFunction(ast.Call(name, arguments) as call):
                if name != "generate_series" and not is_user_defined(name):
                    refuse(f"the function {name.upper()} in FROM", call)
                return evolve(part, call=evolve(call, arguments=self.translate(arguments)))
            case _ if isinstance(part, Expression):
                return self._checked(self._expressions.translate(part))
        node_type: Any = type(part)
        return evolve(part, **{name: self._field(name, getattr(part, name)) for name in _field_names(node_type)})

    def _field(self, name: str, value: Any) -> Any:
        return self._condition(value) if name in _CONDITIONS else self.translate(value)

    def _condition(self, node: Expression | None) -> Expression | None:
        return node and self._checked(self._expressions.condition(node))

    def _checked(self, node: Expression) -> Expression:
        return form("strict", node, node) if self.is_strict and not isinstance(node, LEAVES) else node

    # Queries

    def _query(self, query: ast.Query, role: Role = "key") -> ast.Query:
        sums_as_shown = isinstance(query.body, ast.Select) and clauses.sums_as_shown(query.body)
        if sums_as_shown != self.sums_as_shown:
            return evolve(self, sums_as_shown=sums_as_shown)._query(query, role)
        order_by = query.order_by
        body: ast.QueryBody
        match query.body:
            case ast.Select() as select:
                order_by = order_by or clauses.order_of_groups(select)
                body = self._select(select, "first" if select.group_by and role == "value" else role)
            case SetOperation(_, left, right) as operation:
                role = "first" if role == "key" else role
                body = evolve(operation, left=self._query(left, role), right=self._query(right, "value"))
            case values:
                body = self.translate(values)
        sorting = [item for item in order_by if not isinstance(item.expression, ast.String | ast.Keyword)]
        order_by = tuple(self._expressions.order(item, self._key(item.expression)) for item in sorting)
        limit, offset, added = self.translate((query.limit, query.offset, query.clauses))
        return evolve(query, body=body, order_by=order_by, limit=limit, offset=offset, clauses=added)

    def _select(self, select: ast.Select, role: Role) -> ast.Select:
        if ast.find_clause(select.clauses, DistinctOn):
            refuse("DISTINCT ON", select)
        clauses.check_column_order(select)
        where, having = clauses.where_and_having(select)
        return evolve(
            select,
            targets=tuple(self._target(target, role) for target in select.targets),
            source=self.translate(select.source),
            where=self._condition(where),
            group_by=tuple(map(self._key, select.group_by)),
            having=self._condition(having),
            clauses=self.translate(select.clauses),
        )

    def _target(self, target: ast.Target, role: Role) -> ast.Target:
        """A computed column is named by its text, which matters to a view or a new table."""
        node = target.expression
        if isinstance(node, ast.ColumnName) and role != "key":
            return evolve(target, expression=form(role, node, node), alias=target.alias or node.name)
        if isinstance(node, ast.Star | ast.ColumnName):
            return target
        written = node.value if isinstance(node, ast.String) else self.sql[target.span.start : target.span.end]
        value = form(role, node, self._expressions.translate(node))
        alias = target.alias or truncate(written[:256].encode(errors="replace").lower())
        return evolve(target, expression=self._checked(value), alias=alias)

    def _key(self, node: Any) -> Any:
        """An item of GROUP BY or ORDER BY. A bare name or a position may refer to the select list."""
        match node:
            case Rollup(items):
                return evolve(node, items=tuple(map(self._key, items)))
            case ast.Number():
                return node
            case GroupingCall(keys):
                return evolve(node, keys=tuple(map(self._key, keys)))
        return self._checked(self._expressions.key(node))


@cache
def _field_names(node_type: Any) -> list[str]:
    return [field.name for field in fields(node_type) if field.name != "span"]
