"""Binding a subquery: a query that stands in an expression.

The inner query is bound as any query is, in a scope that points to the outer one. So a name that the inner query does
not have may mean a column of the outer query:

    SELECT name FROM shop WHERE EXISTS (SELECT FROM item WHERE item.shop = shop.id)

The inner plan then reads a variable, `shop.id`, which none of its own nodes produces. Such a subquery is *correlated*.
It is like a function of those variables, so the `Subquery` node lists them as its parameters, and has their values as
its arguments. To the rest of the binder it looks like any other call.
"""

from collections.abc import Callable, Sequence

from attrs import Factory, evolve, frozen

from minidb.kernel.binder.coercion import call, unify
from minidb.kernel.binder.lifting import define, stand_in
from minidb.kernel.binder.scope import Bound, Enclosing, Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import all_of
from minidb.kernel.planner.logical import Definition, Plan, Subquery, SubqueryKind, Variable, variables, variables_in
from minidb.kernel.records import Record
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import UNKNOWN


@frozen(eq=False)
class SubqueryBinder(Record):
    """Binds one subquery. Its fields describe the place in the outer query where the subquery stands."""

    node: ast.Expression
    scope: Scope
    clause: str
    place_aggregate: Callable[[Expression], Expression]
    _passed_in: dict[Variable, Expression] = Factory(dict)
    """The parameters whose values are not just columns of the outer query. See `pass_in`."""

    def scalar(self, query: ast.Query) -> Expression:
        bound = self.bind(query, width=1)
        return self.finish(SubqueryKind.SCALAR, bound.plan, label=bound.columns[0].name)

    def exists(self, query: ast.Query) -> Expression:
        return self.finish(SubqueryKind.EXISTS, self.bind(query).plan)

    def membership(self, values: Sequence[Expression], query: ast.Query) -> Expression:
        """Bind `values IN (query)`."""
        return self.is_among(values, self.bind(query, len(values)).plan)

    def is_among(self, values: Sequence[Expression], plan: Plan) -> Expression:
        """The rows of the plan will go into a hash table, so each column must have the same type as its value."""
        pairs = [cast_for_equality(value, column) for value, column in zip(values, plan.outputs, strict=True)]
        operands = [define(value) for value, _ in pairs]
        columns = tuple(column for _, column in pairs)
        if columns != plan.outputs:
            plan = logical.Project(plan, tuple(map(define, columns)))
        tests = [call("=", stand_in(operand), column) for operand, column in zip(operands, plan.outputs, strict=True)]
        return self.finish(SubqueryKind.IN, plan, operands, all_of(tests))

    def bind(self, query: ast.Query, width: int | None = None) -> Bound:
        """Bind the inner query. If `width` is given, the query must have that many columns."""
        if self.scope.bind_query is None:
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"cannot use subquery in {self.clause}")
        bound = evolve(self.scope, outer=Enclosing(self.scope, self._take_aggregate, self.node)).query(query)
        if width not in (None, len(bound.columns)):
            message = f"subquery gives {len(bound.columns)} columns where {width} must stand"
            raise SqlError(SqlState.SYNTAX_ERROR, message)
        return bound

    def _take_aggregate(self, aggregate: Expression) -> Expression:
        """In `SELECT (SELECT max(t.a)) FROM t`, the outer query computes the aggregate and passes in the result."""
        if any(variable in self._passed_in for variable in variables_in([aggregate])):
            raise SqlError(SqlState.GROUPING_ERROR, "aggregate function calls cannot be nested")
        return self.pass_in(self.place_aggregate(aggregate))

    def pass_in(self, value: Expression) -> Expression:
        """Make a parameter for a value that the outer query computes, and return it for use in the inner plan."""
        if value.type == UNKNOWN:  # a literal needs no parameter, and must stay free to take a type
            return value
        definition = define(value)
        self._passed_in[definition.variable] = value
        return stand_in(definition)

    def finish(
        self,
        kind: SubqueryKind,
        plan: Plan,
        operands: Sequence[Definition] = (),
        test: Expression | None = None,
        label: str | None = None,
    ) -> Subquery:
        """Make the node for a bound plan. If a subquery that is written alike came earlier, return that one."""
        result_type = plan.outputs[0].type if kind is SubqueryKind.SCALAR else BOOLEAN
        parameters = tuple(plan.free_variables())
        arguments = tuple(operand.expression for operand in operands)
        arguments += tuple(self._passed_in.get(parameter, parameter) for parameter in parameters)
        if kind is SubqueryKind.EXISTS:
            plan = _just_rows(plan)
        made = Subquery(result_type, kind, plan, parameters, variables(operands), test, label, arguments=arguments)
        return self.scope.subqueries.setdefault(self.node, made)


def cast_for_equality(left: Expression, right: Expression) -> tuple[Expression, ...]:
    """Cast two values to the one type in which `=` would compare them."""
    return unify("=", call("=", left, right).arguments)[1]


def _just_rows(plan: Plan) -> Plan:
    """EXISTS asks only whether there is a row. Computing columns, sorting and grouping by keys cannot change that."""
    match plan:
        case logical.Project() | logical.Sort() | logical.Aggregate(keys=(_, *_)):
            return _just_rows(plan.child)
    return logical.Project(plan, ())
