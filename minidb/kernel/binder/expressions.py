"""Binding an expression. Most special forms become calls: `a BETWEEN b AND c` is `a >= b AND a <= c`."""

from collections.abc import Callable
from functools import singledispatch

from attrs import evolve, frozen

from minidb.features.arrays import binder as arrays
from minidb.features.numeric.type import NUMERIC
from minidb.features.sequences.binder import bind_sequence_call
from minidb.kernel.binder.calls import bind_function, complete_aggregate, without_sets
from minidb.kernel.binder.coercion import argument_of, coerce, known, unify
from minidb.kernel.binder.comparisons import Row, between, compare, in_list, is_distinct, once, with_searches
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.subqueries import SubqueryBinder
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.conditional import Case
from minidb.kernel.expressions.nodes import Collate, Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import all_of, any_of
from minidb.kernel.planner.logical import variables_in
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.names import array_of, find_type
from minidb.kernel.types.text import UNKNOWN


@frozen
class ExpressionBinder:
    scope: Scope
    clause: str
    """Where the expression stands, for messages."""
    allows_aggregates: bool = False
    allows_sets: bool = False
    select: ast.Select | None = None
    """The SELECT whose select list or ORDER BY is being bound. It is None in every other clause."""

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
                return number_constant(node)
            case ast.String():
                return Constant(UNKNOWN, node.value, span=node.span)
            case ast.Keyword():
                return Constant(UNKNOWN if node.value is None else BOOLEAN, node.value, span=node.span)
            case ast.Parameter():
                return self.scope.parameters.bind(node)
            case ast.ColumnName():
                return self.scope.column(node)
            case ast.Operation(operands=(ast.Row() as left, ast.Row() as right)):
                return compare(node.operator, self._row(left), self._row(right))
            case ast.Operation(operands=(ast.Row() as left, ast.Subquery(query))):
                return self._subquery(node).compared_row(node.operator, self._row(left), query)
            case ast.Operation():
                return arrays.operation(node.operator, [self.bind(operand) for operand in node.operands])
            case ast.Logical():
                operands = [self.condition(operand, node.operator.upper()) for operand in node.operands]
                return any_of([*with_searches(operands)]) if node.operator == "or" else all_of(operands)
            case ast.Not():
                return call("NOT {}", self.condition(node.operand, "NOT"))
            case ast.Is():
                return self._is(node)
            case ast.IsDistinct():
                return is_distinct(self._row(node.left), self._row(node.right))
            case ast.Between():
                return between(self._row(node.operand), self._row(node.low), self._row(node.high), node.symmetric)
            case ast.InList():
                return in_list(self._row(node.operand), [self._row(item) for item in node.items])
            case ast.Case():
                return self._case(node)
            case ast.ArrayList():
                return arrays.build_array([self.bind(item) for item in node.items])
            case ast.Cast() if (items := arrays.listed_items(node)) is not None:
                return arrays.build_array([self.bind(item) for item in items], bind_type(node.type))
            case ast.Subscript():
                return arrays.subscript(
                    self.bind(node.array), argument_of("a subscript", self.bind(node.index), INTEGER)
                )
            case ast.ArrayQuery():
                return self.scope.subqueries.setdefault(node, self._subquery(node).array(node.query))
            case ast.Cast():
                return coerce(self.bind(node.operand), bind_type(node.type), explicit=True)
            case ast.Collate():
                return self._collate(known(self.bind(node.operand)), node.collation)
            case ast.Call():
                return self._call(node)
            case ast.Subquery():
                return self.scope.subqueries.setdefault(node, self._subquery(node).scalar(node.query))
            case ast.Exists():
                return self.scope.subqueries.setdefault(node, self._subquery(node).exists(node.query))
            case ast.Quantified():
                return self.scope.subqueries.setdefault(node, self._quantified(node))
            case ast.Default():
                raise SqlError(SqlState.SYNTAX_ERROR, "DEFAULT is not allowed in this context")
            case ast.Star() | ast.Row():
                raise unsupported("a whole row as a value")
        return bind_expression(node, self)

    def _row(self, node: ast.Expression) -> Row:
        return [self.bind(item) for item in (node.items if isinstance(node, ast.Row) else [node])]

    def _subquery(self, node: ast.Expression) -> SubqueryBinder:
        return SubqueryBinder(node, self.scope, self.clause, self.place_aggregate)

    def _quantified(self, node: ast.Quantified) -> Expression:
        operand = self._row(node.operand)
        if isinstance(node.source, ast.Query):
            return self._subquery(node).quantified(node.operator, operand, node.is_all, node.source)
        if listed := arrays.listed_items(node.source):  # these may be of any type, since no array is made
            _, items = unify("ARRAY", [self.bind(item) for item in listed])
        else:
            array = arrays.as_array(self.bind(node.source), operand[0])
            if not (isinstance(array, Constant) and array.value and array.type.element):
                return self._subquery(node).quantified_array(node.operator, operand, node.is_all, array)
            items = tuple(Constant(array.type.element, value) for value in array.value)
        if (node.operator, node.is_all) == ("=", False):
            return in_list(operand, [[item] for item in items])
        if (node.operator, node.is_all) == ("<>", True):
            return call("NOT {}", in_list(operand, [[item] for item in items]))
        tests = [argument_of("ANY or ALL", compare(node.operator, operand, [item]), BOOLEAN) for item in items]
        return all_of(tests) if node.is_all else any_of(tests)

    def _collate(self, text: Expression, name: ast.CollationName) -> Expression:
        """The text keeps its character set."""
        collation, before = bind_collation(name, text.type, self.scope.names), derive([text]).collation
        return Collate(text.type, evolve(collation, encoding=before.encoding if before else None), arguments=(text,))

    def _is(self, node: ast.Is) -> Expression:
        if node.test == "null":
            return call("{} IS NULL", self.bind(node.operand))
        operand = self.condition(node.operand, f"IS {node.test.upper()}")
        wanted = Constant(BOOLEAN, {"true": True, "false": False, "unknown": None}[node.test])
        return call("NOT {}", call("{} IS DISTINCT FROM {}", operand, wanted))

    def _case(self, node: ast.Case) -> Expression:
        def build(test: Callable[[ast.Expression], Expression]) -> Expression:
            conditions = [test(condition) for condition, _ in node.branches]
            results = [self.bind(result) for _, result in node.branches]
            otherwise = self.bind(node.otherwise) if node.otherwise else Constant(UNKNOWN, None)
            result_type, (otherwise, *results) = unify("CASE", [otherwise, *results])
            branches = [part for branch in zip(conditions, results, strict=True) for part in branch]
            return without_sets("CASE", Case(result_type, arguments=(*branches, otherwise)))

        if node.operand is None:
            return build(lambda condition: self.condition(condition, "CASE/WHEN"))
        operand = known(self.bind(node.operand))
        return once(operand, lambda subject: build(lambda value: call("=", subject, self.bind(value))))

    def _call(self, node: ast.Call) -> Expression:
        bound = bind_sequence_call(node, self.bind, self.scope.names)
        bound = bound or bind_function(node.name, [self.bind(argument) for argument in node.arguments])
        if isinstance(bound, AggregateCall):
            condition = [ExpressionBinder(self.scope, "FILTER").condition(node.filter)] if node.filter else []
            return self.place_aggregate(complete_aggregate(node, bound, self.bind, condition))
        extras = {"*": node.star, "DISTINCT": node.distinct, "ORDER BY": node.order_by, "FILTER": node.filter}
        for written in filter(extras.get, extras):
            message = f"{written} specified, but {node.name} is not an aggregate function"
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
        if isinstance(bound, TableCall) and not self.allows_sets:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"set-returning functions are not allowed in {self.clause}")
        return bound

    def place_aggregate(self, aggregate: Expression) -> Expression:
        """An aggregate belongs to the innermost query whose columns it reads."""
        variables = variables_in([aggregate])
        if variables and self.scope.outer and self.scope.variables.isdisjoint(variables):
            return self.scope.outer.take_aggregate(aggregate)
        if not self.allows_aggregates:
            raise SqlError(SqlState.GROUPING_ERROR, f"aggregate functions are not allowed in {self.clause}")
        return aggregate


@singledispatch
def bind_expression(node: ast.Expression, binder: ExpressionBinder) -> Expression:
    """Extension point: a feature registers a function here for each kind of expression that it adds."""
    raise TypeError(f"nothing binds a {type(node).__name__}")


def bind_type(node: ast.TypeName) -> SqlType:
    try:
        sql_type = find_type(node.name, node.modifiers)
        if node.is_array and node.modifiers:
            raise unsupported(f"arrays of {sql_type}")
        return array_of(sql_type) if node.is_array else sql_type
    except SqlError as error:
        raise error.at(node.span) from None


def bind_collation(name: ast.CollationName, sql_type: SqlType, names: Namespace) -> Collation:
    if sql_type.category is not Category.STRING:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"collations are not supported by type {sql_type.name}", name.span)
    try:
        return names.collation(name.text, name.schema, name.oid)
    except SqlError as error:
        raise error.at(name.span) from None


def number_constant(node: ast.Number) -> Constant:
    """The narrowest of integer, bigint and numeric that holds it."""
    if len(node.text) <= 20 and node.text.lstrip("-").isdigit():
        for integer_type in INTEGER, BIGINT:
            if integer_type.low <= int(node.text) <= integer_type.high:
                return Constant(integer_type, int(node.text), span=node.span)
    return Constant(NUMERIC, NUMERIC.parse(node.text), span=node.span)
