"""Comparisons, conditions, and the forms that choose one of several values."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve

from minidb.features.characters import CHAR
from minidb.features.comparisons.binder import is_distinct
from minidb.features.conditionals import syntax as conditionals
from minidb.features.conditionals.nodes import Case, Coalesce
from minidb.features.dates.calendar import DAY
from minidb.features.dates.types import DATE
from minidb.features.row_values import between
from minidb.features.scalar_functions.special_forms import SpecialForm, special_form
from minidb.kernel.binder.coercion import call, coerce, unknown_as_text
from minidb.kernel.expressions.nodes import Constant, Expression, Placeholder
from minidb.kernel.planner.conditions import any_of, is_volatile
from minidb.kernel.planner.logical import variables_in
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import REAL
from minidb.kernel.types.integers import INTEGER, SMALLINT, IntegerType
from minidb.kernel.types.text import TEXT, UNKNOWN
from minidb.tools.mysql.translation import conversions, literals
from minidb.tools.mysql.translation.conversions import (
    MOMENTS,
    NUMBERS,
    Kind,
    as_number,
    as_text,
    collated,
    combined_scale,
    convert,
    form,
    kind_of,
    kinds_of,
    refusal,
    rounded,
    unrounded,
)
from minidb.tools.mysql.translation.declared import declared

COMPARISONS = {"=": "equal", "<>": "unequal", "<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}
NULL = Constant(UNKNOWN, None)


# Comparisons


def comparable(*values: Expression, completes_years: bool = True) -> Sequence[Expression]:
    """Convert values to the kind in which MariaDB compares them. A column stays bare if it can, for its index."""
    kinds = kinds_of(values)
    if Kind.OTHER in kinds:
        return values
    if kinds <= {Kind.TEXT}:
        is_char = {value.type.unmodified for value in values} - {UNKNOWN} == {CHAR}
        return collated(*(coerce(value, CHAR) if is_char else as_text(value) for value in values))
    if kinds <= {Kind.TEXT, Kind.BYTES}:
        return [conversions.as_bytes(value) for value in values]
    if kinds <= {Kind.TEXT, Kind.TIME}:
        return [conversions.as_time(value) for value in values]
    if kinds & MOMENTS:
        return [_without_midnight(conversions.as_moment(value), kinds) for value in values]
    if Kind.DOUBLE in kinds:
        return [conversions.as_double(value) for value in values]
    numbers = [_exact_number(value, values) for value in values]
    return _with_full_years(*numbers) if completes_years else numbers


def _with_full_years(*numbers: Expression) -> Sequence[Expression]:
    """Beside a YEAR column, the constant 6 means 2006."""
    if not any(number.type == SMALLINT and declared(number).type == "year" for number in numbers):
        return numbers
    is_constant = [kind_of(number) is not Kind.NULL and not variables_in([number]) for number in numbers]
    pairs = zip(numbers, is_constant, strict=True)
    return [call("mysql_full_year", number) if constant else number for number, constant in pairs]


def _without_midnight(moment: Expression, kinds: set[Kind]) -> Expression:
    if Kind.DATETIME not in kinds and isinstance(moment, Constant) and moment.type != DATE and not moment.value % DAY:
        return Constant(DATE, moment.value // DAY)
    return moment


def _exact_number(value: Expression, values: Sequence[Expression]) -> Expression:
    """Drivers often send an integer as text, and it then takes the type of the integer beside it."""
    if kind_of(value) is Kind.NULL:
        return value
    if kind_of(value) is not Kind.TEXT:
        return as_number(value)
    integer_type = next((other.type for other in values if isinstance(other.type, IntegerType)), None)
    if integer_type and value.type == UNKNOWN:
        if isinstance(value, Placeholder):
            return coerce(value, integer_type)
        if isinstance(value, Constant) and len(value.value) < 10 and literals.INTEGER.fullmatch(value.value):
            return coerce(value, INTEGER)
    return conversions.as_decimal(value)


def _as_shown(left: Expression, right: Expression) -> Sequence[Expression]:
    """`=` and its kin compare numbers as they show, so `1 / 3 = 0.3333`. IN and BETWEEN see all the digits."""
    pair = left, right
    if isinstance(left.type, IntegerType) and isinstance(right.type, IntegerType):  # the usual lookup by key
        return _with_full_years(*pair)
    if (unrounded(left) is left and unrounded(right) is right) or not kinds_of(pair) <= NUMBERS:
        return comparable(*pair)
    if Kind.DOUBLE not in kinds_of(pair):
        return [value if kind_of(value) is Kind.DECIMAL else as_number(value) for value in pair]
    return [rounded(value, combined_scale(max, pair)) for value in comparable(*pair)]


def compare(operator: str, left: Expression, right: Expression) -> Expression:
    return call(operator, *_as_shown(left, right))


for _operator, _name in COMPARISONS.items():
    special_form(f"mysql_{_name}")(partial(compare, _operator))


@special_form("mysql_null_safe_equal")
def _null_safe_equal(left: Expression, right: Expression) -> Expression:
    left, right = _as_shown(left, right)
    return call("NOT {}", is_distinct([left], [right]))


@special_form("mysql_between")
def _between(value: Expression, low: Expression, high: Expression) -> Expression:
    value, low, high = comparable(value, low, high)
    return _once(value, lambda subject: between([subject], [low], [high]))


@special_form("mysql_in")
def _in(value: Expression, *items: Expression) -> Expression:
    """Each item is compared by its own kind, so there is one search for each kind."""
    if len(items) == 1:
        return compare("=", value, *items)
    by_kind: dict[Kind, list[Expression]] = {}
    for item in items:
        by_kind.setdefault(kind_of(item), []).append(item)
    return any_of([_search(value, group) for group in by_kind.values()])


def _search(value: Expression, items: Sequence[Expression]) -> Expression:
    if kind_of(value) in (Kind.INTEGER, Kind.DECIMAL) and kind_of(items[0]) is Kind.TEXT:
        value, *items = _with_full_years(as_number(value), *[_exact_number(item, [value]) for item in items])
    else:
        value, *items = comparable(value, *items)
    return conditionals.in_list(value, items)


@form("strcmp")
def _strcmp(left: Expression, right: Expression) -> Expression:
    texts = collated(as_text(left), as_text(right))
    return call("-", as_number(call(">", *texts)), as_number(call("<", *texts)))


@form("find_in_set")
def _find_in_set(item: Expression, listed: Expression) -> Expression:
    """For a constant and a SET column, the position is that among all the column's members."""
    wanted, text = collated(as_text(item), as_text(listed))
    position = call("mysql_position_in_list", wanted, text)
    if declared(listed).type != "set" or variables_in([item]):
        return position
    members = Constant(TEXT, ",".join(declared(listed).members))
    among_all = evolve(position, arguments=(wanted, members))  # under the same collation
    return Case(position.type, arguments=(is_true(position), among_all, position))


# Conditions


@special_form("mysql_true")
def is_true(value: Expression) -> Expression:
    """Any number but zero is true."""
    return value if value.type == BOOLEAN else call("<>", as_number(value), Constant(INTEGER, 0))


@special_form("mysql_xor")
def _xor(left: Expression, right: Expression) -> Expression:
    return call("<>", is_true(left), is_true(right))


@form("isnull")
def _is_null(value: Expression) -> Expression:
    return call("{} IS NULL", value)


# Choosing a value


def _alike(values: Sequence[Expression]) -> list[Expression]:
    """Convert the possible results of a choice to one type. Kinds that have nothing else in common meet as text."""
    kinds = kinds_of(values)
    if len(kinds) > 1 and any(isinstance(value, Placeholder) and value.type == UNKNOWN for value in values):
        raise refusal("the type of a result", *values)  # the parameter may turn out to be NULL, and not text
    if not kinds:
        return [unknown_as_text(value) for value in values]
    if kinds <= NUMBERS:
        widest = next(kind for kind in (Kind.DOUBLE, Kind.DECIMAL, Kind.INTEGER) if kind in kinds)
        types = {value.type for value in values}
        if REAL in types and types <= {REAL, SMALLINT, UNKNOWN}:
            return [coerce(value, REAL) for value in values]
        return [convert(value, widest.value) for value in values]
    if kinds == {Kind.DATE}:
        return [conversions.as_moment(value) for value in values]
    if kinds <= MOMENTS or kinds == {Kind.TIME}:
        target = (Kind.TIME if Kind.TIME in kinds else Kind.DATETIME).value
        digits = max(map(conversions.fraction_digits, values))
        return [conversions.with_digits(value, target, digits) for value in values]
    return [conversions.as_bytes(value) if Kind.BYTES in kinds else as_text(value) for value in values]


def _shown(choice: Expression, results: Sequence[Expression]) -> Expression:
    return rounded(choice, combined_scale(max, results)) if kind_of(choice) in NUMBERS else choice


@special_form("mysql_case")
def _case(*parts: Expression) -> Expression:
    """The parts are condition, result, condition, result and so on, and last the result for ELSE."""
    conditions, results = parts[:-1:2], [*parts[1::2], parts[-1]]
    *chosen, otherwise = converted = _alike(results)
    branches = [part for branch in zip(map(is_true, conditions), chosen, strict=True) for part in branch]
    return _shown(Case(_type_of(converted), arguments=(*branches, otherwise)), results)


def _type_of(values: Sequence[Expression]) -> SqlType:
    types = {value.type for value in values}
    return types.pop() if len(types) == 1 else values[0].type.unmodified


@special_form("mysql_case_of")
def case_of(operand: Expression, *parts: Expression) -> Expression:
    def choose(subject: Expression) -> Expression:
        tests = list(parts)
        tests[:-1:2] = [call("=", *comparable(subject, value, completes_years=False)) for value in parts[:-1:2]]
        return _case(*tests)

    return _once(unrounded(operand), choose)


def _once(value: Expression, use: SpecialForm) -> Expression:
    """Evaluate `rand()` once, however often it is used. Any other value is the same each time."""
    return conditionals.evaluate_once(value, use) if is_volatile(value) else use(value)


@form("if")
def _if(condition: Expression, if_true: Expression, otherwise: Expression) -> Expression:
    return _case(condition, if_true, otherwise)


@form("coalesce")
def _coalesce(first: Expression, *rest: Expression) -> Expression:
    converted = _alike([first, *rest])
    return _shown(Coalesce(_type_of(converted), arguments=tuple(converted)), [first, *rest])


@form("ifnull", "nvl")
def _if_null(value: Expression, otherwise: Expression) -> Expression:
    return _coalesce(value, otherwise)


@form("nullif")
def _null_if(value: Expression, other: Expression) -> Expression:
    return _case(compare("=", value, other), NULL, value)


def _extreme(name: str, first: Expression, second: Expression, *rest: Expression) -> Expression:
    """The engine's GREATEST and LEAST skip a NULL, and MariaDB's return it."""
    values = [first, second, *rest]
    kinds = kinds_of(values)
    if len(kinds) > 1 and not (kinds <= NUMBERS or kinds <= MOMENTS):
        raise refusal(f"{name.upper()} of values of different kinds", *values)
    converted = _alike(values)
    extreme = evolve(call(name, *collated(*converted)), type=_type_of(converted))
    has_null = any_of([_is_null(value) for value in converted])
    return _shown(Case(extreme.type, arguments=(has_null, Constant(extreme.type, None), extreme)), values)


form("greatest")(partial(_extreme, "greatest"))
form("least")(partial(_extreme, "least"))


@form("field")
def _field(value: Expression, first: Expression, *rest: Expression) -> Expression:
    """The position of the value among the others, or 0."""
    kinds = kinds_of([value, first, *rest])
    if not (kinds <= NUMBERS or kinds == {Kind.TEXT}):
        raise refusal("FIELD of anything but numbers alone or text alone", value, first, *rest)
    branches = [part for at, item in enumerate([first, *rest], 1) for part in (item, Constant(INTEGER, at))]
    return case_of(value, *branches, Constant(INTEGER, 0))


# Values that a query returns, sorts or groups


@special_form("mysql_value")
def as_value(value: Expression) -> Expression:
    """A truth value is an integer. A CHAR or a quoted literal is plain text, whatever it meets later."""
    if value.type == BOOLEAN:
        return as_number(value)
    if value.type.unmodified == CHAR:
        return as_text(value)
    if isinstance(value, Constant) and value.value is not None:
        return rounded(value, conversions.scale_of(value)) if kind_of(value) is Kind.DECIMAL else unknown_as_text(value)
    return value


@special_form("mysql_anchor")
def _anchor(value: Expression) -> Expression:
    """The first rows of a recursive query fix its types, so they must have room for what arithmetic returns."""
    kind = kind_of(value)
    return as_key(convert(value, kind.value) if kind in (Kind.INTEGER, Kind.TEXT) else value)


@special_form("mysql_key", "mysql_first")
def as_key(value: Expression) -> Expression:
    return collated(as_value(value))[0]


special_form("mysql_sort_key")(lambda value: conversions.sort_key(as_key(value)))


@special_form("mysql_distinct_key")
def _distinct_key(value: Expression) -> Expression:
    if conversions.sort_key(value) is not value:
        raise refusal("GROUP_CONCAT(DISTINCT ...) of an ENUM", hint="Use CONCAT(x) for x, which sorts it as text.")
    return as_key(value)


form("binary")(conversions.as_bytes)
