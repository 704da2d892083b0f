"""Dates, times and intervals for Hypothesis to draw, and a way to ask PostgreSQL about many of them at once."""

from hypothesis import strategies as st

from minidb.features.dates.calendar import DAY, HOUR, SECOND, day_number
from minidb.features.dates.intervals import INTERVAL, Interval
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.kernel.errors import SqlError


def extremes(sql_type):
    return st.sampled_from([sql_type.infinity, sql_type.minus_infinity, sql_type.finite[0], sql_type.finite[-1]])


def signed(bits):
    return st.integers(-(2**bits), 2**bits - 1)


years = st.integers(1890, 2110) | st.integers(-1100, 110) | st.sampled_from([0, 1, 1900, 2000, 2001, 9999, 10_000])
days = st.builds(day_number, years, st.integers(1, 12), st.integers(1, 31) | st.sampled_from([1, 29, 30, 31]))
clocks = st.integers(0, DAY) | st.integers(0, 86_400).map(SECOND.__mul__) | st.integers(0, 24).map(HOUR.__mul__)
everyday_timestamps = st.builds(lambda day, clock: day * DAY + clock, days, clocks)
timestamps = st.one_of(everyday_timestamps, st.integers(TIMESTAMP.finite[0], TIMESTAMP.finite[-1]), extremes(TIMESTAMP))
everyday_intervals = st.builds(
    Interval, clocks | st.integers(-5 * DAY, 5 * DAY), st.integers(-70, 70), st.integers(-30, 30) | st.just(0)
)
VALUES = {
    DATE: st.one_of(days, st.integers(DATE.finite[0], DATE.finite[-1]), extremes(DATE)),
    TIME: clocks,
    TIMESTAMP: timestamps,
    TIMESTAMPTZ: timestamps,
    INTERVAL: everyday_intervals | st.builds(Interval, st.integers(1 - 2**63, 2**63 - 1), signed(31), signed(31)),
}


def oracle(postgres):
    """A function from SQL expressions to what PostgreSQL makes of each: its text, None, or `ERROR 22008`."""
    postgres.execute("""
        SET timezone = 'UTC';
        CREATE FUNCTION attempt(expression text) RETURNS text LANGUAGE plpgsql AS $$
        DECLARE answer text;
        BEGIN
            EXECUTE 'SELECT (' || expression || ')::text' INTO answer;
            RETURN answer;
        EXCEPTION WHEN OTHERS THEN RETURN 'ERROR ' || SQLSTATE;
        END $$""")
    query = "SELECT attempt(expression) FROM unnest(%s::text[]) expression"
    return lambda *expressions: [answer for (answer,) in postgres.execute(query, [list(expressions)])]


def attempt(action):
    """The same for minidb."""
    try:
        return action()
    except SqlError as error:
        return f"ERROR {error.state}"


def literal(sql_type, value):
    return f"'{sql_type.format(value)}'::{sql_type.short_name}"
