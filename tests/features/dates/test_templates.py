"""to_char of numbers, and to_timestamp, against PostgreSQL. minidb may refuse a template, but never misread it."""

from hypothesis import given
from hypothesis import strategies as st

import minidb
from tests.datetime_oracle import oracle


def joined(*choices):
    return st.tuples(*map(st.sampled_from, choices)).map("".join)


NUMBER_TEMPLATES = joined(
    ["", "FM"],
    ["", "", "$", "L", '"no. "'],
    ["", "", "", "S", "MI"],
    ["9", "0", "999", "990", "099", "9,999", "0G000", "9,999,999"],
    ["", ".9", ".00", "D09", ".990"],
    ["", "", "", "S", "MI", "PR", "%"],
)
NUMBERS = st.builds("{}e{}".format, st.integers(-1300, 1300) | st.integers(-(10**7), 10**7), st.integers(-4, 1))
DATE_TEMPLATES = ["YYYY-MM-DD", "DD/MM/YY", "YYYYMMDD", "Mon DD, YYYY", "FMDD FMMonth YYYY", "YYYY-MM-DD HH24:MI:SS.MS"]
DATE_TEMPLATES += ["Dy DDth Mon YYYY BC", "HH12:MI AM", "MM YYYY"]


def check_answered_alike(db, ask, expression):
    try:
        (answer,) = db.execute(f"SELECT ({expression})::text").fetchone()
    except minidb.Error as error:
        answer = f"ERROR {error.sqlstate}"
    assert answer in ("ERROR 0A000", *ask(expression)), expression


def test_numbers_are_printed_as_in_postgres(postgres, db):
    ask = oracle(postgres)

    @given(NUMBERS, st.sampled_from(["numeric", "numeric", "int", "float8", "real"]), NUMBER_TEMPLATES)
    def check(number, type_name, template):
        check_answered_alike(db, ask, f"to_char(({number})::{type_name}, '{template}')")

    check()


def test_timestamps_are_read_as_in_postgres(postgres, db):
    ask = oracle(postgres)

    @given(st.datetimes(), st.sampled_from(DATE_TEMPLATES), st.none() | st.sampled_from(DATE_TEMPLATES))
    def check(moment, template, other):
        check_answered_alike(
            db, ask, f"to_timestamp(to_char(TIMESTAMP '{moment}', '{template}'), '{other or template}')"
        )

    check()
