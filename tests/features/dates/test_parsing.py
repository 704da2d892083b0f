"""Dates, times, timestamps and intervals to and from text."""

import datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.dates.calendar import day_number, iso_year_and_week, year_month_day
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.types import DATE, TIME, TIMESTAMP, TIMESTAMPTZ
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import NeedsSessionError, bytes_array
from tests.datetime_oracle import VALUES, attempt, literal, oracle

DATES = """1999-01-08|1999-1-8|1/8/1999|1/8/99|01-02-03|2021/1/1|1999.01.08|19990108|990108|January 8, 1999|8 Jan 1999
|1999-Jan-08|Jan-08-1999|08-Jan-99|1999 sept 8|Friday, Jan 8 1999|0099-01-08 BC|January 8, 99 BC|4714-11-24 BC
|12345-06-07|2000-02-29|2021-03-14|2021-11-07"""
CLOCKS = """04:05|4:5:6|04:05:06.789|02:30|01:30|040506|0405|04:05 PM|12:00 am|12:30PM|24:00:00|23:59:60|05:06.5
|00:00:00.0000005|00:00:00.0000015|23:59:59.9999999|allballs"""
ZONES = "|Z|+02|-0830|+05:30| -1:02:03| +3| UTC| pst| CET| America/New_York| europe/dublin| Etc/GMT+5"
INTERVALS = """1|1.5|.5 s|1 day|-1 day +2 hours|@ 1 year 2 mons 3 days 04:05:06 ago|1y 2mon 3w 4d5h6m7s
|1.5 years|1.99 years
|1.75 months|-1.3 weeks|0.0001 days|2 decades 3 centuries 1.5 millennia|3 msecs 4 microseconds|0.5 us|1.5 us|1-2|-1-2
|1 2:03:04|-1 -2:03|1-2 3 4:05:06.7|1 2 hours|100:00|- 1 minute|1:02.5|1 day, 2 hours|1 DAY AGO|P1Y2M3DT4H5M6.5S|P1.5W
|PT-36H|P0.5Y|P0001-02-03T04:05:06|2147483647 days|-2147483648 months|9223372036854775807 us|2562047788:00:54.775807
|2147483648 days|9223372036854775808 us|1:60|1-12|1 day 1 day|1 2|1:00 1 hour|1.5 s 1 ms|1 fortnight|day||P|ago|1 qtr"""
BAD_MOMENTS = """|x|2021-02-29|2021-13-01|0000-01-01|13/1/2021|2021-01|2021-01-01 25:00|2021-01-01 24:00:01
|2021-01-01 1:60|2021-01-01 13:00 PM|2021-01-01 1:00+16|2021-01-01 1:00 Mars/Olympus|2021-01-01 1:00 2:00|4714-11-23 BC
|5874898-01-01|294277-01-01|99999999999-01-01|2021-01-01 nonsense|\N{FULLWIDTH DIGIT TWO}021-01-01
|10:00|epoch| Infinity |-infinity"""


def choices(text):
    return text.replace("\n", "").split("|")


def both_readings(ask, sql_type, texts):
    sql_type = sql_type.in_session(Settings().changed("timezone", "UTC"))
    ours = [attempt(lambda text=text: sql_type.format(sql_type.parse(text))) for text in texts]
    theirs = ask(*(f"'{text}'::{sql_type.short_name}" for text in texts))
    return dict(zip(texts, ours, strict=True)), dict(zip(texts, theirs, strict=True))


def test_the_calendar_agrees_with_pythons_over_a_whole_cycle():
    days = np.arange(-50_000, 100_000, 3)
    dates = [datetime.date(2000, 1, 1) + datetime.timedelta(day) for day in days.tolist()]
    assert np.transpose(year_month_day(days)).tolist() == [[date.year, date.month, date.day] for date in dates]
    assert np.transpose(iso_year_and_week(days)).tolist() == [list(date.isocalendar()[:2]) for date in dates]
    assert (day_number(*year_month_day(days)) == days).all()


@pytest.mark.parametrize("sql_type", [DATE, TIMESTAMP, TIMESTAMPTZ], ids=str)
def test_dates_and_timestamps_are_read_as_postgres_reads_them(postgres, sql_type):
    texts = choices(DATES) + choices(BAD_MOMENTS) + [f"{date} 01:30 US/Eastern" for date in choices(DATES)]
    texts += [f"2021-03-14 {clock}{zone}" for clock in choices(CLOCKS)[:7] for zone in choices(ZONES)]
    texts += [f"1999-01-08 {clock}" for clock in choices(CLOCKS)]
    texts += ["1999-01-08T04:05:06Z", "19990108T040506", "Fri Jan 8 04:05:06 1999 PST", "1999-01-08 +02"]
    texts += ["2021-01-01 10:00 UTC+3"]
    ours, theirs = both_readings(oracle(postgres), sql_type, texts)
    assert ours == theirs


def test_times_and_intervals_are_read_as_postgres_reads_them(postgres):
    ask = oracle(postgres)
    times = [*choices(CLOCKS), "04:05+02", "T04:05", "1999-01-08 04:05", "1999-02-30 04:05", "1999-01-08", "25:00", "4"]
    for sql_type, texts in (TIME, times), (INTERVAL, choices(INTERVALS)):
        ours, theirs = both_readings(ask, sql_type, texts)
        assert ours == theirs


MOMENT_PIECES = choices(f"{DATES}|{CLOCKS}|{ZONES}|jan|Dec|1|08|12|31|70|123|1999|T|BC|pm|mon|at|1.5|-")
INTERVAL_PIECES = choices("1|2|0|30|1.5|0.33|.7|-|+|-4|1-2|3:04|1:2:3.5|day|d|mons|y|h|m|s|ms|us|w|c|ago|@|P|T|Y|M|D|H")


@pytest.mark.parametrize("sql_type", VALUES, ids=str)
def test_no_jumble_of_pieces_is_given_another_value_than_postgres_gives(postgres, sql_type):
    ask = oracle(postgres)
    pieces = st.sampled_from(INTERVAL_PIECES if sql_type == INTERVAL else MOMENT_PIECES)
    gaps = st.sampled_from([" ", " ", " ", " ", "", "", ",", "-", "/", "."])

    @given(st.lists(st.lists(st.tuples(pieces, gaps).map("".join), min_size=1, max_size=5), min_size=4, max_size=4))
    def check(jumbles):
        ours, theirs = both_readings(ask, sql_type, ["".join(jumble)[:-1] for jumble in jumbles])
        for text in ours:
            assert ours[text] == theirs[text] or "ERROR" in ours[text] + theirs[text], text

    check()


@pytest.mark.parametrize("text", ["990108-123", "8 Jan 1999-04:05", "1999-008", "2021-01-01 10:00 ABC+3"])
def test_forms_that_postgres_reads_in_its_own_way_are_refused(text):
    assert str(attempt(lambda: TIMESTAMPTZ.parse(text))).startswith("ERROR")


@pytest.mark.parametrize("word", ["now", "today", "Tomorrow", "yesterday 10:00"])
def test_words_that_need_the_clock_ask_for_it(word):
    with pytest.raises(NeedsSessionError):
        TIMESTAMP.parse(word)


@pytest.mark.parametrize("sql_type", VALUES, ids=str)
def test_values_print_as_in_postgres_and_read_back(postgres, sql_type):
    ask = oracle(postgres)

    @given(st.lists(VALUES[sql_type], max_size=5), st.sampled_from(["UTC", "Europe/Paris", "America/St_Johns"]))
    def check(values, zone):
        postgres.execute(f"SET TIME ZONE '{zone}'")
        texts = sql_type.in_session(Settings().changed("timezone", zone)).format_all(sql_type.column(values))
        assert [text.decode() for text in texts] == ask(*(literal(sql_type, value) for value in values))
        assert sql_type.parse_all(texts).to_list() == values

    check()


@pytest.mark.parametrize("sql_type", [DATE, TIMESTAMP, TIMESTAMPTZ], ids=str)
@given(st.integers(0, 28), st.sampled_from(["", *"0123469 -:.Té"]), st.integers(0, 29), st.sampled_from(["", "+00"]))
def test_reading_a_column_agrees_with_reading_each_value(sql_type, place, character, length, suffix):
    sql_type = sql_type.in_session(Settings().changed("timezone", "Europe/Paris"))
    model = "2024-02-29 23:50:50.1234567"
    text = (model[:place] + character + model[place + 1 :])[:length] + suffix
    texts = bytes_array([b"2000-01-01", text.encode()])
    assert attempt(lambda: sql_type.parse_all(texts).to_list()) == attempt(
        lambda: [sql_type.parse(item.decode()) for item in texts]
    )


@pytest.mark.parametrize("sql_type", [TIME, TIMESTAMP, INTERVAL], ids=str)
def test_precision_rounds_as_in_postgres(postgres, sql_type):
    ask = oracle(postgres)
    prefixes = {TIME: [""], TIMESTAMP: ["1999-12-31 ", "2020-01-01 "], INTERVAL: ["", "1 mon -"]}[sql_type]
    texts = [f"{prefix}23:59:59.{digits}" for prefix in prefixes for digits in ("5", "499999", "125", "999995")]
    texts += ["infinity", "-infinity"] * (sql_type == TIMESTAMP)
    for precision in range(8):
        fitted = sql_type.modified((precision,)).fit(sql_type.parse_all(np.array(texts, "S")), explicit=True)
        expected = ask(*(f"'{text}'::{sql_type.short_name}({precision})" for text in texts))
        assert list(map(sql_type.format, fitted.to_list())) == expected


@given(VALUES[INTERVAL], VALUES[INTERVAL])
def test_intervals_compare_by_their_length(left, right):
    keys = INTERVAL.comparable(INTERVAL.column([left]), INTERVAL.column([right]))
    assert [key.tolist() for key in keys] == [[left.length], [right.length]]
