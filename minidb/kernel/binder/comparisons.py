"""Comparing rows and lists, by spelling them out as comparisons of single values."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from attrs import evolve

from minidb.kernel.binder.coercion import coerce, known, unify
from minidb.kernel.binder.overloads import call
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.conditional import SHORT_LIST, InConstants, Subject, WithSubject
from minidb.kernel.expressions.nodes import Collate, Constant, Expression
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import all_of, any_of, equated, is_volatile
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation

Row = Sequence[Expression]
"""A single value counts as a row of one."""


def compare(operator: str, left: Row, right: Row) -> Expression:
    """Rows are ordered as words are: `(a, b) < (x, y)` is `a < x OR (a = x AND b < y)`."""
    *earlier, last = pairs = paired(left, right)
    if not earlier:
        return call(operator, *last)
    match operator:
        case "=":
            return all_of([call("=", *pair) for pair in pairs])
        case "<>":
            return any_of([call("<>", *pair) for pair in pairs])
        case "<" | "<=" | ">" | ">=":
            test = call(operator, *last)
            for pair in reversed(earlier):
                test = any_of([call(operator[0], *pair), all_of([call("=", *pair), test])])
            return test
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
    """Several constants of one type make one search. The other items are a chain of ORs."""
    if len(operand) != 1:
        return any_of([compare("=", operand, item) for item in items])

    def one_by_one(subject: Expression, rest: Sequence[Row]) -> list[Expression]:
        return [compare("=", [subject], item) for item in rest]

    marked = [value for item in items for value in item if isinstance(value, Collate) and _is_constant(value.arguments)]
    if marked:  # on one constant, COLLATE goes for them all
        items = [[_collated(item[0], marked[0].collation)] if _is_constant(item) else item for item in items]
    constants = [item[0] for item in items if _is_constant(item)]
    if not (search := _search(operand[0], constants)):
        return once(operand[0], lambda subject: any_of(one_by_one(subject, items)))
    if not (others := [item for item in items if not _is_constant(item)]):
        return search

    def searched_first(subject: Expression) -> Expression:
        found = evolve(search, arguments=(coerce(subject, search.arguments[0].type),))
        return any_of([found, *one_by_one(subject, others)])

    return once(operand[0], searched_first)


def with_searches(alternatives: Sequence[Expression]) -> Iterator[Expression]:
    """A long run of `x = 1 OR x = 2 OR ...` becomes one search, as if it had been written with IN."""

    def subject(test: Expression) -> Expression | None:
        sides = equated(test)
        return sides[0] if sides and isinstance(sides[1], Constant) else None

    for value, run in groupby(alternatives, subject):
        tests = list(run)
        search = value and len(tests) > SHORT_LIST and _search(value, [test.arguments[1] for test in tests])
        yield from [search] if search else tests


def _collated(constant: Expression, collation: Collation) -> Expression:
    text = known(constant)
    return Collate(text.type, collation, arguments=(text,))


def _is_constant(item: Row) -> bool:
    return len(item) == 1 and isinstance(item[0], Constant)


def _search(value: Expression, items: Sequence[Expression]) -> InConstants | None:
    with suppress(SqlError):
        if len(items) > 1:
            _, (searched, *unified) = unify("IN", [value, *items])
            if len(constants := [item for item in unified if isinstance(item, Constant)]) == len(items):
                return InConstants(BOOLEAN, tuple(constants), arguments=(searched,))
    return None


def once(value: Expression, use: Callable[[Expression], Expression]) -> Expression:
    """`use(value)`, evaluating `value` just once however often it is used."""
    if not value.arguments and not is_volatile(value):
        return use(value)
    collation, is_explicit = derive([value])
    subject = Subject(value.type, collation)
    body = use(Collate(value.type, collation, arguments=(subject,)) if collation and is_explicit else subject)
    return WithSubject(body.type, arguments=(value, body))
