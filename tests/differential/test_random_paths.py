"""Random queries that indexes can answer give the same rows with every kind of path, without any, and on PostgreSQL.

The queries of `queries.py` seldom name the columns of an index in its order. These always do.
"""

import pytest
from attrs import frozen
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.differential.engines import difference
from tests.differential.plans import PLANS, planning
from tests.differential.queries import CONSTANTS
from tests.differential.schemas import COLUMNS, schemas
from tests.differential.test_random_queries import answer, load

pytestmark = pytest.mark.timeout(0)

WITH_INDEXES = PLANS["indexes"] | {"enable_decorrelation": "off"}
SETTINGS = {
    "naive": PLANS["naive"],
    "rows": WITH_INDEXES | {"debug_row_executor": "on"},
    "batches": WITH_INDEXES | {"enable_row_executor": "off"},
}
DIRECTIONS = ["", "", " DESC", " DESC", " NULLS FIRST", " DESC NULLS LAST"]
INDEX_COLUMNS = st.lists(st.sampled_from("aaaabbbbdddnnffxxyyvejum"), min_size=1, max_size=3, unique=True)
PREDICATES = ["", "", "", " WHERE b <> 1", " WHERE a > 0", " WHERE x IS NOT NULL"]


@frozen
class Writer:
    """It writes queries that read the table `t` through the columns of its indexes. The outer table, if any, is `o`."""

    draw: object
    indexes: list

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def value(self, column, is_correlated):
        if is_correlated and self.pick([True, True, False]):
            return "o." + self.pick([other for other in COLUMNS if COLUMNS[other] == COLUMNS[column]])
        return self.pick(CONSTANTS[COLUMNS[column]])

    def key_range(self, columns, is_correlated):
        def value(column):
            return self.value(column, is_correlated)

        *first, last = columns = columns[: self.pick(range(1, len(columns) + 1))]
        operator = self.pick(["<", "<=", ">", ">=", "="])
        if first and self.pick([True, False, False]):
            return f"({', '.join(f't.{each}' for each in columns)}) {operator} ({', '.join(map(value, columns))})"
        parts = [
            self.pick([f"t.{each} = {value(each)}"] * 3 + [f"t.{each} IN ({value(each)}, {value(each)})"])
            for each in first
        ]
        ends = [f"{operator} {value(last)}", f"BETWEEN {value(last)} AND {value(last)}", "IS NOT NULL"]
        return " AND ".join([*parts, f"t.{last} {self.pick([ends[0], *ends])}"])

    def condition(self, columns, is_correlated=False):
        one = self.key_range(columns, is_correlated)
        match self.pick(["one", "one", "either", "filtered", "computed", "none"]):
            case "either":
                return f"{one} OR {self.key_range(self.pick([columns, *self.indexes]), is_correlated)}"
            case "filtered":
                return f"{one} AND t.b <> 1"
            case "computed":
                return f"length(t.x) {self.pick(['=', '>', '<='])} {self.value('a', is_correlated)}"
            case "none" if not is_correlated:
                return "true"
        return one

    def order(self, columns):
        keys = columns[self.pick([0, 0, len(columns) - 1]) :] + self.pick([[], [], ["b"]])
        direction = self.pick(DIRECTIONS)
        order = ", ".join(f"t.{key}{self.pick([direction] * 9 + DIRECTIONS[1:])}" for key in keys)
        return ", ".join(f"t.{key}" for key in keys), order

    def query(self):
        """Return the text, and whether the order of its rows counts. Rows that tie in the order look the same."""
        columns = self.pick(self.indexes)
        extreme = f"{self.pick(['min', 'max'])}(t.{self.pick(columns)})"
        match self.pick(["order", "order", "order", "extremes", "filter", "join", "join", "subquery"]):
            case "order":
                keys, order = self.order(columns)
                limit = self.pick(["", "LIMIT 1", "LIMIT 4", "LIMIT 3 OFFSET 2", "LIMIT 5 FOR UPDATE"])
                return f"SELECT {keys} FROM t WHERE {self.condition(columns)} ORDER BY {order} {limit}", True
            case "extremes":
                return f"SELECT {extreme}, max(t.{columns[0]}) FROM t WHERE {self.condition(columns)}", False
            case "filter":
                return f"SELECT * FROM t WHERE {self.condition(columns)}", False
            case "join":
                join = self.pick(["JOIN", "LEFT JOIN"])
                return f"SELECT * FROM t AS o {join} t ON {self.condition(columns, True)}", False
        source = f"FROM t WHERE {self.condition(columns, True)}"
        first = f"SELECT t.{columns[0]} {source} ORDER BY 1{self.pick(DIRECTIONS)} LIMIT 1"
        return f"SELECT o.a, ({first}), (SELECT {extreme} {source}), EXISTS (SELECT {source}) FROM t AS o", False


@st.composite
def cases(draw):
    """The table has three indexes besides any of its own, which may be partial, and some dead versions."""
    indexes = draw(st.lists(INDEX_COLUMNS, min_size=2, max_size=2))
    statements = [draw(schemas(["t"], batches=[[8, 8], [16]])), "UPDATE t SET f = f WHERE b > 0"]
    keys = [f"({', '.join(columns)})" for columns in (*indexes, ["length(x)"])]
    statements[1:1] = [f"CREATE INDEX ON t {each}{draw(st.sampled_from(PREDICATES))}" for each in keys]
    schema = ";\n".join(statements)
    writer = Writer(draw, indexes)
    return schema, [writer.query() for _ in range(6)]


@settings(max_examples=settings().max_examples // 4)
@given(cases())
def test_every_path_gives_the_rows_that_postgres_does(engine, oracle, case):
    schema, queries = case
    load(schema, engine, oracle)
    expected = [answer(oracle, sql, schema) for sql, _ in queries]
    for name, switches in SETTINGS.items():
        with planning(engine, switches):
            for (sql, ordered), rows in zip(queries, expected, strict=True):
                fault = difference(rows, answer(engine, sql, schema), ordered)
                assert not fault, f"{sql}\nplanned as {name}: {fault}"
