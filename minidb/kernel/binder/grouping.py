"""Binding GROUP BY, and the aggregates that go with it.

After grouping, a row stands for a whole group. It has the group's keys and its aggregates, and no other column. So
every expression that comes later is rewritten to read only those:

    SELECT a + 1, sum(b) * 2 FROM t GROUP BY a        Project    k + 1, s * 2
                                                      Aggregate  keys k = a; calls s = sum(b)
                                                      Scan t

A column that is still there after the rewriting is neither a key nor inside an aggregate, and that is an error.
"""

from collections.abc import Sequence

from minidb.kernel.binder.lifting import define, stand_in
from minidb.kernel.binder.scope import Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Definition, Plan, Variable


def lift_aggregates(
    plan: Plan, group_keys: Sequence[Expression], expressions: Sequence[Expression], scope: Scope
) -> tuple[Plan, list[Expression]]:
    """Put an Aggregate on `plan`, and rewrite `expressions` to read its outputs."""
    keys = {key: define(key) for key in group_keys}
    calls: dict[Expression, Definition] = {}
    determined = determined_columns(group_keys, scope)

    def rewrite(expression: Expression) -> Expression:
        if expression in keys or expression in determined:
            return stand_in(keys.setdefault(expression, define(expression)))
        if isinstance(expression, AggregateCall):
            return stand_in(calls.setdefault(expression, define(expression)))
        if isinstance(expression, Variable) and expression in scope.variables:
            raise ungrouped_column(expression)
        return expression.map_arguments(rewrite)

    rewritten = [rewrite(expression) for expression in expressions]
    return logical.Aggregate(plan, tuple(keys.values()), tuple(calls.values())), rewritten


def determined_columns(group_keys: Sequence[Expression], scope: Scope) -> set[Variable]:
    """The columns of each table whose primary key is among the keys.

    These are *functionally dependent* on the keys: each has only one value in a group, so a query may read it.
    """
    keyed = [source for source in scope.sources if source.primary_key and set(source.primary_key) <= set(group_keys)]
    return {column.variable for source in keyed for column in source.columns}


def ungrouped_column(column: Expression) -> SqlError:
    message = f'column "{column}" must appear in the GROUP BY clause or be used in an aggregate function'
    return SqlError(SqlState.GROUPING_ERROR, message, column.span)
