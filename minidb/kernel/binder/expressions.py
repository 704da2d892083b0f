"""Binding an expression: finding what its names mean, and working out its type from the leaves upward.

The result is a tree of `Expression` nodes, which can be evaluated. It has fewer kinds of node than the syntax tree,
because most of SQL's special syntax becomes calls of operators and functions:

    a BETWEEN 1 AND b        becomes        a >= 1 AND a <= b

`call(name, ...)` makes such a call. An operator that is spelled with words has `{}` in its name where each operand
goes, as in `{} IS NULL`.

What an expression may contain depends on the clause that it stands in. For example, WHERE allows no aggregates. So each
clause makes an `ExpressionBinder` of its own.
"""

from collections.abc import Callable
from typing import Any

from attrs import define, evolve

from minidb.kernel.binder.coercion import argument_of, call, coerce, unknown_as_text
from minidb.kernel.binder.lifting import refuse
from minidb.kernel.binder.scope import Scope, WholeRowError
from minidb.kernel.binder.subqueries import SubqueryBinder
from minidb.kernel.catalog.namespace import PG_CATALOG, Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Collate, Constant, Expression
from minidb.kernel.on_demand import load_offered
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import all_of, any_of
from minidb.kernel.planner.logical import variables_in
from minidb.kernel.records import Record
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation, find_collation
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.names import TYPES_BY_NAME, find_type
from minidb.kernel.types.text import UNKNOWN


@define(eq=False)
class ExpressionBinder(Record):
    scope: Scope
    clause: str
    """The name of the clause that the expression stands in, for error messages."""
    allows_aggregates: bool = False
    allows_sets: bool = False
    """Whether it may call a set-returning function, such as generate_series."""
    select: ast.Select | None = None
    """The SELECT whose select list or ORDER BY is being bound. It is None in every other clause."""

    def bind(self, node: ast.Expression) -> Expression:
        """Bind a node. An error that has no place in the text yet gets the place of the node."""
        try:
            bound = self._bind(node)
        except SqlError as error:
            raise error.at(node.span) from None
        return bound if bound.span else evolve(bound, span=node.span)

    def condition(self, node: ast.Expression, construct: str | None = None) -> Expression:
        """Bind a node that must be a boolean."""
        return argument_of(construct or self.clause, self.bind(node), BOOLEAN)

    def _bind(self, node: ast.Expression) -> Expression:  # noqa: C901 - one case for each kind of node
        for added in ADDED_BINDERS.get(type(node), ()):  # the features come first; see `add_binder`
            if bound := added(node, self):
                return bound
        match node:
            case ast.Number():
                return number_constant(node)
            case ast.String():  # it has no type until its place gives it one
                return Constant(UNKNOWN, node.value, span=node.span)
            case ast.Keyword():
                return Constant(UNKNOWN if node.value is None else BOOLEAN, node.value, span=node.span)
            case ast.Parameter():
                return self.scope.parameters.bind(node)
            case ast.ColumnName():
                try:
                    return self.scope.column(node)
                except WholeRowError:
                    return self.bind(ast.Star(node.name, span=node.span))
            case ast.Operation():
                return call(node.operator, *[self.bind(operand) for operand in node.operands])
            case ast.Logical():
                operands = [self.condition(operand, node.operator.upper()) for operand in node.operands]
                return any_of(operands) if node.operator == "or" else all_of(operands)
            case ast.Not():
                return call("NOT {}", self.condition(node.operand, "NOT"))
            case ast.Is(test="null"):
                return call("{} IS NULL", self.bind(node.operand))
            case ast.Between():
                value, low, high = self.bind(node.operand), self.bind(node.low), self.bind(node.high)
                return all_of([call(">=", value, low), call("<=", value, high)])
            case ast.Cast():
                return coerce(self.bind(node.operand), bind_type(node.type, self.scope.names), explicit=True)
            case ast.Collate():
                return self._collate(node)
            case ast.Call():
                return self._call(node)
            case ast.Subquery():
                return self.subquery(node).scalar(node.query)
            case ast.Exists():
                return self.subquery(node).exists(node.query)
            case ast.InQuery():
                return self.subquery(node).membership([self.bind(node.operand)], node.query)
            case ast.Default():
                raise SqlError(SqlState.SYNTAX_ERROR, "DEFAULT is not allowed in this context")
            case ast.Star():
                raise unsupported("a whole row as a value")
        raise TypeError(f"nothing binds a {type(node).__name__}")

    def subquery(self, node: ast.Expression) -> SubqueryBinder:
        """Return the binder for a node that has a query in it."""
        return SubqueryBinder(node, self.scope, self.clause, self.place_aggregate)

    def _collate(self, node: ast.Collate) -> Expression:
        """COLLATE changes how the text is compared. The text keeps its character set."""
        text = unknown_as_text(self.bind(node.operand))
        before = derive([text]).collation
        collation = bind_collation(node.collation, text.type, self.scope.names)
        return Collate(text.type, evolve(collation, encoding=before.encoding if before else None), arguments=(text,))

    def _call(self, node: ast.Call) -> Expression:
        """The name may be that of a function, an aggregate or a set-returning function."""
        bound = call(node.name, *[self.bind(argument) for argument in node.arguments])
        if isinstance(bound, AggregateCall):
            return self.aggregate(node, bound)
        check_plain_call(node)
        if isinstance(bound, TableCall) and not self.allows_sets:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"set-returning functions are not allowed in {self.clause}")
        return bound

    def aggregate(self, node: ast.Call, bound: AggregateCall) -> Expression:
        """Check a call of an aggregate. It stays in its expression until the stage `group_rows` lifts it out."""
        if not node.arguments and not node.star:
            message = f"{node.name}(*) must be used to call a parameterless aggregate function"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
        inside = bound.arguments
        refuse(TableCall, inside, SqlState.FEATURE_NOT_SUPPORTED, "an aggregate cannot contain set-returning functions")
        refuse(AggregateCall, inside, SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested")
        return self.place_aggregate(evolve(bound, distinct=node.distinct))

    def place_aggregate(self, aggregate: Expression) -> Expression:
        """An aggregate belongs to the innermost query whose columns it reads, which may not be this one."""
        if self.scope.outer and variables_in([aggregate]) and not self.scope.is_read_by([aggregate]):
            return self.scope.outer.take_aggregate(aggregate)
        if not self.allows_aggregates:
            raise SqlError(SqlState.GROUPING_ERROR, f"aggregate functions are not allowed in {self.clause}")
        return aggregate


AddedBinder = Callable[[Any, ExpressionBinder], Expression | None]
ADDED_BINDERS: dict[type, list[AddedBinder]] = {}


def add_binder(kind: type[ast.Expression]) -> Callable[[AddedBinder], AddedBinder]:
    """Extension point: a decorator for a function that binds a kind of expression, which may be new or the kernel's.

    The function may return None, which leaves the node to the functions that were added earlier, or to the kernel.
    """

    def register(bind: AddedBinder) -> AddedBinder:
        ADDED_BINDERS[kind] = [bind, *ADDED_BINDERS.get(kind, ())]
        return bind

    return register


def check_plain_call(node: ast.Call) -> None:
    """Refuse the parts of a call that only an aggregate may have."""
    parts = {"*": node.star, "DISTINCT": node.distinct, "ORDER BY": node.order_by, "FILTER": node.filter}
    for name, is_written in parts.items():
        if is_written:
            message = f"{name} specified, but {node.name} is not an aggregate function"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)


TYPE_FINDERS: list[Callable[[ast.TypeName, Namespace | None], SqlType | None]] = []
"""Extension point: functions that look for a type that is not built in, such as an enum or an array."""


def bind_type(node: ast.TypeName, names: Namespace | None = None) -> SqlType:
    """The built-in types come first, as pg_catalog does. Without `names`, the catalog is not searched."""
    name = f"{node.schema}.{node.name}" if node.schema else node.name
    try:
        if name not in TYPES_BY_NAME:
            load_offered()
        if node.is_array or name not in TYPES_BY_NAME:
            for find in TYPE_FINDERS:
                if found := find(node, names):
                    return found
        return find_type(name, node.modifiers)
    except SqlError as error:
        raise error.at(node.span) from None


def bind_collation(name: ast.CollationName, sql_type: SqlType, names: Namespace) -> Collation:
    if sql_type.category is not Category.STRING:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"collations are not supported by type {sql_type.name}", name.span)
    return named_collation(name, names)


COLLATION_FINDERS: list[Callable[[ast.CollationName, Namespace], Collation | None]] = []
"""Extension point: functions that look for a collation before the built-in ones are tried."""


def named_collation(name: ast.CollationName, names: Namespace) -> Collation:
    try:
        for find in COLLATION_FINDERS:
            if collation := find(name, names):
                return collation
        return find_collation(name.text if name.schema in (None, PG_CATALOG) else f"{name.schema}.{name.text}")
    except SqlError as error:
        raise error.at(name.span) from None


def number_constant(node: ast.Number) -> Constant:
    """A number has the narrowest type that can hold it: integer, bigint or numeric."""
    if len(node.text) <= 20 and node.text.lstrip("-").isdigit():
        for integer_type in INTEGER, BIGINT:
            if integer_type.low <= int(node.text) <= integer_type.high:
                return Constant(integer_type, int(node.text), span=node.span)
    numeric = find_type("numeric")
    return Constant(numeric, numeric.parse(node.text), span=node.span)
