"""Rewrite rules. Each takes a logical plan and gives one with the same result; `RULES` is the order they run in."""

from collections.abc import Callable
from contextlib import suppress

from minidb.errors import SqlError
from minidb.executor.operator import Context
from minidb.executor.values import single_value
from minidb.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.expressions.registry import Volatility
from minidb.planner.collations import add_collation_keys
from minidb.planner.logical import Plan


def fold_constants(plan: Plan, context: Context) -> Plan:
    """Compute `60 * 60` once, now, and not for every batch."""

    def fold(expression: Expression) -> Expression:
        expression = expression.map_arguments(fold)
        is_pure = isinstance(expression, Cast) or (
            isinstance(expression, FunctionCall) and expression.function.volatility is Volatility.IMMUTABLE
        )
        if is_pure and all(isinstance(argument, Constant) for argument in expression.arguments):
            with suppress(SqlError):  # 1 / 0 is an error only if a row gets that far
                return Constant(expression.type, single_value(expression, context))
        return expression

    return plan.map_children(lambda child: fold_constants(child, context)).map_expressions(fold)


RULES: list[Callable[[Plan, Context], Plan]] = [
    fold_constants,
    add_collation_keys,
]


def rewrite(plan: Plan, context: Context) -> Plan:
    for rule in RULES:
        plan = rule(plan, context)
    return plan
