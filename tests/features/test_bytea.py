import psycopg
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.bytea import BYTEA
from minidb.kernel.errors import SqlError

FRAGMENTS = ["\\", "\\\\", "\\000", "\\377", "\\400", "x", "0", "7", "a", "F", "00", "1f", " ", "\n", "\f", "é"]


@given(st.lists(st.binary(max_size=200) | st.sampled_from([b"", b"\0", b"a\0\0"])))
def test_columns_survive_the_trip_through_text(values):
    column = BYTEA.parse_all(BYTEA.format_all(BYTEA.column(values)))
    assert column.to_list() == values
    assert not column.is_packed


@given(st.sampled_from(["", "\\x"]), st.lists(st.sampled_from(FRAGMENTS), max_size=5).map("".join))
def test_input_and_output_are_postgresqls(postgres, prefix, rest):
    try:
        (expected,) = postgres.execute("SELECT %s::text::bytea::text", [prefix + rest]).fetchone()
    except psycopg.Error as error:
        expected = error.sqlstate, error.diag.message_primary
    try:
        got = BYTEA.format(BYTEA.parse(prefix + rest))
    except SqlError as error:
        got = error.state, error.message
    assert got == expected
