"""Random tables. They all have the same column names, but their types, keys, indexes and rows vary."""

from hypothesis import strategies as st

TABLES = ["r", "s", "t"]
COLUMNS = {"a": "integer", "b": "integer", "n": "numeric", "f": "float", "x": "text", "y": "text", "d": "date"}
"""The family of each column. Any two values of a family can be compared."""

SMALL = ["0", "1", "2", "3", "-1"]
WORDS = ["''", "'a'", "'b'", "'B'", "'ab'", "'é'", "'É'", "'日本'"]
DATES = ["date '2020-01-01'", "date '2020-02-29'", "date '1999-12-31'"]
FLOATS = ["0", "1", "2", "0.5", "'NaN'", "'-Infinity'", "1e30"]
VALUES = {
    "integer": {
        "integer": [*SMALL, "2147483647", "-2147483648"],
        "smallint": [*SMALL, "32767"],
        "bigint": [*SMALL, "9223372036854775807", "-9223372036854775808"],
    },
    "numeric": {
        "numeric(6, 2)": [*SMALL, "0.5", "9999.99"],
        "numeric": [*SMALL, "1.0", "0.5", "0.50", "1e25", "0.00000000000000000001"],
    },
    "float": {"float8": FLOATS, "real": FLOATS},
    "text": {
        "text": [*WORDS, "'a '", "'abcdefghi'", "'abcdefghj'", "repeat('é', 400)", "repeat('é', 400) || 'a'"],
        "varchar(3)": WORDS,
    },
    "date": {"date": [*DATES, "'0001-01-01'"], "timestamp": [*DATES, "'2020-01-01 12:00'"]},
}
"""For each family its types, and for each type few enough values that rows often match."""
KEYS = ["", ", PRIMARY KEY (a)", ", PRIMARY KEY (a, x)", ", UNIQUE (b)", ", UNIQUE (x, n)", ", UNIQUE (y)"]
ANY_CASE = " COLLATE any_case"
_IGNORING_CASE = "provider = icu, locale = 'und-u-ks-level2', deterministic = false"


@st.composite
def schemas(draw, names=TABLES, batches=([6], [10], [3, 4], [6, 6], [1], [])):
    """A script that makes and fills the tables. Each of `batches` has a number of rows for each INSERT of a table."""
    collation = draw(st.sampled_from(["", ' COLLATE "en-x-icu"', ANY_CASE]))
    tables = [statement for name in names for statement in draw(_tables(name, collation, batches))]
    return ";\n".join([f"CREATE COLLATION IF NOT EXISTS any_case ({_IGNORING_CASE})", *tables])


@st.composite
def _tables(draw, name, collation, batches):
    types = {column: draw(st.sampled_from(list(VALUES[family]))) for column, family in COLUMNS.items()}
    definitions = ", ".join(f"{column} {types[column]}{collation * (column == 'y')}" for column in COLUMNS)
    key = draw(st.sampled_from(KEYS))
    statements = [f"CREATE TABLE {name} ({definitions}{key})"]
    for columns in draw(st.lists(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=2), max_size=3)):
        statements.append(f"CREATE INDEX ON {name} ({', '.join(columns)})")

    def cells(column):
        is_required = "PRIMARY" in key and column in key.partition("(")[2]
        return st.sampled_from(VALUES[COLUMNS[column]][types[column]] + ["NULL"] * (0 if is_required else 2))

    for count in draw(st.sampled_from(batches)):  # a second INSERT may need a wider page
        rows = [f"({', '.join(draw(cells(column)) for column in COLUMNS)})" for _ in range(count)]
        statements.append(f"INSERT INTO {name} VALUES {', '.join(rows)} ON CONFLICT DO NOTHING")
    return statements + [f"ANALYZE {name}"] * draw(st.booleans())
