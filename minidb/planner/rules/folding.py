"""Constant folding: compute `60 * 60` once, now, and not for every batch."""

from contextlib import suppress

from attrs import evolve

from minidb.errors import SqlError
from minidb.executor.operator import Context
from minidb.executor.values import single_value
from minidb.expressions.conditional import Case, Coalesce, InConstants, Logical
from minidb.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.expressions.registry import Volatility
from minidb.planner.logical import Plan


def fold_constants(plan: Plan, context: Context) -> Plan:
    def fold(expression: Expression) -> Expression:
        if not expression.arguments:
            return expression
        expression = expression.map_arguments(fold)
        values = [argument.value for argument in expression.arguments if isinstance(argument, Constant)]
        if len(values) == len(expression.arguments) and _is_pure(expression):
            with suppress(SqlError):  # 1 / 0 is an error only if a row gets that far
                return Constant(expression.type, single_value(expression, context))
        match expression:
            case FunctionCall() if expression.function.strict and any(value is None for value in values):
                return Constant(expression.type, None)
            case Logical() if expression.is_or in values:
                return Constant(expression.type, expression.is_or)
            case Logical() if values:
                neutral = Constant(expression.type, not expression.is_or)
                rest = tuple(argument for argument in expression.arguments if argument != neutral)
                return rest[0] if len(rest) == 1 else evolve(expression, arguments=rest)
        return expression

    return plan.map_children(lambda child: fold_constants(child, context)).map_expressions(fold)


def _is_pure(expression: Expression) -> bool:
    is_plain = isinstance(expression, FunctionCall | Cast | Logical | Case | Coalesce | InConstants)
    return is_plain and expression.volatility is Volatility.IMMUTABLE
