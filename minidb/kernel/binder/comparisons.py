"""Comparing one value with several others, as `x IN (1, 2, y)` and `CASE x WHEN 1 ... WHEN 2 ...` do.

Such a form means a chain of comparisons, `x = 1 OR x = 2 OR x = y`. The binder improves on the chain in two ways. It
computes `x` only once, which matters if `x` is `random()`. And it puts the constants into one `InConstants` node, which
searches them, so that a list of thousands does not cost thousands of comparisons for each row.
"""

from collections.abc import Callable, Sequence

from attrs import evolve

from minidb.kernel.binder.coercion import call, coerce, unify, unknown_as_text
from minidb.kernel.errors import SqlError
from minidb.kernel.expressions.conditional import InConstants, Subject, WithSubject
from minidb.kernel.expressions.nodes import Collate, Constant, Expression
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import any_of, is_volatile
from minidb.kernel.types.boolean import BOOLEAN


def evaluate_once(value: Expression, use: Callable[[Expression], Expression]) -> Expression:
    """Return `use(value)`, in a form that computes `value` only once however often it is mentioned."""
    if not value.arguments and not is_volatile(value):
        return use(value)
    collation, is_explicit = derive([value])
    subject: Expression = Subject(value.type, collation)
    if collation and is_explicit:
        subject = Collate(value.type, collation, arguments=(subject,))
    body = use(subject)
    return WithSubject(body.type, arguments=(value, body))


def cast_for_equality(left: Expression, right: Expression) -> tuple[Expression, ...]:
    """Cast two values to the one type in which `=` would compare them."""
    return unify("=", call("=", left, right).arguments)[1]


def in_list(value: Expression, items: Sequence[Expression]) -> Expression:
    items = _sharing_collation(items)
    search = search_among(value, [item for item in items if isinstance(item, Constant)])
    others = [item for item in items if not (search and isinstance(item, Constant))]
    if search and not others:
        return search

    def chain(subject: Expression) -> Expression:
        tests = [call("=", subject, item) for item in others]
        if search:
            tests.insert(0, evolve(search, arguments=(coerce(subject, search.arguments[0].type),)))
        return any_of(tests)

    return evaluate_once(value, chain)


def search_among(value: Expression, items: Sequence[Expression]) -> InConstants | None:
    """Return a search for `value`, if the items are several constants that can all be given its type."""
    if len(items) < 2:
        return None
    try:
        _, (searched, *unified) = unify("IN", [value, *items])
    except SqlError:  # each comparison may still find an operator of its own
        return None
    constants = tuple(item for item in unified if isinstance(item, Constant))
    return InConstants(BOOLEAN, constants, arguments=(searched,)) if len(constants) == len(items) else None


def _sharing_collation(items: Sequence[Expression]) -> Sequence[Expression]:
    """In `x IN ('a' COLLATE c, 'b')`, the COLLATE applies to all the constants, as it does in PostgreSQL."""
    for marked in items:
        if isinstance(marked, Collate) and isinstance(marked.arguments[0], Constant):
            return [_collated(item, marked) if isinstance(item, Constant) else item for item in items]
    return items


def _collated(constant: Expression, model: Collate) -> Expression:
    text = unknown_as_text(constant)
    return Collate(text.type, model.collation, arguments=(text,))
