"""Which collation an expression has, and what comparing under it takes (idea 2).

Operators and functions compare text as bytes. The rule here wraps text in `collation_key` wherever its order
matters: in `<` and its like, in min and max, and in ORDER BY. For the C collation the key is the text, so the rule
checks once, for the whole statement, and leaves the stored bytes to be compared as they are.
"""

from collections.abc import Iterable
from typing import NamedTuple

from attrs import evolve

from minidb.errors import SqlError, SqlState
from minidb.expressions.calls import AggregateCall
from minidb.expressions.casts import to_text
from minidb.expressions.context import Context
from minidb.expressions.nodes import Cast, Collate, Expression, FunctionCall
from minidb.expressions.registry import Function, find_overload
from minidb.planner import logical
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
    return derive(expression.arguments)


def required_collation(expressions: Iterable[Expression]) -> Collation:
    if collation := derive(expressions).collation:
        return collation
    raise SqlError(
        SqlState.INDETERMINATE_COLLATION,
        "could not determine which collation to use for string comparison",
        hint="Use the COLLATE clause to set the collation explicitly.",
    )


def add_collation_keys(plan: logical.Plan, context: Context) -> logical.Plan:
    def comparable(texts: tuple[Expression, ...]) -> tuple[Expression, ...]:
        if texts[0].type.category is not Category.STRING:
            return texts
        collation = required_collation(texts)
        if collation.is_c and context.settings.enable_c_locale_shortcut:
            return texts
        return tuple(_key(text, collation) for text in texts)

    def rewrite(expression: Expression) -> Expression:
        expression = expression.map_arguments(rewrite)
        match expression:
            case FunctionCall(function=Function(name="<" | "<=" | ">" | ">=")):
                return evolve(expression, arguments=comparable(expression.arguments))
            case AggregateCall(arguments=(value, *condition)) if expression.function.compares:
                (key,) = comparable((value,))
                return expression if key is value else evolve(expression, arguments=(value, key, *condition))
        return expression

    plan = plan.map_children(lambda child: add_collation_keys(child, context)).map_expressions(rewrite)
    if isinstance(plan, logical.Sort):
        return plan.map_expressions(lambda key: comparable((key,))[0])
    return plan


def describe_key(key: Expression) -> tuple[str, str | None]:
    """For EXPLAIN: a sort key as the user wrote it, and for text, which road its comparisons take."""
    if isinstance(key, FunctionCall) and key.function.name == "collation_key":
        source = "no shortcut" if key.collation.is_c else f"ICU {key.collation.locale}"
        return str(key.arguments[0]), f"{_name(key.collation)} (a key is built for each value, {source})"
    if key.type.category is Category.STRING:
        return str(key), f"{_name(required_collation([key]))} (shortcut, the stored bytes are compared)"
    return str(key), None


def _name(collation: Collation) -> str:
    return "C" if collation == DEFAULT else collation.name


def _key(text: Expression, collation: Collation) -> Expression:
    function = find_overload("collation_key", (TEXT,))
    assert isinstance(function, Function)
    if text.type.unmodified == CHAR:
        text = Cast(TEXT, to_text, explicit=False, arguments=(text,))
    return FunctionCall(BYTEA, function, collation, arguments=(text,))
