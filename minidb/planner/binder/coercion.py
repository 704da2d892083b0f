"""Making an expression have the type that its place calls for, by PostgreSQL's rules."""

from collections.abc import Sequence
from contextlib import suppress

from minidb.errors import SqlError, SqlState
from minidb.expressions.casts import find_cast
from minidb.expressions.nodes import Cast, Constant, Expression
from minidb.expressions.registry import ANY, Coercion
from minidb.planner.binder.parameters import Placeholder
from minidb.types.base import SqlType
from minidb.types.boolean import BOOLEAN
from minidb.types.dates import DATE
from minidb.types.datetime_text import NeedsClockError
from minidb.types.floats import DOUBLE, REAL
from minidb.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.types.intervals import INTERVAL
from minidb.types.text import TEXT, UNKNOWN
from minidb.types.timestamps import TIMESTAMP, TIMESTAMPTZ

PREFERRED = (BOOLEAN, DOUBLE, TEXT, TIMESTAMPTZ, INTERVAL)
"""In each category, the type that wins when the rules leave a choice."""
_FAMILIES = ({SMALLINT, INTEGER, BIGINT}, {REAL, DOUBLE}, {DATE, TIMESTAMP, TIMESTAMPTZ})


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
        expression = _give_type(expression, target.unmodified)
    if target in (ANY, expression.type) or (target == expression.type.unmodified and not explicit):
        return expression
    route = find_cast(expression.type, target)
    if route is None:
        raise SqlError(SqlState.CANNOT_COERCE, f"cannot cast type {expression.type.name} to {target.name}")
    cast = Cast(target, route.convert, explicit, arguments=(expression,))
    if isinstance(expression, Constant) and not cast.reads_clock:
        with suppress(SqlError):  # it is an error only if a row gets that far
            return Constant(target, cast.apply(expression.column).to_list()[0], span=expression.span)
    return cast


def _give_type(expression: Expression, target: SqlType) -> Expression:
    if isinstance(expression, Placeholder):
        return expression.infer(target)
    assert isinstance(expression, Constant)
    try:
        value = None if expression.value is None else target.parse(expression.value)
    except NeedsClockError:  # there is no session here, so it is read when the statement runs
        return coerce(Constant(TEXT, expression.value, span=expression.span), target)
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
