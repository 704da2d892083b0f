"""Lifting calls out of expressions and into plan nodes. This is how GROUP BY and its aggregates are bound.

Most calls give one value for each row, so they can be evaluated where they stand. An aggregate such as `sum(b)` gives
one value for many rows, so it needs an operator. The binder *lifts* the call out of its expression: it defines a new
variable for the call, adds a plan node that computes that variable, and puts the variable where the call was.

After grouping, a row stands for a whole group. It has the group's keys and its aggregates, and no other column. So the
keys are replaced by variables too:

    SELECT a + 1, sum(b) * 2 FROM t GROUP BY a        Project    k + 1, s * 2
                                                      Aggregate  keys k = a; calls s = sum(b)
                                                      Scan t

A column that is still there afterwards is neither a key nor inside an aggregate, and that is an error.

A set-returning function such as `generate_series(1, n)` gives many values for one row, and is lifted in the same way.
"""

from collections.abc import Hashable, Iterable, Sequence

from attrs import evolve

from minidb.kernel.binder.coercion import coerce
from minidb.kernel.binder.scope import Scope
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Collate, Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Aggregate, Definition, Plan, ProjectSet, Variable
from minidb.kernel.types.text import TEXT

LONGEST_LABEL = 500
"""A variable is named after its expression, which has the names of other variables. So names could grow very long."""


def lift_aggregates(
    plan: Plan, group_keys: Sequence[Expression], expressions: Sequence[Expression], scope: Scope
) -> tuple[Plan, list[Expression]]:
    """Put an Aggregate on `plan`, and rewrite `expressions` to read its outputs."""
    keys = {key: define(key) for key in group_keys}
    calls: dict[Hashable, Definition] = {}
    determined = determined_columns(group_keys, scope)

    def rewrite(expression: Expression) -> Expression:
        if expression in determined and not expression.type.is_comparable:  # json has no `=`, so group by its text
            text = coerce(expression, TEXT)
            return coerce(stand_in(keys.setdefault(text, define(text))), expression.type)
        if expression in keys or expression in determined:
            return stand_in(keys.setdefault(expression, define(expression)))
        if isinstance(expression, AggregateCall):
            return stand_in(calls.setdefault(call_key(expression), define(expression)))
        if isinstance(expression, Variable) and expression in scope.variables:
            raise ungrouped_column(expression)
        return expression.map_arguments(rewrite)

    rewritten = [rewrite(expression) for expression in expressions]
    return Aggregate(plan, tuple(keys.values()), tuple(calls.values())), rewritten


def call_key(call: Expression) -> Hashable:
    """Equal calls are computed once. Volatile ones, such as `sum(random())`, are computed once for each place."""
    return call, call.span if call.volatility >= Volatility.VOLATILE else None


def determined_columns(group_keys: Sequence[Expression], scope: Scope) -> set[Variable]:
    """The columns of each table whose primary key is among the keys.

    These are *functionally dependent* on the keys: each has only one value in a group, so a query may read it.
    """
    keyed = [source for source in scope.sources if source.primary_key and set(source.primary_key) <= set(group_keys)]
    return {column.variable for source in keyed for column in source.columns}


def ungrouped_column(column: Expression) -> SqlError:
    message = f'column "{column}" must appear in the GROUP BY clause or be used in an aggregate function'
    return SqlError(SqlState.GROUPING_ERROR, message, column.span)


def lift_sets(plan: Plan, expressions: Sequence[Expression]) -> tuple[Plan, list[Expression]]:
    """Put a ProjectSet on `plan` for each depth at which set-returning calls are nested, innermost first."""
    calls: dict[Expression, Definition] = {}

    def rewrite(expression: Expression) -> Expression:
        if isinstance(expression, TableCall) and not contains(expression.arguments, TableCall):
            return calls.setdefault(expression, define(expression)).variable
        return expression.map_arguments(rewrite)

    if not contains(expressions, TableCall):
        return plan, list(expressions)
    rewritten = [rewrite(expression) for expression in expressions]
    return lift_sets(ProjectSet(plan, tuple(calls.values())), rewritten)


def define(expression: Expression, name: str | None = None) -> Definition:
    """Make a new variable for the value of `expression`. Only EXPLAIN uses its name."""
    name = name or str(expression)
    if len(name) > LONGEST_LABEL:
        name = name[:LONGEST_LABEL] + "..."
    return Definition(Variable(expression.type, name, derive([expression]).collation, origin=expression), expression)


def stand_in(definition: Definition) -> Expression:
    """Return the variable, for use in place of its expression. An explicit COLLATE in the expression stays explicit."""
    variable, expression = definition
    collation, is_explicit = derive([expression])
    if collation and is_explicit:
        return Collate(variable.type, collation, arguments=(variable,))
    return evolve(variable, span=expression.span)


def contains(expressions: Iterable[Expression], kind: type[Expression]) -> bool:
    return any(isinstance(node, kind) for expression in expressions for node in expression.walk())


def refuse(kind: type[Expression], expressions: Iterable[Expression], state: SqlState, message: str) -> None:
    """Raise an error at the first node of the given kind, if there is one."""
    for expression in expressions:
        for node in expression.walk():
            if isinstance(node, kind):
                raise SqlError(state, message, node.span)
