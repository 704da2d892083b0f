"""Constant folding: compute `60 * 60` once, now, and not for every batch.

One constant may also settle an expression whose other parts are not constant, which then never run: `x + NULL`.
"""

from contextlib import suppress
from sys import getsizeof

from attrs import evolve

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.values import single_value
from minidb.kernel.expressions.conditional import Case, Coalesce, InConstants, Logical, WithSubject
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.guard import STEP_BYTES
from minidb.kernel.planner.collations import Collator, derive
from minidb.kernel.planner.logical import Plan, with_subject


def fold_constants(plan: Plan, context: Context) -> Plan:
    collator = Collator.of(context)

    def fold(expression: Expression) -> Expression:
        if not expression.arguments:
            return expression
        expression = expression.map_arguments(fold)
        match expression:
            case WithSubject(arguments=(Constant() as subject, body)):
                return fold(with_subject(body, subject))
            case _ if _is_computable(expression):
                with suppress(SqlError):  # 1 / 0 is an error only if a row gets that far
                    value = single_value(collator.apply(expression), context)
                    if getsizeof(value) < STEP_BYTES:  # a plan stays small
                        return Constant(expression.type, value)
        simpler = _simplified(expression)
        return simpler if simpler is expression or derive([simpler]) == derive([expression]) else expression

    return plan.map_children(lambda child: fold_constants(child, context)).map_expressions(fold)


def _is_computable(expression: Expression) -> bool:
    return (
        all(isinstance(argument, Constant) for argument in expression.arguments)
        and isinstance(expression, FunctionCall | Cast | Logical | Case | Coalesce | InConstants)
        and expression.volatility is Volatility.IMMUTABLE
    )


def _simplified(expression: Expression) -> Expression:
    values = [argument.value for argument in expression.arguments if isinstance(argument, Constant)]
    match expression:
        case FunctionCall() if expression.function.strict and any(value is None for value in values):
            return Constant(expression.type, None)
        case WithSubject(arguments=(_, Constant() as result)):
            return result
        case Logical() if expression.is_or in values:
            return Constant(expression.type, expression.is_or)
        case Logical() if values:
            neutral = Constant(expression.type, not expression.is_or)
            rest = tuple(argument for argument in expression.arguments if argument != neutral)
            return rest[0] if len(rest) == 1 else evolve(expression, arguments=rest)
        case Case(arguments=(Constant(value=True), result, *_)) | Coalesce(arguments=(result,)):
            return result if result.type == expression.type else expression
        case Case(arguments=(Constant(), _, *_)) | Coalesce(arguments=(Constant(value=None), *_)):
            return _simplified(evolve(expression, arguments=_still_possible(expression)))
        case Case(arguments=(result,)) | Coalesce(arguments=(Constant() as result, *_)):
            return result if result.type == expression.type else expression
    return expression


def _still_possible(choice: Case | Coalesce) -> tuple[Expression, ...]:
    """The arguments from the first branch that may be taken."""
    arguments, start = choice.arguments, 0
    width, refusals = (2, (False, None)) if isinstance(choice, Case) else (1, (None,))
    while start + width < len(arguments) and isinstance(test := arguments[start], Constant) and test.value in refusals:
        start += width
    return arguments[start:]
