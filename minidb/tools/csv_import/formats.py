"""The ways in which people write numbers, dates and times. Each is a pattern, and a way to respell it for SQL."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.tools.csv_import.sheet import END


class Format(NamedTuple):
    type: SqlType
    pattern: str
    respell: Callable[[str], str] = str
    """It takes a whole column."""
    option: str = ""
    choice: str = ""
    """Where it has a rival, the option that chooses between them, and its own value for that."""

    def fitting(self, column: str) -> int:
        """Where the first cell that does not fit begins, or the column's length."""
        match = re.match(f"(?ai)(?:(?:{self.pattern})?{END})*+", column)
        return match.end() if match else 0


MEANINGS = {"point": "decimal point", "comma": "decimal comma", "dmy": "day first", "mdy": "month first"}

_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{RIGHT SINGLE QUOTATION MARK}"
_DAY, _MONTH, _YEAR = "(?:0?[1-9]|[12][0-9]|3[01])", "(?:0?[1-9]|1[0-2])", r"[12]\d{3}"
_MONTH_NAME = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|(?:nov|dec)(?:ember)?)"
)
_SECONDS = r"(?::[0-5]\d(?:\.\d{1,6}0*)?)"  # a seventh decimal would be rounded away
_TIME = rf"(?:{_MONTH}:[0-5]\d{_SECONDS}? ?[ap]m|(?:[01]?\d|2[0-3]):[0-5]\d{_SECONDS}?)"
_ZONE = r"(?: ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))"


def _number(choice: str, mark: str, grouper: str) -> Format:
    """A leading zero makes it no number. Nor is 12E345 one, which is likelier a code, or 192.168.100.200."""

    def respell(column: str) -> str:
        for character in grouper + _SPACERS:
            column = column.replace(character, "")
        return column.replace(mark, ".").replace("\N{MINUS SIGN}", "-")

    grouped = rf"(?!(?:\d+\.){{3}}\d+{END})[1-9]\d{{0,2}}(?:[{grouper}{_SPACERS}]\d{{3}})+"
    whole, fraction = rf"(?:[1-9]\d{{0,99}}+|0|{grouped})", rf"[{mark}]\d{{1,99}}+(?:e[-+]?\d{{1,3}})?"
    pattern = rf"[-+\N{{MINUS SIGN}}]?(?:{whole}(?:{fraction}|e[-+]\d{{1,3}})?|{fraction})"
    return Format(NUMERIC, pattern, respell, "decimal", choice)


def _full_year(year: str) -> str:
    """A year of two digits is from 1969 to 2068."""
    return year if len(year) == 4 else ("20" if year < "69" else "19") + year


def _with_centuries(column: str) -> str:
    return re.sub(r"(?i)(?<=[a-z][- ])\d\d", lambda year: _full_year(year[0]), column)


def _year_first(choice: str, column: str) -> str:
    r"""A column has few different days, so each is respelled once.

    >>> _year_first("dmy", "1.2.2024 10:30\x0031/12/99\x00")
    '2024-02-01 10:30\x001999-12-31\x00'
    """
    pieces = re.split(rf"(?<![^{END}])(\d+[-/.]\d+[-/.]\d+),?", column)
    days = {}
    for written in set(pieces[1::2]):
        parts = dict(zip(choice, re.split("[-/.]", written), strict=True))
        days[written] = f"{_full_year(parts['y'])}-{parts['m']:0>2}-{parts['d']:0>2}"
    pieces[1::2] = map(days.__getitem__, pieces[1::2])
    return "".join(pieces)


def _moments(date: str, respell: Callable[[str], str] = str, option: str = "", choice: str = "") -> list[Format]:
    times = {DATE: "", TIMESTAMP: f"(?:(?:T|,? ){_TIME})?", TIMESTAMPTZ: f"(?:T|,? ){_TIME}{_ZONE}"}
    return [Format(sql_type, date + time, respell, option, choice) for sql_type, time in times.items()]


def _day_and_month(year: str) -> list[Format]:
    orders = {"dmy": f"{_DAY}[-/.]{_MONTH}[-/.]{year}", "mdy": f"{_MONTH}[-/.]{_DAY}[-/.]{year}"}
    return [item for way, date in orders.items() for item in _moments(date, partial(_year_first, way), "dates", way)]


FORMATS = [
    Format(NUMERIC, r"-?(?:[1-9]\d{0,99}+|0)"),
    _number("point", ".", ","),
    _number("comma", ",", "."),
    Format(BOOLEAN, "true|false"),
    *_moments(r"\d{4}-\d\d-\d\d"),
    *_moments(f"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}", partial(_year_first, "ymd")),
    *_day_and_month(_YEAR),
    *_moments(f"(?:{_DAY}[- ]{_MONTH_NAME}[- ]|{_MONTH_NAME} {_DAY},? ){_YEAR}"),
    Format(TIME, rf"(?!\d+:\d+{END}){_TIME}"),  # 12:30 alone may be minutes and seconds, or a score
]
"""The simplest come first."""
SHORT_YEARS = [
    *_day_and_month(r"\d\d"),
    Format(DATE, rf"{_DAY}[- ]{_MONTH_NAME}[- ]\d\d", _with_centuries, "dates", "dmy"),  # Excel's 25-Mar-24
]
"""1.2.10 may be a version, or have its year first, so these count only if the user says that the file has dates."""
