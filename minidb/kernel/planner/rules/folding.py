"""Constant folding: compute `60 * 60` once, while planning, and not again for every row.

The rule works from the leaves of an expression up. If all the arguments of a call are constants, it runs the call and
puts the result in its place. Sometimes one constant is enough, and the other arguments then never run:

    x + NULL                         NULL
    x > 1 OR true                    true
    CASE WHEN false THEN x ELSE y    y
"""

from contextlib import suppress
from sys import getsizeof

from attrs import evolve

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.conditional import Case, Coalesce, InConstants, Logical, WithSubject
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.memory_tracker import STEP_BYTES
from minidb.kernel.planner.collations import Collator, derive
from minidb.kernel.planner.logical import Plan, with_subject


def fold_constants(plan: Plan, context: Context) -> Plan:
    plan = plan.map_children(lambda child: fold_constants(child, context))
    return plan.map_expressions(lambda expression: fold(expression, context))


def fold(expression: Expression, context: Context) -> Expression:
    if not expression.arguments:
        return expression
    expression = expression.map_arguments(lambda argument: fold(argument, context))
    match expression:
        case WithSubject(arguments=(Constant() as subject, body)):  # as in CASE 1 WHEN ...
            return fold(with_subject(body, subject), context)
        case _ if _is_computable(expression):
            with suppress(SqlError):  # 1 / 0 is an error only if a row gets that far, so it stays in the plan
                value = single_value(Collator.of(context).apply(expression), context)
                if getsizeof(value) < STEP_BYTES:  # a huge value is not kept in a plan
                    return Constant(expression.type, value)

    # The part that would be dropped may be the one that gives the whole expression its collation.
    simpler = _simplified(expression)
    return simpler if simpler is expression or derive([simpler]) == derive([expression]) else expression


def _is_computable(expression: Expression) -> bool:
    """Whether the expression is sure to have the same value for every row, in every run of the plan."""
    return (
        all(isinstance(argument, Constant) for argument in expression.arguments)
        and isinstance(expression, FunctionCall | Cast | Logical | Case | Coalesce | InConstants)
        and expression.volatility is Volatility.IMMUTABLE
    )


def _simplified(expression: Expression) -> Expression:
    """Simplify an expression of which only some arguments are constants."""
    values = [argument.value for argument in expression.arguments if isinstance(argument, Constant)]
    match expression:
        case FunctionCall() if expression.function.strict and any(value is None for value in values):
            return Constant(expression.type, None)
        case WithSubject(arguments=(_, Constant() as result)):
            return result
        case Logical() if expression.is_or in values:  # x OR true, x AND false
            return Constant(expression.type, expression.is_or)
        case Logical() if values:  # x OR false, x AND true
            neutral = Constant(expression.type, not expression.is_or)
            rest = tuple(argument for argument in expression.arguments if argument != neutral)
            return rest[0] if len(rest) == 1 else evolve(expression, arguments=rest)
        case Case() | Coalesce():
            return _simplified_choice(expression)
    return expression


def _simplified_choice(choice: Case | Coalesce) -> Expression:
    """Drop the first branches if they are never taken. If the next one is always taken, only its result is left.

    The arguments of a Case are a test and a result for each branch, and then the result for ELSE.
    """
    arguments, start = choice.arguments, 0
    width, never_taken = (2, (False, None)) if isinstance(choice, Case) else (1, (None,))
    while (
        start + width < len(arguments) and isinstance(test := arguments[start], Constant) and test.value in never_taken
    ):
        start += width
    if start:
        choice = evolve(choice, arguments=arguments[start:])

    match choice:
        case Case(arguments=(Constant(), result, *_) | (result,)):
            return result if result.type == choice.type else choice
        case Coalesce(arguments=(Constant() as result, *_) | (result,)):
            return result if result.type == choice.type else choice
    return choice
