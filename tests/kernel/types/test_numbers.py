"""Reading, printing and ordering the six number types."""

import decimal
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError
from minidb.kernel.types.base import object_array
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import format_digits
from tests.number_oracle import NUMBERS, briefly, literal, ours, texts, theirs, value_lists

each_type = pytest.mark.parametrize("sql_type", NUMBERS, ids=str)

WORDS = """
    0 -0 +7 007 - + . 1. .5 -.5 -0.00 1.2.3 1-2 --1 1_000 ١٢ 1e 1e3 1E-3 1e+ e1 0x1F 0x 0x1.8p1 0x1p9999
    nan NaN inf -Infinity +inf infinit 32767 32768 -32768 -32769 2147483648 99999999999x 32768x
    9223372036854775807 9223372036854775808 -9223372036854775808 0.1234567890123456789 1e23 5e-324 2e-324
    1e309 1e309x 1e-45 1e-46 3.4028235e38 3.4028236e38 1e1000000 0e1000000 1e-16383 1e-16384 1e99999999999999999999
"""
AWKWARD = [
    *WORDS.split(),
    *["", " ", " 12\t\n", "1 2", "\u00a01", "1e 2", "0" * 5000 + "1", "9" * 5000],
    *["16777217.0000000000001", "16777218.9999999999999", "16777217"],  # rounding twice gets the first two wrong
]


def check_input(postgres, sql_type, text):
    expected = theirs(postgres, f"SELECT {literal(sql_type, text)}")
    assert ours(lambda: sql_type.encode([sql_type.parse(text)])) == expected, text
    for array in np.array([text.encode()]), object_array([text.encode()]):
        assert ours(sql_type.parse_all, array) == expected, text


@each_type
def test_awkward_input(postgres, sql_type):
    for text in AWKWARD:
        check_input(postgres, sql_type, text)


@each_type
@given(text=st.text("0011259.-+e ", max_size=8))
def test_any_input(postgres, sql_type, text):
    check_input(postgres, sql_type, text)


@each_type
@briefly
@given(data=st.data())
def test_columns_print_and_read_back(postgres, sql_type, data):
    values = data.draw(value_lists(sql_type, 20))
    column = sql_type.encode(values)
    rows = ", ".join(f"({literal(sql_type, value)})" for value in values)
    assert texts(column) == theirs(postgres, f"VALUES {rows}")
    assert texts(sql_type.parse_all(sql_type.format_all(column))) == texts(column)


@pytest.mark.parametrize("sql_type", [REAL, DOUBLE], ids=str)
def test_floats_print_their_shortest_digits(postgres, sql_type):
    random = np.random.default_rng(1)
    values = [
        *(random.random(3000) * 10.0 ** random.integers(-8, 25, 3000)),
        *(2.0 ** np.arange(-140, 128)),
        *(digits * 10.0**exponent for digits in range(1, 100) for exponent in range(4, 26)),
    ]
    column = sql_type.encode(values)
    array = ",".join(map(str, column.to_list()))
    assert texts(column) == theirs(postgres, f"SELECT unnest('{{{array}}}'::{sql_type}[])")


@given(st.lists(st.integers(-(2**63), 2**63 - 1)), st.integers(0, 18))
def test_digits_match_decimal(values, scale):
    strided = np.array(values, np.int64).repeat(2)[::2]
    assert format_digits(strided, scale).tolist() == [f"{Decimal(value).scaleb(-scale):f}".encode() for value in values]


@each_type
@given(data=st.data())
def test_order_within_and_between_columns(postgres, sql_type, data):
    first, second = data.draw(value_lists(sql_type, 3)), data.draw(value_lists(sql_type, 3))
    keys = np.concatenate(sql_type.comparable(sql_type.encode(first), sql_type.encode(second)))
    rows = ", ".join(f"({row}, {literal(sql_type, value)})" for row, value in enumerate(first + second))
    expected = theirs(postgres, f"SELECT dense_rank() OVER (ORDER BY x) - 1 FROM (VALUES {rows}) t (i, x) ORDER BY i")
    assert list(map(str, np.unique(keys, return_inverse=True)[1])) == expected


@given(value_lists(NUMERIC, 2), st.integers(0, 25), st.integers(-20, 22))
def test_numeric_modifiers(postgres, values, precision, scale):
    rows = ", ".join(f"({literal(NUMERIC, value)})" for value in values)
    expected = theirs(postgres, f"SELECT x::numeric({precision}, {scale}) FROM (VALUES {rows}) t (x)")
    assert ours(lambda: NUMERIC.modified((precision, scale)).fit(NUMERIC.encode(values), False)) == expected


@pytest.mark.parametrize("modifiers", [(5,), (10, 2), (3, -2), (1000, -1000)])
def test_numeric_typmod(postgres, modifiers):
    sql_type = NUMERIC.modified(modifiers)
    assert sql_type.typmod == postgres.execute(f"SELECT 0::{sql_type}").pgresult.fmod(0)


def test_numerics_pack_only_with_one_scale_and_few_digits():
    assert NUMERIC.column([Decimal("1.50"), None, Decimal("-0.00")]).values.tolist() == [150, 150, 0]
    for unpackable in ["1.5", "1.50"], ["1", "NaN"], ["9223372036854775808"]:
        assert not NUMERIC.encode(list(map(Decimal, unpackable))).is_packed


def test_decimals_from_python_are_made_canonical():
    column = NUMERIC.encode(list(map(Decimal, ["1E+3", "-0.0", "-sNaN", "1E-30"])))
    assert texts(column) == ["1000", "0.0", "NaN", "0." + "0" * 29 + "1"]
    assert texts(NUMERIC.encode([NUMERIC.load_object(NUMERIC.dump_object(item)) for item in column.values])) == texts(
        column
    )
    with pytest.raises(SqlError, match="overflows"):
        NUMERIC.encode([Decimal("1E+999999999")])


def test_the_threads_decimal_context_plays_no_part():
    with decimal.localcontext(decimal.Context(prec=1, Emax=1, Emin=-1, traps=list(decimal.getcontext().traps))):
        column = NUMERIC.encode([NUMERIC.parse("12345.675"), NUMERIC.parse("-1e-3")])
        assert texts(NUMERIC.modified((9, 2)).fit(NUMERIC.unpack(column), False)) == ["12345.68", "0.00"]
        assert REAL.parse("0.1") == float(np.float32(0.1))
