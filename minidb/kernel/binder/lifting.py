"""Lifting calls out of expressions.

`SELECT a, generate_series(1, b) + 1` cannot be evaluated a row for a row. The call moves into a plan node of its own,
and what is left of the expression reads that node's output. Aggregates and windows are lifted in the same way.
"""

from collections.abc import Iterable, Sequence

from attrs import evolve

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.nodes import Collate, Expression
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Definition, Plan, ProjectSet, Variable

LONGEST_LABEL = 500
"""A variable is named after its expression, and so after other variables. Uncut, names could double at each step."""


def define(expression: Expression, name: str | None = None) -> Definition:
    """A new variable for the value of `expression`."""
    name = name or str(expression)
    if len(name) > LONGEST_LABEL:
        name = name[:LONGEST_LABEL] + "..."
    return Definition(Variable(expression.type, name, derive([expression]).collation), expression)


def stand_in(definition: Definition) -> Expression:
    """The variable in place of its expression. A COLLATE clause in there must keep its force."""
    variable, expression = definition
    collation, is_explicit = derive([expression])
    if collation and is_explicit:
        return Collate(variable.type, collation, arguments=(variable,))
    return evolve(variable, span=expression.span)


def contains(expressions: Iterable[Expression], kind: type[Expression]) -> bool:
    return any(isinstance(node, kind) for expression in expressions for node in expression.walk())


def refuse(kind: type[Expression], expressions: Iterable[Expression], state: SqlState, message: str) -> None:
    for node in (node for expression in expressions for node in expression.walk() if isinstance(node, kind)):
        raise SqlError(state, message, node.span)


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
