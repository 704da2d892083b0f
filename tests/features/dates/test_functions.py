"""Every date and time function against PostgreSQL, on drawn arguments."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.dates import clock as datetime_clock
from minidb.features.dates import to_char as datetime_to_char
from minidb.features.dates.calendar import DAY
from minidb.features.dates.intervals import INTERVAL, UNITS, Interval
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.features.dates.zones import Clock
from minidb.kernel.expressions.nodes import Cast, InputColumn
from minidb.kernel.expressions.registry import CASTS, OVERLOADS, Function, Groups, find_cast, find_overload
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import concatenate
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT
from tests.datetime_oracle import VALUES, attempt, everyday_intervals, everyday_timestamps, literal, oracle, signed

fewer = settings(max_examples=settings.default.max_examples // 5)

ZONES = st.sampled_from(["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata", "UTC+3"])
OPERATORS = ("+", "-", "*", "/")
FIELDS = [*UNITS, "quarter", "dow", "isodow", "doy", "isoyear", "epoch", "timezone", "Years", "ms", "bogus"]
TEXTS = {
    "extract": FIELDS,
    "date_part": FIELDS,
    "date_trunc": [*UNITS, "quarter", "Years"],
    "timezone": ["UTC", "EST", "cest", "America/New_York", "australia/lord_howe", "Asia/Kolkata", "Mars/Olympus"],
    "to_char": [
        "YYYY-MM-DD HH24:MI:SS.US TZ",
        'FMDay, FMDD "of" FMMonth yy BC',
        "Day|MONTH|mon|DY|hh12 am|HH PM|ms|FMMS|FMHH24|FMYYYY|tz",
        "YYYY YY MM DDth HH24:MI:SS.US HH12 AM",
        "IYYY IW ID WW DDD D Q ad",
        "",
    ],
}
NUMBERS = {
    INTEGER: st.integers(-2, 32) | st.integers(1, 12) | signed(31),
    DOUBLE: st.integers(-9, 60).map(float) | st.floats(-100, 100) | st.floats(-1e13, 1e13) | st.floats(),
}
OTHERS = ("date", "isfinite", "age", "to_timestamp", "make_date", "make_time", "make_timestamp")
FUNCTIONS = [
    function
    for name in (*OPERATORS, *TEXTS, *OTHERS, "justify_days", "justify_hours", "justify_interval")
    for function in OVERLOADS[name]
    if isinstance(function, Function) and (function.name, len(function.parameters)) != ("age", 1)  # it reads the date
    if function.parameters != (TEXT, TEXT)
    if {*function.parameters, function.returns} & VALUES.keys()
]


def in_zone(zone):
    return SimpleNamespace(settings=Settings().changed("timezone", zone), transaction_start=None)


def call(function, zone, *columns):
    extras = {"rows": len(columns[0]), "clock": Clock(zone)}
    result = function.body(*columns, **{name: extras[name] for name in function.extras})
    assert result.type == function.returns
    assert result.values.dtype == function.returns.dtype or function.returns == TEXT or not result.is_packed
    return texts_of(result, zone)


def texts_of(column, zone="UTC"):
    show = (
        (lambda value: str(value).lower())
        if column.type == BOOLEAN
        else column.type.in_session(in_zone(zone).settings).format
    )
    return [None if value is None else show(value) for value in column.to_list()]


def sql_for(function, row):
    arguments = [literal(*pair) for pair in zip(function.parameters, row, strict=True)]
    if function.name in OPERATORS:
        return f" {function.name} ".join(["", *arguments][-2:])
    return f'"{function.name}"({", ".join(arguments)})'


def is_lacking(function, row):
    """An interval has no weeks, quarters or month names in minidb."""
    return function.name == "to_char" and function.parameters[0] == INTERVAL and "IW" in row[1]


def is_a_slip_in_postgres(function, row):
    """Where PostgreSQL 15 wraps around, loses digits or skips a check. minidb gives the true answer or an error."""
    if row[0] == "timezone" and function.parameters[1] != TIMESTAMPTZ:
        return row[1] in (DATE.infinity, DATE.minus_infinity, TIMESTAMP.infinity, TIMESTAMP.minus_infinity)
    if function.name == "timezone":  # it does not look up the zone of an infinity
        return row[0] == "Mars/Olympus" and row[1] not in TIMESTAMP.finite
    pairs = list(zip(function.parameters, row, strict=True))
    for interval in (value for sql_type, value in pairs if sql_type == INTERVAL):
        if function.returns == TIME:
            return abs(interval.microseconds) >= 2**63 - DAY
        if function.name == "-" and function.returns != INTERVAL:
            return -(2**31) in interval
    moments = [value for sql_type, value in pairs if sql_type in (TIMESTAMP, TIMESTAMPTZ)]
    if len(moments) == 2:
        return abs(moments[0] - moments[1]) >= 2**63 or not all(moment in TIMESTAMP.finite for moment in moments)
    if row[0] == "epoch" and moments:
        return moments[0] in TIMESTAMP.finite and moments[0] > 9.2224e18
    return False


@pytest.mark.parametrize(
    "function", FUNCTIONS, ids=lambda f: f"{f.name}({','.join(t.short_name for t in f.parameters)})"
)
def test_functions_agree_with_postgres(postgres, function):
    ask = oracle(postgres)
    strategies = VALUES | NUMBERS | {TEXT: st.sampled_from(TEXTS.get(function.name, [""]))}

    def on_rows(rows, zone):
        return call(function, zone, *(t.column([row[i] for row in rows]) for i, t in enumerate(function.parameters)))

    def on_constants(row, zone):
        columns = (t.column([v]).repeat(2) for t, v in zip(function.parameters, row, strict=True))
        return call(function, zone, *columns)[1]

    @fewer
    @given(st.lists(st.tuples(*map(strategies.get, function.parameters)), min_size=4, max_size=4), ZONES)
    def check(rows, zone):
        postgres.execute(f"SET TIME ZONE '{zone}'")
        rows = [row for row in rows if not is_lacking(function, row)]
        rows = [row for row in rows if not is_a_slip_in_postgres(function, row)]
        expected = dict(zip(rows, ask(*(sql_for(function, row) for row in rows)), strict=True))
        for row, answer in expected.items():
            assert attempt(lambda row=row: on_constants(row, zone)) == answer, sql_for(function, row)
        valid = {row: answer for row, answer in expected.items() if not str(answer).startswith("ERROR")}
        assert on_rows(list(valid), zone) == list(valid.values())

    assert on_rows([], "UTC") == []
    check()


def test_casts_are_postgres_casts(postgres):
    ask = oracle(postgres)
    ours = {(source, target): entry for (source, target), entry in CASTS.items() if source in VALUES}
    query = """SELECT castsource, casttarget, castcontext::text FROM pg_cast
               WHERE castsource = ANY(%(oids)s) AND casttarget = ANY(%(oids)s) AND castsource <> casttarget"""
    theirs = postgres.execute(query, {"oids": [sql_type.oid for sql_type in VALUES]})
    assert {(s.oid, t.oid, coercion.name[0].lower()) for (s, t), (coercion, _) in ours.items()} == set(theirs)

    @given(st.sampled_from(list(ours)), st.data(), ZONES)
    def check(pair, data, zone):
        postgres.execute(f"SET TIME ZONE '{zone}'")
        source, target = pair
        value = data.draw(VALUES[source])
        cast = Cast(target, find_cast(source, target).convert, explicit=True, arguments=(InputColumn(source, 0, ""),))
        result = attempt(lambda: texts_of(cast.apply(source.column([value]), in_zone(zone)), zone)[0])
        assert [result] == ask(f"{literal(source, value)}::{target.short_name}")

    check()


def test_series_agree_with_postgres(postgres):
    ask = oracle(postgres)
    series = find_overload("generate_series", (TIMESTAMP, TIMESTAMP, INTERVAL))
    steps = ["1 month", "-1 month", "1 year 1 day", "36 hours", "-1 week 1 hour", "0", "1 day -24 hours"]

    @fewer
    @given(everyday_timestamps, st.integers(-800, 800), st.sampled_from(steps).map(INTERVAL.parse))
    def check(start, days, step):
        row = start, start + Interval(days=days).length, step
        ours = attempt(lambda: ",".join(text for column in series.body(*row) for text in texts_of(column)) or None)
        assert [ours] == ask(f"SELECT string_agg(t::text, ',') FROM {sql_for(series, row)} t")

    check()
    assert len(next(series.body(0, TIMESTAMP.infinity, Interval(1)))) == BATCH_ROWS


@pytest.mark.parametrize("name", ["sum", "avg"])
def test_aggregates_merge_to_postgres_answer(postgres, name):
    ask = oracle(postgres)
    aggregate = find_overload(name, (INTERVAL,))

    @fewer
    @given(st.lists(everyday_intervals, max_size=4), st.lists(everyday_intervals, max_size=4))
    def check(first, second):
        states = [aggregate.start(Groups(np.zeros(len(p), int), 1), INTERVAL.column(p)) for p in (first, second)]
        merged = aggregate.merge(Groups(np.zeros(2, int), 1), *map(concatenate, zip(*states, strict=True)))
        items = ", ".join(literal(INTERVAL, value) for value in first + second)
        assert texts_of(aggregate.finish(*merged)) == ask(f"SELECT {name}(i) FROM unnest(ARRAY[{items}]::interval[]) i")

    check()
    huge = INTERVAL.column([Interval(2**62)] * 2)
    assert attempt(lambda: aggregate.start(Groups(np.zeros(2, int), 1), huge)) == "ERROR 22008"


def test_the_clock_is_the_transactions_start():
    clock = Clock("Asia/Tokyo", transaction_start=1_700_000_000.25)
    assert datetime_clock.now(clock=clock) == TIMESTAMP.parse("2023-11-14 22:13:20.25")
    assert datetime_clock.age_today(TIMESTAMP.parse("2000-10-13"), clock=clock) == Interval(days=2, months=277)
    assert DATE.with_clock(clock).parse("today") == DATE.parse("2023-11-15")
    assert TIMESTAMP.with_clock(clock).parse("now") == TIMESTAMP.parse("2023-11-15 07:13:20.25")


@pytest.mark.parametrize("template", ["SSSS", "YYY", "RM", "TZH", "A.M.", 'YYYY "open', "TMMonth"])
def test_patterns_that_to_char_lacks_are_unsupported(template):
    assert attempt(lambda: datetime_to_char.to_char(0, template)) == "ERROR 0A000"


@pytest.mark.parametrize("field", ["year", "month", "week", "doy", "isodow"])
def test_fields_of_days_that_repeat(postgres, db, field):
    query = f"SELECT extract({field} FROM DATE '1999-12-20' + n * 7 % 30) FROM generate_series(1, 200) n"
    assert db.execute(query).fetchall() == postgres.execute(query).fetchall()


def test_a_cast_without_a_clock_is_in_utc():
    cast = Cast(
        TIMESTAMPTZ, find_cast(DATE, TIMESTAMPTZ).convert, explicit=False, arguments=(InputColumn(DATE, 0, ""),)
    )
    assert cast.apply(DATE.column([1])).to_list() == [DAY]
