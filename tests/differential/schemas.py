"""Random tables. They all have the same column names, but their types, keys, indexes and rows vary."""

from hypothesis import strategies as st

TABLES = ["r", "s", "t"]
DRAWN = {"a": "integer", "b": "integer", "n": "numeric", "f": "float", "x": "text", "y": "text", "d": "date"}
COLUMNS = DRAWN | {"v": "array", "e": "enum", "j": "json", "u": "uuid", "m": "money"}
"""The family of each column. Any two values of a family can be compared."""

DERIVED = {
    "v": ("int[]", "CASE WHEN {row}b <> 3 THEN ARRAY[({row}a % 2)::int, ({row}b % 3)::int] END"),
    "e": ("grade", "(ARRAY['low', 'mid', 'high']::grade[])[({row}a % 4)::int]"),
    "j": ("jsonb", "jsonb_build_object('k', {row}b % 2, 'w', left({row}x, 1))"),
    "u": ("uuid", "md5(({row}b % 3)::text)::uuid"),
    "m": ("money", "({row}n % 10)::money"),
}
"""Drawing values is slow, so these columns are computed from the others: by an UPDATE, or as the rows are written."""

PRELUDE = f"""
    CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TYPE grade AS ENUM ('low', 'mid', 'high');
    CREATE DOMAIN tally AS integer CHECK (VALUE > -2);
    CREATE FUNCTION doubled(n numeric) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT n * 2';
    CREATE FUNCTION graded(n bigint) RETURNS grade LANGUAGE plpgsql AS $$
        BEGIN IF n > 1 THEN RETURN 'high'; ELSIF n IS NULL THEN RETURN NULL; END IF; RETURN 'low'; END $$;
    CREATE FUNCTION derive() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN {" ".join(f"NEW.{name} := {DERIVED[name][1].format(row='NEW.')};" for name in "ejum")} RETURN NEW; END $$
"""
"""A database runs this once, before any schema."""

SMALL = ["0", "1", "2", "3", "-1"]
WORDS = ["''", "'a'", "'b'", "'B'", "'ab'", "'é'", "'É'", "'日本'"]
DATES = ["date '2020-01-01'", "date '2020-02-29'", "date '1999-12-31'"]
FLOATS = ["0", "1", "2", "0.5", "'NaN'", "'-Infinity'", "1e30"]
VALUES = {
    "integer": {
        "integer": [*SMALL, "2147483647", "-2147483648"],
        "smallint": [*SMALL, "32767"],
        "tally": SMALL,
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
ODD_INDEXES = ["(length(x))", "(abs(f), a)", "(a) WHERE b > 0", "(x) WHERE a IS NOT NULL", "((b % 3)) WHERE n < 2"]


@st.composite
def schemas(draw, names=TABLES, batches=([6], [10], [3, 4], [6, 6], [1], [])):
    """A script that makes and fills the tables. Each of `batches` has a number of rows for each INSERT of a table."""
    collation = draw(st.sampled_from(["", ' COLLATE "en-x-icu"', ANY_CASE]))
    return ";\n".join(statement for name in names for statement in draw(_tables(name, collation, batches)))


@st.composite
def _tables(draw, name, collation, batches):
    types = {column: draw(st.sampled_from(list(VALUES[family]))) for column, family in DRAWN.items()}
    definitions = [f"{column} {types[column]}{collation * (column == 'y')}" for column in DRAWN]
    formulas = {column: formula.format(row="") for column, (_, formula) in DERIVED.items()}
    is_automatic = draw(st.sampled_from([False, False, True]))  # with a generated column and a trigger
    for column, (sql_type, _) in DERIVED.items():
        generated = f" GENERATED ALWAYS AS ({formulas[column]}) STORED" * (is_automatic and column == "v")
        definitions.append(f"{column} {sql_type}{generated}")

    key = draw(st.sampled_from(KEYS))
    statements = [f"CREATE TABLE {name} ({', '.join(definitions)}{key})"]
    if is_automatic:
        statements.append(f"CREATE TRIGGER derive BEFORE INSERT ON {name} FOR EACH ROW EXECUTE FUNCTION derive()")
    for columns in draw(st.lists(st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=2), max_size=3)):
        statements.append(f"CREATE INDEX ON {name} ({', '.join(columns)})")
    if odd_index := draw(st.sampled_from([None] * 5 + ODD_INDEXES)):
        statements.append(f"CREATE {draw(st.sampled_from(['', 'UNIQUE']))} INDEX ON {name} {odd_index}")

    def cells(column):
        is_required = "PRIMARY" in key and column in key.partition("(")[2]
        return st.sampled_from(VALUES[COLUMNS[column]][types[column]] + ["NULL"] * (0 if is_required else 2))

    for count in draw(st.sampled_from(batches)):  # a second INSERT may need a wider page
        rows = [f"({', '.join(draw(cells(column)) for column in DRAWN)})" for _ in range(count)]
        statements.append(f"INSERT INTO {name} VALUES {', '.join(rows)} ON CONFLICT DO NOTHING")
    if not is_automatic:
        statements.append(f"UPDATE {name} SET ({', '.join(formulas)}) = ({', '.join(formulas.values())})")
    return statements + [f"ANALYZE {name}"] * draw(st.booleans())
