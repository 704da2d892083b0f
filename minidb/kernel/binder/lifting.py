"""Lifting calls out of expressions and into plan nodes.

Most calls give one value for each row, so they can be evaluated where they stand. An aggregate such as `sum(x)` gives
one value for many rows, and a set-returning function such as `generate_series(1, n)` gives many values for one row.
Each of these needs an operator. The binder *lifts* the call out of its expression: it defines a new variable for the
call, adds a plan node that computes that variable, and puts the variable where the call was.

    sum(x) + 1        becomes        s + 1, over an Aggregate that defines s = sum(x)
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
