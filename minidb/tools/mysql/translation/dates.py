"""The functions of dates and times. Text that is not a valid date is an error, where MariaDB would return NULL."""

import calendar
import re
from datetime import date, datetime, timedelta
from functools import partial
from typing import Annotated

from minidb.features.dates.calendar import DAY, DAY_NAMES, HOUR, MINUTE, MONTH_NAMES, SECOND
from minidb.features.dates.types import DATE, MAX_PRECISION, TIME, TIMESTAMP
from minidb.features.scalar_functions import scalar_function
from minidb.features.scalar_functions.special_forms import special_form
from minidb.kernel.binder.coercion import call, coerce
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.planner.logical import variables_in
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT
from minidb.tools.mysql.translation import literals
from minidb.tools.mysql.translation.conversions import (
    TRUE,
    Kind,
    Moment,
    as_integer,
    as_moment,
    as_text,
    as_time,
    constant_integer,
    convert,
    form,
    fraction_digits,
    function,
    kind_of,
    microseconds,
    mysql_with_fraction,
    refusal,
    scale_of,
    with_digits,
)

Day = Annotated[int, DATE]

_EPOCH = datetime(2000, 1, 1)
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_MICROSECONDS = {"second": SECOND, "minute": MINUTE, "hour": HOUR, "day": DAY, "week": 7 * DAY}
UNITS = _MONTHS.keys() | _MICROSECONDS.keys()


def _datetime(moment: int) -> datetime:
    try:
        return _EPOCH + timedelta(microseconds=moment)
    except OverflowError:
        raise _out_of_range() from None


def _out_of_range() -> SqlError:
    return SqlError(SqlState.DATETIME_FIELD_OVERFLOW, "a date must lie in the years 1 to 9999")


# The clock, and casts


def _cut(target: SqlType, moment: Expression, digits: Expression | None = None) -> Expression:
    """MariaDB cuts off the digits of a second that the engine's cast would round."""
    count = constant_integer(digits, "a precision") if digits else 0
    if not 0 <= count <= MAX_PRECISION:
        raise unsupported(f"more than {MAX_PRECISION} digits of a second")
    step = Constant(BIGINT, 10 ** (MAX_PRECISION - count))
    return coerce(call("mysql_cut", convert(moment, target), step), target.modified((count,)))


@column_function("mysql_cut", (TIMESTAMP, TIME), BIGINT, returns=(TIMESTAMP, TIME))
def _cut_to_steps(moments: Column, steps: Column) -> Column:
    return Column(moments.type.unmodified, moments.values - moments.values % steps.values)


@form("now", "current_timestamp", "localtime", "localtimestamp")
def now(digits: Expression | None = None) -> Expression:
    return _cut(TIMESTAMP, call("localtimestamp"), digits)


form("curdate", "current_date")(lambda: call("current_date"))
form("curtime")(lambda: _cut(TIME, call("localtime")))
form("date")(lambda value: convert(value, DATE))
special_form("mysql_cast_date")(lambda value: convert(value, DATE))
special_form("mysql_cast_datetime")(partial(_cut, TIMESTAMP))
special_form("mysql_cast_time")(partial(_cut, TIME))
special_form("mysql_time_literal")(as_time)


@special_form("mysql_timestamp_literal")
def _timestamp_literal(text: Expression) -> Expression:
    moment = as_moment(text)
    return with_digits(moment, TIMESTAMP, fraction_digits(moment))


# Parts


def _part(field: str, value: Expression) -> Expression:
    whole = as_time(value) if field in ("hour", "minute", "second") else as_moment(value)
    return coerce(call("floor", call("extract", Constant(TEXT, field), whole)), INTEGER)


for _name in "year", "quarter", "month", "day", "hour", "minute", "second":
    form(_name)(partial(_part, _name))
form("dayofmonth")(partial(_part, "day"))
form("dayofyear")(partial(_part, "doy"))
form("weekofyear")(partial(_part, "week"))
form("dayofweek")(lambda value: call("+", _part("dow", value), Constant(INTEGER, 1)))
form("weekday")(lambda value: call("-", _part("isodow", value), Constant(INTEGER, 1)))


@function("week")
def _week(moment: Moment, mode: int = 0) -> int:
    """In mode 0 the first Sunday starts week 1. Modes 1 and 3 count as ISO does, and 1 stays within the year."""
    day = _datetime(moment)
    year, week, _ = day.isocalendar()
    if mode == 0:
        return (day.timetuple().tm_yday + 6 - day.isoweekday() % 7) // 7
    if mode == 1 and year != day.year:
        return 0 if year < day.year else 53
    if mode not in (1, 3):
        raise unsupported(f"WEEK in mode {mode}")
    return week


@function("monthname")
def _month_name(moment: Moment) -> str:
    return MONTH_NAMES[_datetime(moment).month - 1].title()


@function("dayname")
def _day_name(moment: Moment) -> str:
    return DAY_NAMES[_datetime(moment).isoweekday() % 7].title()


@function("last_day")
def _last_day(moment: Moment) -> Day:
    day = _datetime(moment)
    return moment // DAY + calendar.monthrange(day.year, day.month)[1] - day.day


_CODES = {
    "Y": "{t.year:04}", "y": "{t:%y}", "m": "{t.month:02}", "c": "{t.month}", "M": "{month}", "b": "{month:.3}",
    "d": "{t.day:02}", "e": "{t.day}", "D": "{t.day}{suffix}", "j": "{t:%j}", "W": "{day}", "a": "{day:.3}",
    "w": "{t:%w}", "U": "{t:%U}", "v": "{t:%V}", "H": "{t:%H}", "k": "{t.hour}", "h": "{t:%I}", "I": "{t:%I}",
    "l": "{hour}", "i": "{t:%M}", "s": "{t:%S}", "S": "{t:%S}", "f": "{t:%f}", "p": "{half}", "T": "{t:%H:%M:%S}",
    "r": "{t:%I:%M:%S} {half}", "%": "%",
}  # fmt: skip
"""What each code of DATE_FORMAT means, for Python's `format`."""


@function("date_format")
def _date_format(moment: Moment, layout: str) -> str | None:
    t = _datetime(moment)
    suffix = "th" if t.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(t.day % 10, "th")
    names = {"month": _month_name(moment), "day": _day_name(moment), "half": "AM" if t.hour < 12 else "PM"}

    def fill(code: re.Match[str]) -> str:
        if code[1] not in _CODES:
            raise unsupported(f"{code[0]} in DATE_FORMAT")
        return _CODES[code[1]].format(t=t, suffix=suffix, hour=t.hour % 12 or 12, **names)

    return re.sub(r"(?s)%(.)", fill, layout) if layout else None


_READING_CODES = dict(zip("YmcdeMbHkisS", "YmmddBbHHMSS", strict=True))
"""Python's code for each that STR_TO_DATE accepts."""


@form("str_to_date")
def _str_to_date(text: Expression, layout: Expression) -> Expression:
    if not (isinstance(layout, Constant) and isinstance(layout.value, str)):
        raise refusal("STR_TO_DATE with a format that is not a literal", layout)
    codes = [_READING_CODES.get(code, "?") for code in re.findall("(?s)%(.?)", layout.value)]
    found = "".join(sorted("m" if code in "Bb" else code for code in codes))
    if found not in ("Ydm", "HMYdm", "HMSYdm"):
        raise unsupported(f"STR_TO_DATE with the format '{layout.value}'")
    python_layout = re.sub("%(.)", lambda code: "%" + _READING_CODES[code[1]], layout.value)
    moment = call("mysql_parse_by_layout", as_text(text), Constant(TEXT, python_layout))
    return coerce(moment, DATE if found == "Ydm" else TIMESTAMP.modified((0,)))


@scalar_function
def mysql_parse_by_layout(text: str, layout: str) -> Moment:
    try:
        return microseconds(datetime.strptime(text, layout))
    except ValueError:
        raise SqlError(SqlState.INVALID_DATETIME_FORMAT, f'"{text}" does not fit the format of STR_TO_DATE') from None


# Arithmetic


@form("datediff")
def _date_difference(end: Expression, start: Expression) -> Expression:
    return call("-", convert(end, DATE), convert(start, DATE))


@function("timestampdiff")
def _timestamp_difference(unit: str, start: Moment, end: Moment) -> int:
    """How many whole units lie between the two."""
    if end < start:
        return -_timestamp_difference(unit, end, start)
    if unit in _MICROSECONDS:
        return (end - start) // _MICROSECONDS[unit]
    first, last = _datetime(start), _datetime(end)
    is_short = (last.day, last.time()) < (first.day, first.time())
    return (12 * (last.year - first.year) + last.month - first.month - is_short) // _MONTHS[unit]


def _add_interval(sign: int, value: Expression, count: Expression, unit: Expression) -> Expression:
    """A date stays a date unless the unit is part of a day, and text stays text."""
    assert isinstance(unit, Constant)
    digits = 0
    if unit.value == "second" and kind_of(count) in (Kind.DECIMAL, Kind.DOUBLE, Kind.TEXT):
        scale = scale_of(count)
        digits = MAX_PRECISION if scale is None else min(scale, MAX_PRECISION)
        count = call("mysql_read_integer", as_text(count), TRUE)  # which refuses a fraction of a second
    amount = call("*", as_integer(count), Constant(BIGINT, sign))
    if kind_of(value) in (Kind.TEXT, Kind.INTEGER):
        text = as_text(value)
        return call("mysql_shift_text", text, amount, unit, Constant(BIGINT, max(digits, _digits_of_text(text))))
    moment = as_moment(value)
    shifted = call("mysql_shift", coerce(moment, TIMESTAMP), amount, unit)
    if moment.type == DATE and _MICROSECONDS.get(unit.value, DAY) >= DAY:
        return coerce(shifted, DATE)
    if moment.type == TIMESTAMP:  # it declares no digits
        return shifted
    return coerce(shifted, TIMESTAMP.modified((max(digits, fraction_digits(moment)),)))


def _digits_of_text(text: Expression) -> int:
    """The decimal places of a second that MariaDB expects. For text that comes from a row it allows for all six."""
    if isinstance(text, Constant):
        return fraction_digits(as_moment(text)) if text.value else 0
    if isinstance(text, FunctionCall) and text.function.name == "mysql_shift_text":
        return constant_integer(text.arguments[-1], "a precision")
    if variables_in([text]):
        return MAX_PRECISION
    raise refusal("adding an interval to computed text", text, hint="Cast the text to DATE or DATETIME.")


special_form("mysql_date_add")(partial(_add_interval, 1))
special_form("mysql_date_sub")(partial(_add_interval, -1))


@scalar_function
def mysql_shift(moment: Moment, count: int, unit: str) -> Moment:
    """A day that the new month lacks becomes that month's last."""
    if unit in _MICROSECONDS:
        return microseconds(_datetime(moment + count * _MICROSECONDS[unit]))
    start = _datetime(moment)
    year, month = divmod(12 * start.year + start.month - 1 + count * _MONTHS[unit], 12)
    if not date.min.year <= year <= date.max.year:
        raise _out_of_range()
    day = min(start.day, calendar.monthrange(year, month + 1)[1])
    return microseconds(start.replace(year, month + 1, day))


@scalar_function
def mysql_shift_text(text: str, count: int, unit: str, digits: int) -> str:
    start = literals.parse_moment(text)
    end = _datetime(mysql_shift(microseconds(start), count, unit))
    has_time = isinstance(start, datetime) or _MICROSECONDS.get(unit, DAY) < DAY
    return mysql_with_fraction(str(end), digits) if has_time else str(end.date())
