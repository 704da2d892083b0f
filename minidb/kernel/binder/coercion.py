"""Making an expression have the type that its place calls for, by PostgreSQL's rules."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from itertools import groupby
from sys import getsizeof

from minidb.features.dates.dates import DATE
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.parsing import NeedsClockError
from minidb.features.dates.timestamps import TIMESTAMP, TIMESTAMPTZ
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.binder.parameters import Placeholder
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.casts import find_cast
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import ANY, Coercion, Function, find_overload
from minidb.kernel.guard import STEP_BYTES
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT, UNKNOWN

PREFERRED = (BOOLEAN, DOUBLE, TEXT, TIMESTAMPTZ, INTERVAL)
"""In each category, the type that wins when the rules leave a choice."""
_INTEGERS = {SMALLINT, INTEGER, BIGINT}
_FAMILIES = (_INTEGERS, {REAL, DOUBLE}, {DATE, TIMESTAMP, TIMESTAMPTZ})


class Watched(str):
    """A quoted literal that notes each type that it is read as."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.types: set[SqlType] = set()

    def read_as(self, target: SqlType) -> str:
        self.types.add(target)
        return self.original


def same_family(one: SqlType, other: SqlType) -> bool:
    """Whether PostgreSQL compares the two as they are, with a cast on neither side."""
    return any({one.unmodified, other.unmodified} <= family for family in _FAMILIES)


def can_coerce(source: SqlType, target: SqlType, coercion: Coercion = Coercion.IMPLICIT) -> bool:
    if source == UNKNOWN or target == ANY:
        return True
    route = find_cast(source, target)
    return route is not None and route.coercion <= coercion


def coerce(expression: Expression, target: SqlType, explicit: bool = False) -> Expression:
    """Cast to `target`. Whether this place allows that is the caller's question."""
    if expression.type == UNKNOWN and target != ANY:
        expression = _give_type(expression, TEXT if target.is_reference else target.unmodified)
    if target in (ANY, expression.type) or (target == expression.type.unmodified and not explicit):
        return expression
    if isinstance(expression, Constant) and target in (BIGINT, NUMERIC) and expression.type == INTEGER:
        number = expression.value  # the cast below would make a column of each item of a long list
        return Constant(target, number if number is None or target == BIGINT else Decimal(number), span=expression.span)
    route = find_cast(expression.type, target)
    if route is None:
        raise SqlError(SqlState.CANNOT_COERCE, f"cannot cast type {expression.type.name} to {target.name}")
    if isinstance(expression, Placeholder) and {expression.type, target} <= _INTEGERS:
        return expression.read_as(target)
    if target.is_reference:
        function = find_overload(target.short_name, (expression.type.unmodified,))
        assert isinstance(function, Function)
        return FunctionCall(target, function, arguments=(expression,))
    cast = Cast(target, route.convert, explicit, arguments=(expression,))
    if isinstance(expression, Constant) and not cast.reads_clock:
        with suppress(SqlError):  # it is an error only if a row gets that far
            if getsizeof(value := cast.apply(expression.column).to_list()[0]) < STEP_BYTES:  # a plan stays small
                return Constant(target, value, span=expression.span)
    return cast


def _give_type(expression: Expression, target: SqlType) -> Expression:
    if isinstance(expression, Placeholder):
        return expression.read_as(target)
    assert isinstance(expression, Constant)
    text = expression.value.read_as(target) if isinstance(expression.value, Watched) else expression.value
    try:
        value = None if text is None else target.parse(text)
    except NeedsClockError:  # there is no session here, so it is read when the statement runs
        return coerce(Constant(TEXT, text, span=expression.span), target)
    except SqlError as error:
        raise error.at(expression.span) from None
    return Constant(target, value, span=expression.span)


def known(expression: Expression) -> Expression:
    """A literal that nothing gave a type is text."""
    return coerce(expression, TEXT) if expression.type == UNKNOWN else expression


def argument_of(construct: str, expression: Expression, target: SqlType) -> Expression:
    if not can_coerce(expression.type, target, Coercion.ASSIGNMENT):
        message = f"argument of {construct} must be type {target}, not type {expression.type.name}"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
    return coerce(expression, target)


def common_type(construct: str, expressions: Sequence[Expression]) -> SqlType:
    """The type in which the branches of a CASE, or the rows of VALUES, can all meet."""
    if len(types := {expression.type for expression in expressions}) == 1 and UNKNOWN not in types:
        return types.pop()
    typed = [expression for expression in expressions if expression.type != UNKNOWN]
    typed = [next(run) for _, run in groupby(typed, lambda expression: expression.type)]  # a long list has few runs
    best = typed[0].type.unmodified if typed else TEXT
    for expression in typed:
        other = expression.type.unmodified
        if other.category is not best.category:
            message = f"{construct} types {best} and {other} cannot be matched"
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
        if best not in PREFERRED and can_coerce(best, other) and not can_coerce(other, best):
            best = other
    for expression in typed:
        if not can_coerce(expression.type, best):
            message = f"{construct} could not convert type {expression.type.name} to {best}"
            raise SqlError(SqlState.CANNOT_COERCE, message, expression.span)
    return best


def unify(construct: str, expressions: Sequence[Expression]) -> tuple[SqlType, tuple[Expression, ...]]:
    target = common_type(construct, expressions)
    return target, tuple(coerce(expression, target) for expression in expressions)
