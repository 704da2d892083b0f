"""MariaDB's conversions between kinds of value, as changes to bound expressions.

A number in MariaDB can have more digits than it shows. `1 / 3` shows as 0.3333 but is 0.333333333 inside, which is why
`1 / 3 * 3` shows as 1.0000. Here such a value is a call `mysql_rounded(exact, scale)`. Arithmetic takes the exact value
out of that call, and puts its own result into a new one.
"""

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Annotated, Any, TypeVar

import numpy as np
from attrs import evolve

from minidb.features.bytea import BYTEA
from minidb.features.conditionals.nodes import Case, Coalesce
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.features.numeric.type import NUMERIC, round_column
from minidb.features.numeric.type import scale_of as scale_of_value
from minidb.features.python_values import python_parameter
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.features.scalar_functions.special_forms import SpecialForm, special_form
from minidb.kernel.binder.coercion import call, coerce
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Collate, Constant, Expression, FunctionCall, Placeholder, calls_to
from minidb.kernel.expressions.registry import OVERLOADS, column_function
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Subquery, Variable
from minidb.kernel.types.base import Category, Column, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import DEFAULT, C, find_collation
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.text import TEXT, UNKNOWN
from minidb.tools.mysql.translation import literals
from minidb.tools.mysql.translation.declared import chosen_from, declared, definition

Body = TypeVar("Body", bound=Callable[..., Any])
Moment = Annotated[int, TIMESTAMP]
Exact = Annotated[Any, (SMALLINT, INTEGER, BIGINT, NUMERIC)]

MAX_DIGITS, MAX_SCALE = 65, 30
FALSE, TRUE = Constant(BOOLEAN, False), Constant(BOOLEAN, True)

CONNECTION_COLLATION = ContextVar("collation_connection", default=find_collation("utf8mb4_general_ci_mariadb"))  # noqa: B039
"""The collation of literals. A session sets it before it binds a statement."""

FUNCTIONS: set[str] = set()
"""The functions that a client may call. Each has a special form, whose name is `mysql_` and its own."""


class Kind(Enum):
    """MariaDB's rules for mixing values depend only on these. Each has the engine's widest type of its kind."""

    NULL = UNKNOWN
    INTEGER = BIGINT
    DECIMAL = NUMERIC
    DOUBLE = DOUBLE
    TEXT = TEXT
    BYTES = BYTEA
    DATE = DATE
    DATETIME = TIMESTAMP
    TIME = TIME
    OTHER = None
    """A type that MariaDB lacks, such as an extension's. Its values can only be compared."""


NUMBERS = {Kind.INTEGER, Kind.DECIMAL, Kind.DOUBLE}
MOMENTS = {Kind.DATE, Kind.DATETIME}
_KINDS = {kind.value: kind for kind in Kind} | dict.fromkeys([BOOLEAN, SMALLINT, INTEGER], Kind.INTEGER)
_KINDS |= {REAL: Kind.DOUBLE, TIMESTAMPTZ: Kind.DATETIME, UNKNOWN: Kind.TEXT}


def kind_of(value: Expression) -> Kind:
    if value.type == UNKNOWN and isinstance(value, Constant) and value.value is None:
        return Kind.NULL
    if value.type.category is Category.STRING:
        return Kind.TEXT
    return _KINDS.get(value.type.unmodified, Kind.OTHER)


def kinds_of(values: Sequence[Expression]) -> set[Kind]:
    """NULL is left out, because it fits any kind."""
    return set(map(kind_of, values)) - {Kind.NULL}


def refusal(feature: str, *values: Expression, hint: str | None = None) -> SqlError:
    """If a parameter has no value yet, the error tells the caller to bind the statement again when it has one."""
    if any(isinstance(node, Placeholder) for value in values for node in value.walk()):
        return SqlError(SqlState.DATATYPE_MISMATCH, f"{feature} needs the values of the parameters")
    return unsupported(feature, hint=hint)


# Registering functions


def form(*names: str) -> Callable[[SpecialForm], SpecialForm]:
    """Register a special form as a function that a client may call."""
    FUNCTIONS.update(names)
    return special_form(*(f"mysql_{name}" for name in names))


def function(*names: str) -> Callable[[Body], Body]:
    """Register a Python function of single values. Its arguments are converted to the types of its annotations."""

    def register(body: Body) -> Body:
        own_name = f"mysql_{names[0]}"
        scalar_function_named(own_name)(body)
        form(*names)(converting(own_name, *OVERLOADS[own_name][-1].parameters))
        return body

    return register


def converting(name: str, *parameters: SqlType) -> SpecialForm:
    """A form that converts its arguments and calls the function `name`. The last of the types may repeat."""

    def bind(*arguments: Expression) -> Expression:
        types = parameters + (parameters[-1:] or (TEXT,)) * len(arguments)
        return call(name, *map(convert, arguments, types))

    return bind


def convert(value: Expression, target: SqlType) -> Expression:
    conversions = {BIGINT: as_integer, NUMERIC: as_decimal, DOUBLE: as_double, TEXT: as_text, BYTEA: as_bytes}
    conversions |= {DATE: as_moment, TIMESTAMP: as_moment, TIME: as_time}
    return coerce(conversions[target](value), target)


# Numbers


def as_number(value: Expression) -> Expression:
    """An integer, a decimal or a double, with all its digits. Text is read as a double."""
    match kind_of(value):
        case Kind.INTEGER:
            return coerce(value, INTEGER, explicit=True) if value.type == BOOLEAN else value
        case Kind.DECIMAL:
            return unrounded(value)
        case Kind.DOUBLE | Kind.NULL:
            return coerce(unrounded(value), DOUBLE)
        case Kind.TEXT:
            return _read("mysql_read_double", value)
    hint = "DATEDIFF, DATE_ADD and YEAR compute with dates." if kind_of(value) in MOMENTS else None
    raise unsupported(f"a value of type {value.type.name} as a number", hint=hint)


def as_double(value: Expression) -> Expression:
    return coerce(as_number(value), DOUBLE)


def as_decimal(value: Expression) -> Expression:
    if kind_of(value) is Kind.TEXT:
        return _read("mysql_read_decimal", value)
    number = as_number(value)
    return call("mysql_exact_decimal", number) if number.type == DOUBLE else coerce(number, NUMERIC)


def as_integer(value: Expression) -> Expression:
    """A number is rounded, but text is read only up to its point."""
    if kind_of(value) is Kind.TEXT:
        return coerce(_read("mysql_read_integer", value), BIGINT)
    return coerce(as_number(value), BIGINT)


def _read(name: str, text: Expression) -> Expression:
    """Where a number is wanted, MariaDB's GREATEST and LEAST compare their strings as numbers."""
    if any(kind_of(choice) is Kind.TEXT for choice in calls_to([text], "greatest", "least")):
        raise unsupported("GREATEST or LEAST of strings as a number")
    if not declared(text).members and any(declared(part).members for part in definition(text).walk()):
        raise unsupported("text that is made from an ENUM or a SET as a number")
    return call(name, as_text(sort_key(text)), FALSE)


def sort_key(value: Expression) -> Expression:
    """An ENUM is sorted and counted by its position, and a SET by its bits. Any other value is returned as it is."""
    column = declared(chosen_from(value))
    if not (members := column.members):
        return value
    exact = Collate(TEXT, C, arguments=(as_text(value),))
    if column.type == "set":
        return call("mysql_set_bits", exact, Constant(TEXT, ",".join(members)))
    branches = [
        (call("=", exact, Constant(TEXT, member)), Constant(INTEGER, at)) for at, member in enumerate(members, 1)
    ]
    return Case(INTEGER, arguments=(*chain(*branches), Constant(INTEGER, None)))


def _with_scale(value: Expression) -> Expression:
    """A double that comes from a column or a subquery keeps its decimal places, though its type does not say so.

    A FLOAT(m, d) is stored as it shows. In MariaDB it also has the hidden digits of a single-precision number.
    """
    if value.type != DOUBLE or not isinstance(value, Variable | Subquery):
        return value
    source = definition(value.plan.outputs[-1] if isinstance(value, Subquery) else value)
    exact = coerce(coerce(value, REAL), DOUBLE) if _is_single(source) else value
    if isinstance(source, Coalesce):
        return rounded(exact, combined_scale(max, source.arguments))
    return rounded(exact, scale_of(source) if _is_rounded(source) else declared(source).decimals)


def _is_single(value: Expression) -> bool:
    """Whether a double is a FLOAT(m, d), or the least or the greatest of one."""
    found = definition(value)
    return declared(chosen_from(found.arguments[0] if _is_rounded(found) else found)).type.startswith("float(")


def _is_rounded(value: Expression) -> bool:
    return isinstance(value, FunctionCall) and value.function.name == "mysql_rounded"


@special_form("mysql_unrounded")
def unrounded(value: Expression) -> Expression:
    shown = _with_scale(value)
    return shown.arguments[0] if _is_rounded(shown) else value


def rounded(exact: Expression, scale: int | None) -> Expression:
    """A result that shows `scale` decimal places. None means as many as it has."""
    if scale is None or kind_of(exact) is Kind.INTEGER:
        return exact
    if scale > MAX_SCALE:
        raise unsupported(f"a result with more than {MAX_SCALE} decimal places")
    shown = call("mysql_rounded", exact, Constant(INTEGER, scale))
    return evolve(shown, type=NUMERIC.modified((MAX_DIGITS, scale))) if shown.type == NUMERIC else shown


@special_form("mysql_shown_like")
def _shown_like(exact: Expression, shown: Expression) -> Expression:
    scale = scale_of(shown)
    return shown if scale is None or kind_of(shown) is not Kind.DECIMAL else rounded(exact, scale)


def scale_of(value: Expression) -> int | None:
    """How many decimal places a number shows. None if that depends on the value, as it does for most doubles."""
    value = _with_scale(value)
    if _is_rounded(value):
        return constant_integer(value.arguments[1], "a scale")
    kind = kind_of(value)
    if kind is not Kind.DECIMAL:
        return 0 if kind in (Kind.INTEGER, Kind.NULL) else None
    if isinstance(value, Placeholder):
        raise refusal("the scale of a result", value)
    if isinstance(value, Constant) and value.value is not None:
        return scale_of_value(value.value)
    return max(value.type.modifiers[1], 0) if value.type.modifiers else None


def combined_scale(combine: Callable[[list[int]], int], values: Sequence[Expression]) -> int | None:
    scales = [scale for value in values if (scale := scale_of(value)) is not None]
    return combine(scales) if len(scales) == len(values) else None


def constant_integer(value: Expression, what: str) -> int:
    if not (isinstance(value, Constant) and isinstance(value.value, int) and kind_of(value) is Kind.INTEGER):
        raise refusal(f"{what} that is not an integer constant", value)
    return int(value.value)


@column_function("mysql_rounded", (NUMERIC, DOUBLE), INTEGER, returns=(NUMERIC, DOUBLE))
def _round_to_show(numbers: Column, scales: Column) -> Column:
    scale = int(scales.values[0]) if len(scales) else 0
    if numbers.type.unmodified == NUMERIC:
        return round_column(numbers, scale)
    return Column(DOUBLE, np.array([round(number, scale) for number in numbers.values.tolist()], np.float64))


@scalar_function
def mysql_stored_double(number: float, places: int, is_single: bool) -> float:
    """What a FLOAT(m, d) or a DOUBLE(m, d) shows after this number is stored in it."""
    whole = math.floor(number)
    kept = whole + round((number - whole) * 10**places) / 10**places
    return round(float(np.float32(kept)) if is_single and abs(kept) < 1e38 else kept, places)


@scalar_function
def mysql_read_double(text: str, is_strict: bool) -> float:
    number = float(literals.leading_number(literals.NUMBER, text, is_strict))
    if not math.isfinite(number):
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f'"{text}" is out of range for a double')
    return number


@scalar_function
def mysql_read_decimal(text: str, is_strict: bool) -> Decimal:
    return NUMERIC.parse(literals.leading_number(literals.NUMBER, text, is_strict))


@scalar_function
def mysql_read_integer(text: str, is_strict: bool) -> Decimal:
    return NUMERIC.parse(literals.leading_number(literals.INTEGER, text, is_strict))


@scalar_function
def mysql_exact_decimal(number: float) -> Decimal:
    """The engine's cast keeps only 15 digits."""
    return NUMERIC.parse(literals.float_text(number))


@special_form("mysql_strict")
def _strict(value: Expression) -> Expression:
    """In a statement that writes, division by zero and text that is not a number are errors."""
    value = value.map_arguments(_strict)
    if isinstance(value, FunctionCall) and value.function.name.startswith(("mysql_read_", "mysql_divisor")):
        return evolve(value, arguments=(value.arguments[0], TRUE))
    return value


# Text


def as_text(value: Expression) -> Expression:
    """The value as MariaDB shows it. A CHAR loses its padding."""
    kind = kind_of(value)
    if kind in (Kind.BYTES, Kind.OTHER):
        raise unsupported(f"a value of type {value.type.name} as text")
    if kind is Kind.DOUBLE:
        value = _with_scale(value)
        return call("mysql_float_text", *(value.arguments if _is_rounded(value) else [value]))
    if kind in (Kind.DATETIME, Kind.TIME):
        local = value if kind is Kind.TIME else as_moment(value)
        return call("mysql_with_fraction", coerce(local, TEXT), Constant(BIGINT, fraction_digits(value)))
    return coerce(as_number(value) if kind is Kind.INTEGER else value, TEXT)


def as_bytes(value: Expression) -> Expression:
    """Text gives the bytes of its own character set."""
    if kind_of(value) is Kind.BYTES:
        return value
    if value.type == UNKNOWN:  # a literal remembers the bytes that the client sent
        return coerce(value, BYTEA)
    text = as_text(value)
    encoding = (derive([text]).collation or DEFAULT).encoding
    return call("convert_to", text, Constant(TEXT, encoding.name if encoding else "UTF8"))


def collated(*texts: Expression) -> tuple[Expression, ...]:
    """Text that comes from no column has the collation of MariaDB's connection, whatever the database's is.

    The first text will be compared with each of the others, always under the one collation that they have together.
    """
    first, *rest = texts
    if first.type.category is not Category.STRING or derive([first]).collation != DEFAULT:
        return texts
    collation = derive(texts).collation
    if collation == DEFAULT:
        collation = CONNECTION_COLLATION.get()
    elif collation is None or len(rest) == 1:
        return texts
    return Collate(first.type, collation, arguments=(first,)), *rest


@scalar_function_named("mysql_float_text")
def _double_text(number: float, scale: int = -1) -> str:
    if scale < 0:
        return literals.float_text(number)
    shortest = Decimal(repr(number))
    text = f"{shortest if scale_of_value(shortest) <= scale else Decimal(number):.{scale}f}"
    return text if number else text.lstrip("-")


@scalar_function_named("mysql_float_text")
def _single_text(number: Annotated[float, REAL]) -> str:
    return literals.float_text(number, is_single=True)


@scalar_function
def mysql_with_fraction(text: str, digits: int) -> str:
    """The engine writes a second without the zeros at its end."""
    whole, _, fraction = text.partition(".")
    return f"{whole}.{fraction.rstrip('0').ljust(digits, '0')}".rstrip(".")


# Dates and times


def as_moment(value: Expression) -> Expression:
    """A date, or a timestamp on the session's clock."""
    kind = kind_of(value)
    if kind in MOMENTS:
        return value if value.type.unmodified != TIMESTAMPTZ else with_digits(value, TIMESTAMP, fraction_digits(value))
    if kind is Kind.NULL:
        return coerce(value, DATE)
    if kind not in (Kind.TEXT, Kind.INTEGER):
        raise unsupported(f"a value of type {value.type.name} as a date")
    text = as_text(value)
    if isinstance(text, Constant) and text.value is not None:
        return _temporal_constant(literals.parse_moment(text.value), text.value)
    return call("mysql_parse_moment", text)


def as_time(value: Expression) -> Expression:
    kind = kind_of(value)
    if kind in (Kind.TIME, Kind.NULL):
        return coerce(value, TIME)
    if kind in MOMENTS:
        return with_digits(coerce(as_moment(value), TIMESTAMP), TIME, fraction_digits(value))
    if kind is not Kind.TEXT:
        raise unsupported(f"a value of type {value.type.name} as a time")
    text = as_text(value)
    if isinstance(text, Constant) and text.value is not None:
        return _temporal_constant(literals.parse_time(text.value), text.value)
    return call("mysql_parse_time", text)


def fraction_digits(value: Expression) -> int:
    """How many decimal places its seconds show."""
    return value.type.modifiers[0] if value.type.modifiers and kind_of(value) in (Kind.DATETIME, Kind.TIME) else 0


def with_digits(value: Expression, target: SqlType, digits: int) -> Expression:
    """A type that declares no digits shows as many as each value needs, so nothing is rounded away."""
    is_open = kind_of(value) in (Kind.DATETIME, Kind.TIME) and not value.type.modifiers and not digits
    return coerce(value, target if is_open else target.modified((digits,)))


def _temporal_constant(value: object, text: str) -> Constant:
    sql_type, number = python_parameter(value)
    if sql_type != DATE:
        sql_type = sql_type.modified((len(text.rpartition(":")[2].partition(".")[2].strip()),))
    return Constant(sql_type, number)


@scalar_function
def mysql_full_year(year: Exact) -> Exact:
    """For a YEAR column, one or two digits stand for a year between 1970 and 2069."""
    return year + (2000 if year < 70 else 1900) if 0 < year < 100 else year


@scalar_function
def mysql_parse_moment(text: str) -> Moment:
    return microseconds(literals.parse_moment(text))


@scalar_function
def mysql_parse_time(text: str) -> Annotated[int, TIME]:
    return int(python_parameter(literals.parse_time(text)).value)


def microseconds(moment: date) -> int:
    """As the engine counts a timestamp."""
    whole = moment if isinstance(moment, datetime) else datetime(moment.year, moment.month, moment.day)
    return int(python_parameter(whole).value)
