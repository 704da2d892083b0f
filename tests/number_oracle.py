"""Awkward numbers of each type, and ways to ask minidb and PostgreSQL the same question about them."""

import psycopg
from hypothesis import settings
from hypothesis import strategies as st

from minidb.features.numeric.type import EXACT, INFINITY, NAN, NUMERIC
from minidb.kernel.errors import SqlError
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT

NUMBERS = (SMALLINT, INTEGER, BIGINT, NUMERIC, REAL, DOUBLE)

briefly = settings(max_examples=settings.default.max_examples // 12)
"""For a test that runs once for each of many overloads."""


def _integers(sql_type):
    edges = [sql_type.low, sql_type.low + 1, sql_type.high, -1, 0, 1, 2, 64]
    return st.sampled_from(edges) | st.integers(-40, 40) | st.integers(sql_type.low, sql_type.high)


def _floats(width):
    return st.floats(width=width) | st.floats(-8, 8, width=width) | st.integers(-9, 9).map(lambda halves: halves / 2)


def _decimals(digits, scales):
    return st.builds(lambda digits, scale: EXACT.scaleb(digits, -scale), digits, scales)


_DIGITS = _integers(BIGINT) | st.integers(-100_000, 100_000)
VALUES = {
    BOOLEAN: st.booleans(),
    **{sql_type: _integers(sql_type) for sql_type in (SMALLINT, INTEGER, BIGINT)},
    REAL: _floats(32),
    DOUBLE: _floats(64),
    NUMERIC: st.one_of(
        _decimals(st.integers(-30, 30), st.integers(0, 1)),
        _decimals(_DIGITS, st.integers(0, 20)),
        _decimals(st.integers(-(10**40), 10**40), st.integers(0, 45)),
        st.sampled_from([NAN, INFINITY, -INFINITY]),
    ),
}


def value_lists(sql_type, size):
    """Numerics often come with one scale, so that their column is packed."""
    mixed = st.lists(VALUES[sql_type], min_size=size, max_size=size)
    if sql_type != NUMERIC:
        return mixed
    digits = st.lists(_DIGITS, min_size=size, max_size=size)
    return mixed | st.builds(
        lambda digits, scale: [EXACT.scaleb(item, -scale) for item in digits],
        digits,
        st.integers(0, 4) | st.integers(0, 18),
    )


def literal(sql_type, value):
    return f"'{value}'::{sql_type}"


def texts(column):
    """Each row as it would be sent, which must also be how its single value prints."""
    sent = column.with_none([text.decode() for text in column.type.format_all(column).tolist()])
    assert sent == [None if value is None else column.type.format(value) for value in column.to_list()]
    assert not column.is_packed or column.values.dtype == column.type.dtype
    return sent


def ours(compute, *arguments):
    """The texts of the column that `compute` gives, or the SQLSTATE."""
    try:
        return texts(compute(*arguments))
    except SqlError as error:
        return str(error.state)


def theirs(postgres, sql):
    """The texts of the query's first column, or the SQLSTATE."""
    try:
        result = postgres.execute(sql).pgresult
    except psycopg.Error as error:
        return error.sqlstate
    return [(value := result.get_value(row, 0)) and value.decode() for row in range(result.ntuples)]
