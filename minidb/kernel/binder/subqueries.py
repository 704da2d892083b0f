"""Binding a query that stands in an expression."""

from collections.abc import Callable, Sequence

from attrs import Factory, evolve, frozen

from minidb.kernel.binder.coercion import argument_of
from minidb.kernel.binder.comparisons import Row, alike, compare, once, paired
from minidb.kernel.binder.lifting import define, lift_sets, stand_in
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Bound, Enclosing, Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.expressions.conditional import Case, Coalesce
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import is_volatile
from minidb.kernel.planner.logical import Plan, Subquery, SubqueryKind, Variable, variables_in
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import UNKNOWN


@frozen
class SubqueryBinder:
    """For one subquery."""

    node: ast.Expression
    scope: Scope
    clause: str
    place_aggregate: Callable[[Expression], Expression]
    _passed: dict[Variable, Expression] = Factory(dict)
    """Outer values that are not just a column, by the variables that stand for them inside."""

    def scalar(self, query: ast.Query) -> Expression:
        bound = self._bind(query, width=1)
        ((name, variable),) = bound.columns
        return evolve(self._subquery(variable.type, SubqueryKind.SCALAR, bound.plan), label=name)

    def exists(self, query: ast.Query) -> Expression:
        plan = self._bind(query).plan
        return evolve(self._subquery(BOOLEAN, SubqueryKind.EXISTS, plan), plan=_just_rows(plan))

    def compared_row(self, operator: str, row: Row, query: ast.Query) -> Expression:
        """`(a, b) < (SELECT x, y ...)` is `(SELECT (a, b) < (x, y) ...)`."""
        plan = self._bind(query, len(row)).plan
        test = compare(operator, [self._inside(item) for item in row], plan.outputs)
        return self._subquery(BOOLEAN, SubqueryKind.SCALAR, logical.Project(plan, (define(test),)))

    def quantified(self, operator: str, row: Row, is_all: bool, query: ast.Query) -> Expression:
        return self._quantified(operator, row, is_all, self._bind(query, len(row)).plan)

    def array(self, query: ast.Query) -> Expression:
        """`ARRAY(query)` is the array_agg of its rows, or empty if there are none."""
        plan = self._bind(query, width=1).plan
        gathered = define(call("array_agg", *plan.outputs))
        found = self._subquery(gathered.variable.type, SubqueryKind.SCALAR, logical.Aggregate(plan, (), (gathered,)))
        return Coalesce(found.type, arguments=(found, Constant(found.type, ())))

    def quantified_array(self, operator: str, row: Row, is_all: bool, array: Expression) -> Expression:
        """`x = ANY (array)` is `x = ANY (SELECT unnest(array))`, except that it is NULL if the array is."""
        self._check_allowed()
        paired(row, [array])

        def test(value: Expression, inside: Expression) -> Expression:
            plan, _ = lift_sets(logical.ONE_ROW, [call("unnest", inside)])
            found = self._quantified(operator, row, is_all, plan)
            return Case(BOOLEAN, arguments=(call("{} IS NULL", value), Constant(BOOLEAN, None), found))

        if is_volatile(array) or any(
            isinstance(node, Lifted) and not isinstance(node, Subquery) for node in array.walk()
        ):
            return once(array, lambda value: test(value, self._inside(value)))
        return test(array, array)  # it reads no column, so it is unnested once for all rows

    def _quantified(self, operator: str, row: Row, is_all: bool, plan: Plan) -> Expression:
        """A test holds for ALL rows if there is not ANY for which it fails."""
        kind = SubqueryKind.IN if operator == ("<>" if is_all else "=") else SubqueryKind.ANY
        if kind is SubqueryKind.IN:  # a hash table needs both sides in one type
            row, values = zip(*map(alike, row, plan.outputs), strict=True)
            plan = plan if values == plan.outputs else logical.Project(plan, tuple(map(define, values)))
            operator = "="
        operands = [define(item) for item in row if item.type != UNKNOWN]
        names = iter(map(stand_in, operands))
        test = compare(operator, [item if item.type == UNKNOWN else next(names) for item in row], plan.outputs)
        test = argument_of("ANY or ALL", test, BOOLEAN)
        test = call("NOT {}", test) if is_all and kind is SubqueryKind.ANY else test
        found = self._subquery(BOOLEAN, kind, plan, operands, test)
        return call("NOT {}", found) if is_all else found

    def _check_allowed(self) -> None:
        if self.scope.bind_query is None:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"cannot use subquery in {self.clause}")

    def _bind(self, query: ast.Query, width: int | None = None) -> Bound:
        self._check_allowed()
        bound = evolve(self.scope, outer=Enclosing(self.scope, self._take_aggregate, self.node)).query(query)
        if width not in (None, len(bound.columns)):
            raise SqlError(
                SqlState.SYNTAX_ERROR, f"subquery gives {len(bound.columns)} columns where {width} must stand"
            )
        return bound

    def _take_aggregate(self, aggregate: Expression) -> Expression:
        if any(variable in self._passed for variable in variables_in([aggregate])):
            raise SqlError(SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested")
        return self._inside(self.place_aggregate(aggregate))

    def _inside(self, value: Expression) -> Expression:
        if value.type == UNKNOWN:
            return value
        definition = define(value)
        self._passed[definition.variable] = value
        return stand_in(definition)

    def _subquery(
        self,
        result: SqlType,
        kind: SubqueryKind,
        plan: Plan,
        operands: Sequence[logical.Definition] = (),
        test: Expression | None = None,
    ) -> Subquery:
        parameters = tuple(plan.free_variables())
        arguments = *(item.expression for item in operands), *(self._passed.get(item, item) for item in parameters)
        return Subquery(result, kind, plan, parameters, logical.variables(operands), test, arguments=arguments)


def _just_rows(plan: Plan) -> Plan:
    """Whether there is a row does not depend on its values, on any order, or on merging rows that are equal."""
    match plan:
        case logical.Project() | logical.Sort() | logical.Aggregate(keys=(_, *_)):
            return _just_rows(plan.child)
    return logical.Project(plan, ())
