"""Every function, cast and aggregate over numbers, called directly and compared with PostgreSQL."""

import decimal
from itertools import chain, islice

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minidb
from minidb.features.mathematics.numerics import MAX_FACTORIAL
from minidb.features.numeric import functions as numerics
from minidb.features.numeric.functions import to_numeric
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.expressions.functions import floats, integers
from minidb.kernel.expressions.registry import CASTS, OVERLOADS, Aggregate, Coercion, Function, Groups, find_overload
from minidb.kernel.types.base import Column, concatenate
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER
from tests.number_oracle import NUMBERS, VALUES, briefly, literal, ours, texts, theirs, value_lists

ROWS = 6
SIGNATURES = [
    signature
    for signature in chain.from_iterable(OVERLOADS.values())
    if signature.parameters and {*signature.parameters, signature.returns} <= {*NUMBERS}
    if not signature.name.startswith("mysql_")  # tests/tools/mysql compares these with MariaDB
]
FUNCTIONS = [signature for signature in SIGNATURES if isinstance(signature, Function)]
SUMS = [item for item in SIGNATURES if isinstance(item, Aggregate) and "register_total" in repr(item.finish)]
NUMBER_CASTS = [pair for pair in CASTS if {*pair} <= {*VALUES}]


def describe(signature):
    return f"{signature.name}({','.join(parameter.short_name for parameter in signature.parameters)})"


def call(name, arguments):
    if name[0].isalpha():
        return f"{name}({', '.join(arguments)})"
    return f" {name} ".join(arguments) if len(arguments) == 2 else f"{name} {arguments[0]}"


def hostile_context():
    """One in which any arithmetic with Decimal's operators raises."""
    return decimal.localcontext(decimal.Context(prec=1, Emax=1, Emin=-1, traps=list(decimal.getcontext().traps)))


def check(postgres, compute, spell, types, returns, lists):
    """Each row alone and as a constant, then the rows that do not fail together: packed, unpacked and none at all."""

    def run(columns):
        with hostile_context():
            result = compute(*columns)
        assert result.type == returns
        return result

    good, answers = [], []
    for row in zip(*lists, strict=True):
        sql = "SELECT " + spell(list(map(literal, types, row)))
        expected = theirs(postgres, sql)
        alone = [sql_type.encode([value]) for sql_type, value in zip(types, row, strict=True)]
        assert ours(run, alone) == expected, sql
        if isinstance(expected, list):
            assert ours(run, [column.repeat(2) for column in alone]) == expected * 2, sql
            good.append(row)
            answers += expected
    together = [sql_type.encode([row[index] for row in good]) for index, sql_type in enumerate(types)]
    assert ours(run, together) == answers
    assert ours(run, [NUMERIC.unpack(column) if column.type == NUMERIC else column for column in together]) == answers
    assert ours(run, [column[:0] for column in together]) == []


@pytest.mark.parametrize("function", FUNCTIONS, ids=describe)
@briefly
@given(data=st.data())
def test_function(postgres, function, data):
    def compute(*columns):
        return function.body(*columns, **({"rows": len(columns[0])} if function.extras else {}))

    lists = [data.draw(value_lists(parameter, ROWS)) for parameter in function.parameters]
    if function.name == "factorial":  # thousands of digits take a while
        lists = [[value % 500 if 0 < value <= MAX_FACTORIAL else value for value in lists[0]]]
    if describe(function) == "exp(numeric)":  # PostgreSQL is no oracle for tiny values, as a test below shows
        lists = [[decimal.Decimal(0) if value and abs(float(value)) < 1e-6 else value for value in lists[0]]]
    if function.name == "width_bucket":  # with the largest count, PostgreSQL's result can wrap around
        lists[3] = [count and min(count, 2**31 - 2) for count in lists[3]]
    check(postgres, compute, lambda items: call(function.name, items), function.parameters, function.returns, lists)


def test_a_bucket_that_rounding_puts_out_of_range_is_refused(db):
    with pytest.raises(minidb.DataError, match="integer out of range"):
        db.execute("SELECT width_bucket(1::float8, 9904111799535248, 0, 2147483647)")


def test_exp_is_rounded_correctly_where_postgres_is_not(db):
    """The exact value is 0.99999999000000004999..., which PostgreSQL rounds up."""
    assert db.execute("SELECT exp(-0.00000001)::text").fetchall() == [("0.9999999900000000",)]


@pytest.mark.parametrize(("source", "target"), NUMBER_CASTS, ids=str)
@briefly
@given(data=st.data())
def test_cast(postgres, source, target, data):
    lists = [data.draw(value_lists(source, ROWS))]
    check(postgres, CASTS[source, target][1], lambda items: f"{items[0]}::{target}", [source], target, lists)


@pytest.mark.parametrize("divisor", [1, 2, 7, 64, -1, -8])
@pytest.mark.parametrize("first", [0, -100])
@pytest.mark.parametrize("name", ["/", "%"])
def test_heap_column_over_a_constant(postgres, name, first, divisor):
    page = np.zeros(200, [("flag", "?"), ("id", "i4")])
    page["id"] = np.arange(first, first + 200)
    page.flags.writeable = False
    columns = Column(INTEGER, page["id"]), INTEGER.encode([divisor]).repeat(200)
    expected = theirs(postgres, f"SELECT id {name} {divisor} FROM generate_series({first}, {first + 199}) id")
    assert ours(find_overload(name, (INTEGER, INTEGER)).body, *columns) == expected


def test_result_types(postgres):
    for signature in FUNCTIONS + SUMS:
        arguments = [f"NULL::{parameter}" for parameter in signature.parameters]
        assert theirs(postgres, f"SELECT pg_typeof({call(signature.name, arguments)})") == [signature.returns.name]


def test_coercions(postgres):
    letters = {Coercion.IMPLICIT: "i", Coercion.ASSIGNMENT: "a", Coercion.EXPLICIT: "e"}
    oids = tuple(sql_type.oid for sql_type in VALUES)
    listed = f"castsource IN {oids} AND casttarget IN {oids} AND castsource <> casttarget"
    expected = postgres.execute(f"SELECT castsource, casttarget, castcontext FROM pg_cast WHERE {listed}")
    assert {(pair[0].oid, pair[1].oid, letters[CASTS[pair][0]]) for pair in NUMBER_CASTS} == set(expected)


def aggregate(function, parts, count):
    """Reduce each part, a pair of group numbers and values, and then merge them."""
    (sql_type,) = function.parameters
    with hostile_context():
        states = [function.start(Groups(np.array(rows, int), count), sql_type.encode(values)) for rows, values in parts]
        stacked = [concatenate(columns) for columns in zip(*states, strict=True)]
        return function.finish(*function.merge(Groups(np.tile(np.arange(count), len(parts)), count), *stacked))


@pytest.mark.parametrize("function", SUMS, ids=describe)
@briefly
@given(data=st.data(), count=st.integers(1, 4))
def test_aggregate(postgres, function, data, count):
    (sql_type,) = function.parameters
    groups = st.lists(st.integers(0, count - 1), min_size=4, max_size=4)
    parts = [(data.draw(groups), data.draw(value_lists(sql_type, 4))) for _ in range(2)]
    if isinstance(sql_type, FloatType):  # merging changes the last digits, and which step overflows
        parts = [(parts[0][0], [value % 1e18 if 1e18 < abs(value) < np.inf else value for value in parts[0][1]])]
        parts = [(rows, sql_type.encode(values).to_list()) for rows, values in parts]
    rows = ", ".join(f"({group}, {literal(sql_type, x)})" for part in parts for group, x in zip(*part, strict=True))
    of_group = f"SELECT {function.name}(x) FROM (VALUES {rows}) t (g, x) WHERE g = wanted"
    expected = theirs(postgres, f"SELECT ({of_group}) FROM generate_series(0, {count - 1}) wanted")
    assert ours(aggregate, function, [*parts, ([], [])], count) == expected


@pytest.mark.parametrize("function", SUMS, ids=describe)
def test_aggregate_of_no_groups(function):
    assert texts(aggregate(function, [([], [])], 0)) == []


def test_float_variance_merges_far_from_zero():
    values = 1e9 + np.random.default_rng(1).random(300)
    parts = [([0] * len(part), part) for part in np.split(values, [1, 100])]
    variance = find_overload("variance", (floats.DOUBLE,))
    assert aggregate(variance, parts, 1).to_list() == [pytest.approx(values.var(ddof=1), rel=1e-5)]


@pytest.mark.parametrize(("name", "values"), [("sum", [1e308, 1e308]), ("variance", [1e200, -1e200])])
def test_float_aggregates_overflow(name, values):
    assert ours(aggregate, find_overload(name, (floats.DOUBLE,)), [([0, 0], values)], 1) == "22003"


@pytest.mark.parametrize("sql_type", [INTEGER, BIGINT, NUMERIC], ids=str)
@given(data=st.data())
def test_series(postgres, sql_type, data):
    arguments = data.draw(st.lists(VALUES[sql_type], min_size=2, max_size=3))
    series = find_overload("generate_series", (sql_type,) * len(arguments)).body(*arguments)
    sql = f"SELECT {call('generate_series', [literal(sql_type, value) for value in arguments])} LIMIT 50"
    assert ours(lambda: next(series, sql_type.encode([]))[:50]) == theirs(postgres, sql)


def test_long_series_come_in_batches():
    start = BIGINT.high - 3 * BATCH_ROWS
    columns = list(islice(integers.generate_series(BIGINT, start, BIGINT.high), 10))
    assert list(map(len, columns)) == [BATCH_ROWS] * 3 + [1]
    assert concatenate(columns).to_list() == list(range(start, BIGINT.high + 1))


def test_money_arithmetic_stays_packed():
    prices, rates = NUMERIC.parse_all(np.array([b"19.99", b"-5.00"])), NUMERIC.parse_all(np.array([b"0.5", b"1.5"]))
    result = numerics.multiply(prices, numerics.subtract(to_numeric(INTEGER.encode([1, 1])), rates))
    assert (result.values.tolist(), result.scale) == ([9995, 2500], 3)
