"""Binding an expression. Most special forms become calls: `a BETWEEN b AND c` is `a >= b AND a <= c`."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from attrs import evolve, frozen

from minidb.errors import SqlError, SqlState, unsupported
from minidb.expressions.calls import AggregateCall, TableCall
from minidb.expressions.conditional import Case, Coalesce, InConstants, Logical, Subject, WithSubject
from minidb.expressions.nodes import Collate, Constant, Expression
from minidb.expressions.registry import Volatility
from minidb.planner.binder.coercion import argument_of, coerce, known, unify
from minidb.planner.binder.overloads import call
from minidb.planner.binder.scope import Scope
from minidb.sql import ast
from minidb.types.base import Category, SqlType
from minidb.types.boolean import BOOLEAN
from minidb.types.collation import Collation, find_collation
from minidb.types.integers import BIGINT, INTEGER, IntegerType
from minidb.types.names import ALL_TYPES, find_type
from minidb.types.numeric import NUMERIC
from minidb.types.text import UNKNOWN


@frozen
class ExpressionBinder:
    scope: Scope
    clause: str
    """Where the expression stands, for messages."""
    allows_aggregates: bool = False
    allows_sets: bool = False

    def bind(self, node: ast.Expression) -> Expression:
        try:
            bound = self._bind(node)
        except SqlError as error:
            raise error.at(node.span) from None
        return bound if bound.span else evolve(bound, span=node.span)

    def condition(self, node: ast.Expression, construct: str | None = None) -> Expression:
        return argument_of(construct or self.clause, self.bind(node), BOOLEAN)

    def _bind(self, node: ast.Expression) -> Expression:  # noqa: C901 - one case for each kind of node
        match node:
            case ast.Number():
                return _number(node)
            case ast.String():
                return Constant(UNKNOWN, node.value, span=node.span)
            case ast.Keyword():
                return Constant(UNKNOWN if node.value is None else BOOLEAN, node.value, span=node.span)
            case ast.Parameter():
                return self.scope.parameters.bind(node)
            case ast.ColumnName():
                return self.scope.column(node)
            case ast.Operation():
                return call(node.operator, *map(self.bind, node.operands))
            case ast.Logical():
                operands = tuple(self.condition(operand, node.operator.upper()) for operand in node.operands)
                return Logical(BOOLEAN, node.operator == "or", arguments=operands)
            case ast.Not():
                return call("NOT {}", self.condition(node.operand, "NOT"))
            case ast.Is():
                return self._is(node)
            case ast.IsDistinct():
                _, sides = unify("IS DISTINCT FROM", call("=", self.bind(node.left), self.bind(node.right)).arguments)
                return call("{} IS DISTINCT FROM {}", *sides)
            case ast.Between():
                return self._between(node)
            case ast.InList():
                return _in_list(self.bind(node.operand), [self.bind(item) for item in node.items])
            case ast.Case():
                return self._case(node)
            case ast.Cast():
                return coerce(self.bind(node.operand), bind_type(node.type), explicit=True)
            case ast.Collate():
                operand = known(self.bind(node.operand))
                return Collate(operand.type, bind_collation(node.collation, operand.type), arguments=(operand,))
            case ast.Call():
                return self._call(node)
            case ast.Default():
                raise SqlError(SqlState.SYNTAX_ERROR, "DEFAULT is not allowed in this context")
            case ast.Star():
                raise unsupported("a whole row as a value")

    def _is(self, node: ast.Is) -> Expression:
        if node.test == "null":
            return call("{} IS NULL", self.bind(node.operand))
        operand = self.condition(node.operand, f"IS {node.test.upper()}")
        wanted = Constant(BOOLEAN, {"true": True, "false": False, "unknown": None}[node.test])
        return call("NOT {}", call("{} IS DISTINCT FROM {}", operand, wanted))

    def _between(self, node: ast.Between) -> Expression:
        operand, low, high = map(self.bind, (node.operand, node.low, node.high))

        def within(low: Expression, high: Expression) -> Expression:
            return Logical(BOOLEAN, False, arguments=(call(">=", operand, low), call("<=", operand, high)))

        return _any_of([within(low, high), within(high, low)]) if node.symmetric else within(low, high)

    def _case(self, node: ast.Case) -> Expression:
        def build(test: Callable[[ast.Expression], Expression]) -> Expression:
            conditions = [test(condition) for condition, _ in node.branches]
            results = [self.bind(result) for _, result in node.branches]
            otherwise = self.bind(node.otherwise) if node.otherwise else Constant(UNKNOWN, None)
            result_type, (otherwise, *results) = unify("CASE", [otherwise, *results])
            branches = [part for branch in zip(conditions, results, strict=True) for part in branch]
            return _without_sets("CASE", Case(result_type, arguments=(*branches, otherwise)))

        if node.operand is None:
            return build(lambda condition: self.condition(condition, "CASE/WHEN"))
        operand = known(self.bind(node.operand))
        return _once(operand, lambda subject: build(lambda value: call("=", subject, self.bind(value))))

    def _call(self, node: ast.Call) -> Expression:
        bound = _function(node.name, [self.bind(argument) for argument in node.arguments])
        if isinstance(bound, AggregateCall):
            return self._aggregate(node, bound)
        if node.star or node.distinct or node.filter:
            written = "*" if node.star else "DISTINCT" if node.distinct else "FILTER"
            message = f"{written} specified, but {node.name} is not an aggregate function"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
        if isinstance(bound, TableCall) and not self.allows_sets:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"set-returning functions are not allowed in {self.clause}")
        return bound

    def _aggregate(self, node: ast.Call, bound: AggregateCall) -> Expression:
        if not self.allows_aggregates:
            raise SqlError(SqlState.GROUPING_ERROR, f"aggregate functions are not allowed in {self.clause}")
        if not node.arguments and not node.star:
            message = f"{node.name}(*) must be used to call a parameterless aggregate function"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
        for inner in _without_sets("an aggregate function", bound).walk():
            if inner is not bound and isinstance(inner, AggregateCall):
                raise SqlError(SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested", inner.span)
        condition = (ExpressionBinder(self.scope, "FILTER").condition(node.filter),) if node.filter else ()
        return evolve(bound, arguments=bound.arguments + condition, distinct=node.distinct, has_filter=bool(condition))


def bind_type(node: ast.TypeName) -> SqlType:
    try:
        return find_type(node.name, node.modifiers)
    except SqlError as error:
        raise error.at(node.span) from None


def bind_collation(name: ast.Name, sql_type: SqlType) -> Collation:
    if sql_type.category is not Category.STRING:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"collations are not supported by type {sql_type.name}", name.span)
    try:
        return find_collation(name.text)
    except SqlError as error:
        raise error.at(name.span) from None


def _number(node: ast.Number) -> Constant:
    """The narrowest of integer, bigint and numeric that holds it."""
    if len(node.text) <= 20 and node.text.lstrip("-").isdigit():
        for integer_type in INTEGER, BIGINT:
            if integer_type.low <= int(node.text) <= integer_type.high:
                return Constant(integer_type, int(node.text), span=node.span)
    return Constant(NUMERIC, NUMERIC.parse(node.text), span=node.span)


def _function(name: str, arguments: list[Expression]) -> Expression:
    """Some of what looks like a function is not one: it skips arguments, takes any type, or is a cast."""
    match name, arguments:
        case "coalesce", [_, *_]:
            result_type, unified = unify("COALESCE", arguments)
            return _without_sets("COALESCE", Coalesce(result_type, arguments=unified))
        case "greatest" | "least", [_, *_]:
            result_type, unified = unify(name.upper(), arguments)
            return evolve(call(name, *unified), type=result_type)
        case "nullif", [_, _]:
            return _null_if(*arguments)
        case _, [argument] if any(sql_type.short_name == name for sql_type in ALL_TYPES):
            return coerce(argument, find_type(name), explicit=True)
    return call(name, *arguments)


def _null_if(value: Expression, other: Expression) -> Expression:
    """The result has the type in which the two are compared, though an integer stays as narrow as it was."""
    compared, other = call("=", value, other).arguments
    if not isinstance(compared.type, IntegerType) or value.type == UNKNOWN:
        value = compared
    null = Constant(value.type, None)
    return _once(value, lambda subject: Case(value.type, arguments=(call("=", subject, other), null, subject)))


def _in_list(operand: Expression, items: Sequence[Expression]) -> Expression:
    """Several constants of one type make one search. Anything else is a chain of ORs."""
    if len(items) > 1 and all(isinstance(item, Constant) for item in items):
        with suppress(SqlError):
            _, (searched, *unified) = unify("IN", [operand, *items])
            if len(constants := [item for item in unified if isinstance(item, Constant)]) == len(items):
                return InConstants(BOOLEAN, tuple(constants), arguments=(searched,))
    return _once(operand, lambda subject: _any_of([call("=", subject, item) for item in items]))


def _any_of(conditions: Sequence[Expression]) -> Expression:
    return conditions[0] if len(conditions) == 1 else Logical(BOOLEAN, True, arguments=tuple(conditions))


def _once(value: Expression, use: Callable[[Expression], Expression]) -> Expression:
    """`use(value)`, evaluating `value` just once however often it is used."""
    if not value.arguments and value.volatility < Volatility.VOLATILE:
        return use(value)
    body = use(Subject(value.type))
    return WithSubject(body.type, arguments=(value, body))


def _without_sets(construct: str, expression: Expression) -> Expression:
    for node in expression.walk():
        if isinstance(node, TableCall):
            message = f"set-returning functions are not allowed in {construct}"
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, node.span)
    return expression
