"""Coercion: giving an expression the type that its place calls for, by PostgreSQL's rules.

The binder adds the casts that the user left out. In `price > 5`, where price is a float, it casts the 5. A quoted
literal has the type `unknown` until then, so '5' can be text in one place and a number in another.

>>> import minidb.kernel.expressions.functions
>>> from minidb.kernel.types.integers import BIGINT
>>> result, branches = unify("CASE", [Constant(INTEGER, 1), Constant(BIGINT, 2), Constant(UNKNOWN, "3")])
>>> result.name, [branch.value for branch in branches]
('bigint', [1, 2, 3])
"""

from collections.abc import Sequence
from itertools import groupby
from sys import getsizeof

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall, Placeholder
from minidb.kernel.expressions.registry import (
    ANY,
    CastRoute,
    Coercion,
    Function,
    find_cast,
    find_overload,
    find_value_cast,
)
from minidb.kernel.memory_tracker import STEP_BYTES
from minidb.kernel.types.base import NeedsSessionError, SqlType
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.names import PREFERRED
from minidb.kernel.types.text import TEXT, UNKNOWN


class Watched(str):
    """A quoted literal that records each type that it is read as. A feature that stores expressions needs to know."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.types: set[SqlType] = set()

    def read_as(self, target: SqlType) -> str:
        self.types.add(target)
        return self.original


def same_family(one: SqlType, other: SqlType) -> bool:
    """Whether PostgreSQL compares the two types as they are, with a cast on neither side."""
    return one.family is not None and one.family == other.family


def can_coerce(source: SqlType, target: SqlType, coercion: Coercion = Coercion.IMPLICIT) -> bool:
    if source == UNKNOWN or target == ANY:
        return True
    route = find_cast(source, target)
    return route is not None and route.coercion <= coercion


def coerce(expression: Expression, target: SqlType, explicit: bool = False) -> Expression:
    """Cast an expression to `target`. The caller decides whether that cast is allowed in this place."""
    if expression.type == UNKNOWN and target != ANY:
        expression = _give_type(expression, TEXT if target.is_reference else target.literal_type)
    source = expression.type
    is_same = target == source and not (explicit and source.domain)
    if is_same or target == ANY or (target == source.unmodified and not explicit):
        return expression
    route = find_cast(source, target)
    if route is None:
        raise SqlError(SqlState.CANNOT_COERCE, f"cannot cast type {source.name} to {target.name}")
    if isinstance(expression, Placeholder) and source.family == target.family == "integer":
        return expression.read_as(target)
    if target.is_reference:
        function = find_overload(target.short_name, (source.unmodified,))
        assert isinstance(function, Function)
        return FunctionCall(target, function, arguments=(expression,))
    if isinstance(expression, Constant):
        constant = _cast_constant(expression, target, route, explicit)
        if constant is not None:
            return constant
    return Cast(target, route.convert, explicit, arguments=(expression,))


def _cast_constant(constant: Constant, target: SqlType, route: CastRoute, explicit: bool) -> Constant | None:
    """Do a constant's cast now, once. Return None if it must wait until the statement runs."""
    try:
        if constant.type == INTEGER and constant.value is not None:  # the commonest case needs no column
            convert = find_value_cast(INTEGER, target, route.convert)
            if convert is not None:
                return Constant(target, convert(constant.value), span=constant.span)
        cast = Cast(target, route.convert, explicit, arguments=(constant,))
        if cast.reads_session:
            return None
        value = cast.apply(constant.column).to_list()[0]
    except SqlError:  # it is an error only if some row gets that far
        return None
    return Constant(target, value, span=constant.span) if getsizeof(value) < STEP_BYTES else None  # keep plans small


def _give_type(expression: Expression, target: SqlType) -> Expression:
    """Read a quoted literal, a NULL or a parameter as a value of the target type."""
    if isinstance(expression, Placeholder):
        return expression.read_as(target)
    assert isinstance(expression, Constant)
    text = expression.value.read_as(target) if isinstance(expression.value, Watched) else expression.value
    try:
        value = None if text is None else target.parse(text)
    except NeedsSessionError:  # a cast from text will read it when the statement runs
        return coerce(Constant(TEXT, text, span=expression.span), target)
    except SqlError as error:
        raise error.at(expression.span) from None
    return Constant(target, value, span=expression.span)


def unknown_as_text(expression: Expression) -> Expression:
    """Make a literal text if nothing else has given it a type."""
    return coerce(expression, TEXT) if expression.type == UNKNOWN else expression


def argument_of(construct: str, expression: Expression, target: SqlType) -> Expression:
    """Coerce the argument of a construct that needs one type, as WHERE needs a boolean."""
    if not can_coerce(expression.type, target, Coercion.ASSIGNMENT):
        message = f"argument of {construct} must be type {target}, not type {expression.type.name}"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
    return coerce(expression, target)


def common_type(construct: str, expressions: Sequence[Expression]) -> SqlType:
    """Return the one type that the branches of a CASE, or the rows of a VALUES list, can all be cast to."""
    types = {expression.type for expression in expressions}
    if len(types) == 1 and UNKNOWN not in types and not expressions[0].type.domain:
        return types.pop()
    typed = [expression for expression in expressions if expression.type != UNKNOWN]
    # Of neighbours that have the same type, one is enough. That makes a long list short.
    typed = [next(run) for _, run in groupby(typed, lambda expression: expression.type)]

    best = typed[0].type.unmodified if typed else TEXT
    for expression in typed:
        other = expression.type.unmodified
        if other.category is not best.category:
            message = f"{construct} types {best} and {other} cannot be matched"
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
        is_wider = can_coerce(best, other) and not can_coerce(other, best)
        if is_wider and best not in PREFERRED:
            best = other

    for expression in typed:
        if not can_coerce(expression.type, best):
            message = f"{construct} could not convert type {expression.type.name} to {best}"
            raise SqlError(SqlState.CANNOT_COERCE, message, expression.span)
    return best


def unify(construct: str, expressions: Sequence[Expression]) -> tuple[SqlType, tuple[Expression, ...]]:
    """Return the common type of some expressions, and the expressions cast to it."""
    target = common_type(construct, expressions)
    return target, tuple(coerce(expression, target) for expression in expressions)
