"""Comparing rows and lists, by spelling them out as comparisons of single values."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from minidb.errors import SqlError, SqlState, unsupported
from minidb.expressions.conditional import InConstants, Subject, WithSubject
from minidb.expressions.nodes import Constant, Expression
from minidb.planner.binder.coercion import unify
from minidb.planner.binder.overloads import call
from minidb.planner.conditions import all_of, any_of, is_volatile
from minidb.types.boolean import BOOLEAN

Row = Sequence[Expression]
"""A single value counts as a row of one."""


def compare(operator: str, left: Row, right: Row) -> Expression:
    """Rows are ordered as words are: `(a, b) < (x, y)` is `a < x OR (a = x AND b < y)`."""
    first, *rest = pairs = paired(left, right)
    if not rest:
        return call(operator, *first)
    match operator:
        case "=":
            return all_of([call("=", *pair) for pair in pairs])
        case "<>":
            return any_of([call("<>", *pair) for pair in pairs])
        case "<" | "<=" | ">" | ">=":
            return any_of(
                [call(operator[0], *first), all_of([call("=", *first), compare(operator, left[1:], right[1:])])]
            )
    raise unsupported(f"the operator {operator} between rows")


def paired(left: Row, right: Row) -> list[tuple[Expression, Expression]]:
    if len(left) != len(right):
        raise SqlError(SqlState.SYNTAX_ERROR, "unequal number of entries in row expressions")
    if not left:
        raise unsupported("comparing rows of zero length")
    return list(zip(left, right, strict=True))


def alike(left: Expression, right: Expression) -> tuple[Expression, ...]:
    """The two in the one type in which `=` would compare them."""
    return unify("=", call("=", left, right).arguments)[1]


def is_distinct(left: Row, right: Row) -> Expression:
    return any_of([call("{} IS DISTINCT FROM {}", *alike(*pair)) for pair in paired(left, right)])


def between(operand: Row, low: Row, high: Row, symmetric: bool) -> Expression:
    ranges = [(low, high), (high, low)] if symmetric else [(low, high)]
    return any_of([all_of([compare(">=", operand, start), compare("<=", operand, end)]) for start, end in ranges])


def in_list(operand: Row, items: Sequence[Row]) -> Expression:
    """Several constants of one type make one search. Anything else is a chain of ORs."""
    if len(operand) != 1:
        return any_of([compare("=", operand, item) for item in items])
    if len(items) > 1 and all(len(item) == 1 and isinstance(item[0], Constant) for item in items):
        with suppress(SqlError):
            _, (searched, *unified) = unify("IN", [*operand, *(item[0] for item in items)])
            if len(constants := [item for item in unified if isinstance(item, Constant)]) == len(items):
                return InConstants(BOOLEAN, tuple(constants), arguments=(searched,))
    return once(operand[0], lambda subject: any_of([compare("=", [subject], item) for item in items]))


def once(value: Expression, use: Callable[[Expression], Expression]) -> Expression:
    """`use(value)`, evaluating `value` just once however often it is used."""
    if not value.arguments and not is_volatile(value):
        return use(value)
    body = use(Subject(value.type))
    return WithSubject(body.type, arguments=(value, body))
