"""The trees that the parser builds. A special form is checked against the plain spelling that it stands for."""

import contextlib

import psycopg
import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from minidb.features.rollup import EmptySet, Rollup
from minidb.features.windows.grammar import FrameClause, FrameEdge
from minidb.kernel.errors import Span, SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import KEYWORDS
from minidb.kernel.parser.lexer import Lexer
from minidb.kernel.parser.parser import parse
from minidb.tools.dbapi.lexer import QmarkLexer
from tests.kernel.parser.test_dialect import cases

ANYWHERE = {"span": Span(0, 0)}


def statement(sql):
    (parsed,) = parse(sql)
    return parsed


def expression(sql):
    return statement(f"SELECT {sql}").body.targets[0].expression


def error_of(sql):
    with pytest.raises(SqlError) as raised:
        parse(sql)
    return raised.value


@pytest.mark.parametrize(
    ("sql", "plain"),
    [
        ("a or b and not c = d", "a or (b and (not (c = d)))"),
        ("a = b is null", "(a = b) is null"),
        ("a = b not like c || d", "a = (b !~~ (c || d))"),
        ("a || b + c * d ^ e ^ f", "a || (b + (c * ((d ^ e) ^ f)))"),
        ("a - b - c", "(a - b) - c"),
        ("-a ^ b", "(-a) ^ b"),
        ("@ a + b", "@ (a + b)"),
        ("-1::text", "-(1::text)"),
        ("- (-1)", "1"),
        ("a between b and c and d", "(a between b and c) and d"),
        ("not a in (b) = c", "not ((a in (b)) = c)"),
        ('a || b collate "C"', 'a || (b collate "C")'),
        ("a + b at time zone c", "a + timezone(c, b)"),
        ("a operator(pg_catalog.*) b + c", "a * (b + c)"),
        ("a ilike b escape c || d", "a ~~* like_escape(b, c || d)"),
        ("a notnull", "not (a is null)"),
        ("a isnull", "a is null"),
        ("a is not distinct from b + c", "not (a is distinct from (b + c))"),
        ("a not between b and c", "not (a between b and c)"),
        ("a not in (b)", "not (a in (b))"),
        ("extract(YEAR from a)", "\"extract\"('year', a)"),
        ("substring(a for c from b)", "substring(a, b, c)"),
        ("substring(a for c)", "substring(a, 1, c::int)"),
        ("position(a in b)", '"position"(b, a)'),
        ("overlay(a placing b from c for d)", "overlay(a, b, c, d)"),
        ("trim(a from b)", "btrim(b, a)"),
        ("trim(leading from a)", "ltrim(a)"),
        ("trim(trailing a, b)", "rtrim(a, b)"),
        ("current_date", '"current_date"()'),
        ("localtime(2)", "localtime::time(2)"),
        ("pg_catalog.lower(t.a)", "lower(t.a)"),
        ("a not similar to b escape c", "a !~ similar_to_escape(b, c)"),
        ("a similar to b || c", "a ~ similar_to_escape(b || c)"),
        ("a not in (select 1)", "not (a = any (select 1))"),
        ("a in ((select 1))", "a = some (select 1)"),
        ("a + 1 not like all (array[b]) or c", "((a + 1) !~~ all (array[b])) or c"),
        ("(a, b)", "row(a, b)"),
        ("f() over (rows 1 preceding exclude no others)", "f() over (rows between 1 preceding and current row)"),
        ("date 'x'", "cast('x' as pg_catalog.date)"),
        ("char 'abc'", "'abc'::bpchar"),
        ("N'abc'", "'abc'::bpchar"),
        ("interval '1' day", "'1'::interval day"),
    ],
)
def test_expressions_mean_their_plain_spelling(sql, plain):
    assert expression(sql) == expression(plain)


@pytest.mark.parametrize(
    ("sql", "name", "modifiers"),
    [
        ("integer", "int4", ()),
        ("float(24)", "float4", ()),
        ("float(25)", "float8", ()),
        ("double precision", "float8", ()),
        ("decimal(5, -2)", "numeric", (5, -2)),
        ("character", "bpchar", (1,)),
        ("char(0)", "bpchar", (0,)),
        ("national char varying(3)", "varchar", (3,)),
        ("varchar", "varchar", ()),
        ("timestamp(0) with time zone", "timestamptz", (0,)),
        ("time without time zone", "time", ()),
    ],
)
def test_type_spellings(sql, name, modifiers):
    assert expression(f"a::{sql}").type == ast.TypeName(name, modifiers, **ANYWHERE)


@pytest.mark.parametrize(
    ("sql", "plain"),
    [
        ("table t", "select * from t"),
        ("select all a b from only t as u", "select a as b from t u"),
        ("((select 1 limit 2) offset 3) order by 1", "select 1 order by 1 asc limit 2 offset 3"),
        ("select 1 offset 2 rows fetch first row only", "select 1 limit 1 offset 2"),
        ("select distinct a into u from t limit 1", "create table u as select distinct a from t limit 1"),
        ("create unlogged table t (a int) with (fillfactor = 70)", "create table t (a int)"),
        ("table a union table b intersect table c", "table a union distinct (table b intersect table c)"),
        ("table a except table b union table c limit 1", "((table a except table b) union table c) limit 1"),
        ("with a as (select) (table a limit 1)", "with a as (select) table a limit 1"),
        ("select from a, b, c", "select from (a cross join b) cross join c"),
        ("select from a, b join c on d", "select from a cross join (b inner join c on d)"),
        ("select from a cross join b left join c on d", "select from (a cross join b) left outer join c on d"),
        ("select from a natural join b join c on d", "select from (a natural join b) join c on d"),
        ("select from a join b join c on d on e", "select from a join (b join c on d) on e"),
        ("update t set (a, b) = (1, default), c = 3", "update t set a = 1, b = default, c = 3"),
        ("analyse verbose t (a)", "analyze t"),
        ("set schema 'A'", 'set search_path = "A"'),
        ("end work", "commit"),
        ("abort", "rollback"),
        ("set time zone 'UTC'", "set timezone = 'UTC'"),
        ("set local time zone local", "set local timezone to default"),
        ("set names 'utf8'", "set client_encoding = utf8"),
        ("set a = ISO, -1", "set a = 'iso, -1'"),
        ("show transaction isolation level", "show transaction_isolation"),
        ("explain analyse verbose select", "explain (analyze, verbose) select"),
        ("copy t to 'f' csv header force quote *", "copy t to 'f' (format csv, header, force_quote *)"),
        ("copy t from stdin null as '' force not null a, b", "copy t from stdin (null '', force_not_null (a, b))"),
    ],
)
def test_statements_mean_their_plain_spelling(sql, plain):
    assert statement(sql) == statement(plain)


def test_options_reach_their_fields():
    begin = statement("START TRANSACTION READ ONLY, ISOLATION LEVEL REPEATABLE READ")
    assert begin == ast.Begin("repeatable read", True, "START TRANSACTION", **ANYWHERE)
    (column,) = statement('CREATE TABLE t (a text DEFAULT 1 NOT NULL COLLATE "C")').columns
    default, nullability, collate = column.clauses
    assert (default.value.text, nullability.not_null, collate.name.text) == ("1", True, "C")
    created = statement("CREATE TABLE IF NOT EXISTS t (a) AS SELECT 1 ORDER BY 1 DESC NULLS LAST, 2 WITH NO DATA")
    assert (created.if_not_exists, created.with_data, created.columns[0].text) == (True, False, "a")
    assert [(item.descending, item.nulls_first) for item in created.query.order_by] == [(True, False), (False, None)]
    assert statement("INSERT INTO t DEFAULT VALUES").source.body.rows == ((),)
    assert statement("COPY t FROM ''").path == ""


def test_query_clauses_reach_their_fields():
    query = statement(
        "WITH RECURSIVE a AS NOT MATERIALIZED (TABLE b) (TABLE a LIMIT 1) EXCEPT ALL "
        "SELECT DISTINCT ON (c) s.t.d FROM e FULL JOIN f USING (g) GROUP BY ROLLUP (h), () "
        "WINDOW w AS (v GROUPS BETWEEN UNBOUNDED PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW) "
        "ORDER BY 1 FETCH FIRST 3 ROWS WITH TIES"
    )
    with_, ties = query.clauses
    assert (with_.recursive, with_.tables[0].materialized) == (True, False)
    assert (query.limit, ties.count.text, query.body.left.limit.text) == (None, "3", "1")
    assert (query.body.operator, query.body.keeps_duplicates) == ("except", True)
    select = query.body.right.body
    distinct_on, windows = select.clauses
    assert (select.distinct, distinct_on.keys) == (False, (expression("c"),))
    assert select.targets[0].expression == ast.ColumnName("d", "t", "s", **ANYWHERE)
    assert (select.source.kind, select.source.on, select.source.using[0].text) == ("full", None, "g")
    assert select.group_by == (Rollup((expression("h"),), **ANYWHERE), EmptySet((), **ANYWHERE))
    ((name, window),) = windows.windows
    edges = FrameEdge("preceding", **ANYWHERE), FrameEdge("following", expression("2"), **ANYWHERE)
    assert (name.text, window.base.text) == ("w", "v")
    assert window.frame == FrameClause("groups", *edges, "current row", **ANYWHERE)


def test_clauses_of_an_insert_are_kept_in_order():
    insert = statement(
        "WITH w AS (SELECT) INSERT INTO t OVERRIDING USER VALUE TABLE w "
        "ON CONFLICT ON CONSTRAINT c DO UPDATE SET a = 1 WHERE b RETURNING a"
    )
    with_, overriding, conflict, returning = insert.clauses
    assert (with_.tables[0].name.text, insert.source.clauses, overriding.kind) == ("w", (), "user")
    assert (conflict.keys, conflict.constraint.text, conflict.where) == ((), "c", expression("b"))
    assert returning.targets[0].expression == expression("a")


@pytest.mark.parametrize(
    ("on_column", "on_table"),
    [
        ("constraint c primary key", "constraint c primary key (a)"),
        ("unique not deferrable", "unique (a) not deferrable"),
        ("check (a > 0)", "check (a > 0)"),
        (
            "references u (b) on update cascade on delete set null",
            "foreign key (a) references u (b) match simple on delete set null on update cascade",
        ),
    ],
)
def test_a_constraint_on_a_column_names_that_column(on_column, on_table):
    table = statement(f"create table t (a int {on_column}, {on_table})")
    assert len(table.constraints) == 1
    assert table.columns[0].constraints == [evolve(table.constraints[0], columns=(table.columns[0].name,))]


def test_definitions_reach_their_fields():
    (change,) = statement("ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES u MATCH FULL ON UPDATE SET DEFAULT").changes
    key = change.constraint
    assert (key.match_full, key.on_delete, key.on_update) == (True, "no action", "set default")
    (change,) = statement("ALTER SEQUENCE q NO CYCLE MINVALUE -9223372036854775808 RESTART OWNED BY s.t.a").changes
    expected = {"cycle": False, "minvalue": -(2**63), "restart": None, "owned by": expression("s.t.a")}
    assert {option.name: option.value for option in change.options} == expected
    comment = statement("COMMENT ON COLUMN s.t.a IS ''")
    assert (comment.name.schema, comment.name.name, comment.member.text, comment.text) == ("s", "t", "a", "")


def test_a_search_path_can_be_split_again():
    assert statement("""SET search_path = "$user", A, "B c", 'd, e', ''""").value == '"$user", a, "B c", "d, e", ""'


@pytest.mark.parametrize(
    "sql",
    [
        "update t set (a, b) = (1, 2, 3)",
        "insert into t values (1, 2) on conflict do update set a = 1",
        "create sequence q cycle no cycle",
        "create sequence q start 1.5",
        "create sequence q start 9223372036854775808",
        "create sequence q owned by t",
        "comment on column a is null",
    ],
)
def test_faults_that_postgres_finds_after_parsing_have_its_states(postgres, sql):
    with pytest.raises(psycopg.Error) as raised:
        postgres.execute(f"create table t (a int, b int); {sql}")
    assert error_of(sql).state == raised.value.sqlstate


def test_spans_are_offsets_into_the_whole_text():
    sql = "SELECT 'é'; ; SELECT lower(t.a) || 'b' FROM t ;"
    query = parse(sql)[1]
    operation = query.body.targets[0].expression
    call = operation.operands[0]
    nodes = [query, operation, call, call.arguments[0], query.body.source]
    assert [sql[slice(*node.span)] for node in nodes] == ["SELECT lower(t.a) || 'b' FROM t", "||", "lower", "t.a", "t"]


def test_long_lists_and_chains_are_flat():
    assert len(expression(" OR ".join(["a AND b"] * 5000)).operands) == 5000
    assert len(statement("VALUES " + ", ".join(["(1)"] * 20_000)).body.rows) == 20_000
    assert expression("(" * 5000 + "1" + ")" * 5000) == expression("1")


@pytest.mark.parametrize(
    ("sql", "feature", "place"),
    [
        ("select 1 group by cube (a)", "CUBE", "cube"),
        ("create or replace rule r", "CREATE RULE", "rule"),
    ],
)
def test_a_missing_feature_is_named_and_underlined(sql, feature, place):
    error = error_of(sql)
    assert (error.message, sql[slice(*error.span)]) == (f"minidb does not support {feature}", place)


TOKENS = st.sampled_from(sorted(KEYWORDS)) | st.sampled_from([*"(),;.*-=[?a1", "::", "1e999", "''", "$1", '"a"'])
SAMPLES = [sql.replace("(", " ( ").replace(")", " ) ").split() for sql in cases("accepted") + cases("lacking")]


@st.composite
def damaged_statements(draw):
    words = list(draw(st.sampled_from(SAMPLES)))
    start = draw(st.integers(0, len(words)))
    words[start : start + draw(st.integers(0, 2))] = draw(st.lists(TOKENS, max_size=2))
    return " ".join(words)


@settings(max_examples=max(settings().max_examples, 600))
@given(
    st.text(st.characters(exclude_categories=()))
    | st.text("eEuUx019'\"\\$/*-+.?\n é").map("SELECT {}".format)
    | st.lists(TOKENS).map(" ".join)
    | damaged_statements(),
    st.booleans(),
)
def test_any_text_gives_a_tree_or_a_sql_error(text, qmark):
    with contextlib.suppress(SqlError):
        parse(text, lexer_class=QmarkLexer if qmark else Lexer)
