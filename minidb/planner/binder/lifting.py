"""Lifting aggregates and set-returning calls out of expressions.

`SELECT a, sum(b) + 1` cannot be evaluated row by row. The sum moves into a plan node of its own, and what is left
of the expression reads that node's output.
"""

from collections.abc import Sequence

from attrs import evolve

from minidb.errors import SqlError, SqlState
from minidb.expressions.calls import AggregateCall, TableCall
from minidb.expressions.nodes import Collate, Expression
from minidb.planner.collations import derive
from minidb.planner.logical import Aggregate, Definition, Plan, ProjectSet, Variable


def define(expression: Expression, name: str | None = None) -> Definition:
    """A new variable for the value of `expression`."""
    return Definition(Variable(expression.type, name or str(expression), derive([expression]).collation), expression)


def contains(expressions: Sequence[Expression], kind: type[Expression]) -> bool:
    return any(isinstance(node, kind) for expression in expressions for node in expression.walk())


def lift_aggregates(
    plan: Plan, keys: Sequence[Expression], expressions: Sequence[Expression]
) -> tuple[Plan, list[Expression]]:
    """Group `plan` by `keys`, and rewrite `expressions` to read the groups."""
    key_columns = {key: define(key) for key in keys}
    calls: dict[Expression, Definition] = {}

    def rewrite(expression: Expression) -> Expression:
        if expression in key_columns:
            return _stand_in(key_columns[expression])
        match expression:
            case AggregateCall():
                return _stand_in(calls.setdefault(expression, define(expression)))
            case Variable():
                problem = "must appear in the GROUP BY clause or be used in an aggregate function"
                raise SqlError(SqlState.GROUPING_ERROR, f'column "{expression}" {problem}', expression.span)
        return expression.map_arguments(rewrite)

    rewritten = [rewrite(expression) for expression in expressions]
    return Aggregate(plan, tuple(key_columns.values()), tuple(calls.values())), rewritten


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


def _stand_in(definition: Definition) -> Expression:
    """The variable in place of its expression. A COLLATE clause in there must keep its force."""
    variable, expression = definition
    collation, is_explicit = derive([expression])
    if collation and is_explicit:
        return Collate(variable.type, collation, arguments=(variable,))
    return evolve(variable, span=expression.span)
