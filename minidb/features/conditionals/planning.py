"""What the planner and the row executor need to know about CASE and COALESCE."""

from itertools import takewhile
from typing import Any

from attrs import evolve

from minidb.features.conditionals.nodes import Case, Coalesce, Subject, WithSubject
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.rows.expressions import RowFunction, compile_all, compile_node
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner.collations import Derived, collation_of
from minidb.kernel.planner.rules import computed, fold, simplify
from minidb.kernel.types.batch import Row

# Constant folding


@simplify.register(Case)
@simplify.register(Coalesce)
def _simplify_choice(choice: Case | Coalesce, values: list[object], context: Context) -> Expression:
    """Drop the first branches if they are never taken. If the next one is always taken, only its result is left.

    So `CASE WHEN false THEN x ELSE y END` becomes `y`. A branch of a Case has two arguments, a test and a result.
    """
    if constant := computed(choice, context):
        return constant
    width, never_taken = (2, (False, None)) if isinstance(choice, Case) else (1, (None,))
    tests = choice.arguments[:-1:width]
    if dropped := list(takewhile(lambda test: isinstance(test, Constant) and test.value in never_taken, tests)):
        choice = evolve(choice, arguments=choice.arguments[width * len(dropped) :])
    first_branch = choice.arguments[:width]
    is_taken = len(choice.arguments) == 1 or isinstance(first_branch[0], Constant)
    return first_branch[-1] if is_taken and first_branch[-1].type == choice.type else choice


@simplify.register
def _simplify_with_subject(node: WithSubject, values: list[object], context: Context) -> Expression:
    """Either the subject is a constant, as in `CASE 1 WHEN ...`, or else the body is."""
    subject, body = node.arguments
    return fold(_with_subject(body, subject), context) if isinstance(subject, Constant) else body


def _with_subject(body: Expression, subject: Expression) -> Expression:
    """Return the body of a WithSubject, with the subject written out wherever it is used."""
    match body:
        case Subject():
            return subject
        case WithSubject(arguments=(value, inner)):  # `inner` has a subject of its own
            return evolve(body, arguments=(_with_subject(value, subject), inner))
    return body.map_arguments(lambda argument: _with_subject(argument, subject))


# Collations


@collation_of.register
def _collation_of_subject(node: Subject) -> Derived:
    return Derived(node.collation)


@collation_of.register
def _collation_of_body(node: WithSubject) -> Derived:
    return collation_of(node.arguments[1])


# The row executor


@compile_node.register
def _case(node: Case) -> RowFunction:
    *parts, otherwise = compile_all(node.arguments)
    branches = list(zip(parts[0::2], parts[1::2], strict=True))

    def case(row: Row, context: Any) -> Any:
        for condition, result in branches:
            if condition(row, context):
                return result(row, context)
        return otherwise(row, context)

    return case


@compile_node.register
def _coalesce(node: Coalesce) -> RowFunction:
    arguments = compile_all(node.arguments)

    def coalesce(row: Row, context: Any) -> Any:
        for argument in arguments:
            value = argument(row, context)
            if value is not None:
                return value
        return None

    return coalesce
