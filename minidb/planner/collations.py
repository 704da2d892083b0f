"""Which collation an expression has, and what comparing under it takes (idea 2).

Operators and functions compare text as bytes. The planner wraps text in `collation_key` wherever its order
matters: in `<` and its like, in min and max, and in ORDER BY. For the C collation the key is the text, so the planner
checks once, for the whole statement, and leaves the stored bytes to be compared as they are.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from minidb.errors import Span, SqlError, SqlState
from minidb.expressions.calls import AggregateCall, Direction
from minidb.expressions.casts import to_text
from minidb.expressions.conditional import WithSubject
from minidb.expressions.nodes import Cast, Collate, Expression, FunctionCall
from minidb.expressions.registry import Function, find_overload
from minidb.planner import logical
from minidb.settings import Settings
from minidb.types.base import Category
from minidb.types.bytea import BYTEA
from minidb.types.collation import DEFAULT, Collation
from minidb.types.text import CHAR, TEXT


class Derived(NamedTuple):
    collation: Collation | None
    """None if two columns' collations conflict."""
    is_explicit: bool = False


def derive(expressions: Iterable[Expression]) -> Derived:
    """A COLLATE clause beats a column's collation, and that beats the default."""
    found = [_derive_one(item) for item in expressions if item.type.category is Category.STRING]
    if explicit := list(dict.fromkeys(item.collation for item in found if item.is_explicit and item.collation)):
        if len(explicit) > 1:
            message = f'collation mismatch between explicit collations "{explicit[0].name}" and "{explicit[1].name}"'
            raise SqlError(SqlState.COLLATION_MISMATCH, message)
        return Derived(explicit[0], is_explicit=True)
    implicit = {item.collation for item in found} - {DEFAULT} or {DEFAULT}
    return Derived(implicit.pop() if len(implicit) == 1 else None)


def _derive_one(expression: Expression) -> Derived:
    match expression:
        case Collate():
            return Derived(expression.collation, is_explicit=True)
        case logical.Variable():
            return Derived(expression.collation)
        case logical.Subquery():
            return _derive_one(expression.plan.outputs[-1])
        case WithSubject(arguments=(subject, body)):
            return _derive_one(logical.with_subject(body, subject))
        case AggregateCall():
            return derive(expression.inputs)
    return derive(expression.arguments)


def required_collation(expressions: Iterable[Expression]) -> Collation:
    if collation := derive(expressions).collation:
        return collation
    raise SqlError(
        SqlState.INDETERMINATE_COLLATION,
        "could not determine which collation to use for string comparison",
        hint="Use the COLLATE clause to set the collation explicitly.",
    )


def check_collation(column: logical.Variable, span: Span) -> None:
    """Rows can be sorted or merged only by a column that has a collation."""
    if column.collation is None:
        message = "collation mismatch between implicit collations"
        raise SqlError(SqlState.COLLATION_MISMATCH, message, span, hint="Choose one with a COLLATE clause.")


def comparable(texts: tuple[Expression, ...], settings: Settings) -> tuple[Expression, ...]:
    """Expressions whose plain order is the order that these have under their collation."""
    if texts[0].type.category is not Category.STRING:
        return texts
    collation = required_collation(texts)
    if collation.is_c and settings.enable_c_locale_shortcut:
        return texts
    return tuple(collation_key(text, collation) for text in texts)


def with_collation_keys(expression: Expression, settings: Settings) -> Expression:
    expression = expression.map_arguments(lambda argument: with_collation_keys(argument, settings))
    match expression:
        case FunctionCall(function=Function(name="<" | "<=" | ">" | ">=")):
            return evolve(expression, arguments=comparable(expression.arguments, settings))
        case AggregateCall(inputs=inputs, condition=condition):
            if expression.function.compares and (keys := comparable(inputs, settings)) is not inputs:
                inputs += keys
            order_by = [comparable((key,), settings)[0] for key in expression.order_by]
            return evolve(expression, arguments=(*inputs, *order_by, *filter(None, [condition])))
    return expression


def describe_order(orderings: Sequence[logical.Ordering], settings: Settings) -> tuple[str, ...]:
    """For EXPLAIN: the sort keys, and for text, which road its comparisons take."""
    keys = ", ".join(f"{key}{Direction(*direction)}" for key, *direction in orderings)
    texts = [item.expression for item in orderings if item.expression.type.category is Category.STRING]
    lines = [f"Sort Key: {keys}"]
    for collation in dict.fromkeys(required_collation([text]) for text in texts):
        road = f"a key is built for each value, {'no shortcut' if collation.is_c else f'ICU {collation.locale}'}"
        if collation.is_c and settings.enable_c_locale_shortcut:
            road = "shortcut, the stored bytes are compared"
        lines.append(f"Collation: {'C' if collation == DEFAULT else collation.name} ({road})")
    return tuple(lines)


def collation_key(text: Expression, collation: Collation) -> Expression:
    function = find_overload("collation_key", (TEXT,))
    assert isinstance(function, Function)
    if text.type.unmodified == CHAR:
        text = Cast(TEXT, to_text, explicit=False, arguments=(text,))
    return FunctionCall(BYTEA, function, collation, arguments=(text,))
