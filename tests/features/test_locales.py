"""A database's encoding and collation, and those of its columns."""

import sys
from contextlib import closing

import pytest

from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.tools.mysql.databases import MysqlDialect
from tests.differential.engines import InProcess, QuietClient, connected, difference
from tests.differential.plans import PLANS, planning


class Client(QuietClient, MysqlDialect):
    """It can name the tables of another database."""


@pytest.fixture
def engine():
    with closing(Database()) as database, closing(Session(database, Client())) as session:
        yield InProcess(session)


def enter(engine, options, name="d"):
    engine.must(f"CREATE DATABASE {name} {options}")
    engine.session.connect(name)


def values(engine, sql):
    return [value for row in engine.must(sql).rows for value in row]


SWEDISH = "TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER icu ICU_LOCALE 'sv-SE' LOCALE 'C'"
SCRIPT = """
SHOW server_encoding
SELECT 'a' < 'B', 'ä' < 'z', upper('ä'), 'Ä' ILIKE 'ä', greatest('a', 'B')
SELECT 'a' < 'B' COLLATE "C", 'a' < 'B' COLLATE "default"
SELECT x FROM (VALUES ('ö'), ('Z'), ('a'), ('å')) v (x) ORDER BY x
CREATE TABLE t (w text PRIMARY KEY CHECK (w >= 'a'), p char(3), c text COLLATE "C", d text DEFAULT upper('é'))
INSERT INTO t SELECT x, left(x, 2), x FROM (VALUES ('Öl'), ('Z'), ('apa'), (repeat('å', 200)), (repeat('ä', 900))) v (x)
SELECT w, d, octet_length(w), octet_length(p), bit_length(w || 'é'), length(w), md5(w) FROM t ORDER BY w
SELECT min(w), min(c), min(w || c), octet_length('é'), octet_length(max(c)) FROM t
INSERT INTO t (w) VALUES ('z€')
INSERT INTO t (w) VALUES ('Öl')
UPDATE t SET p = 'ß' WHERE w = 'Öl' RETURNING *
CREATE TABLE copied AS SELECT w, 'Zå'::text AS z FROM t WHERE w > 'b'
ALTER TABLE copied ADD extra text DEFAULT 'ÿ'
SELECT *, z < 'a' FROM copied ORDER BY w DESC
SELECT pg_encoding_to_char(encoding), datlocprovider::text, daticulocale FROM pg_database WHERE datname = 'swedish'
CREATE DATABASE bad ENCODING 'nothing'
CREATE DATABASE bad ENCODING 'UTF8' ENCODING 'UTF8'
CREATE DATABASE bad TEMPLATE template0 LOCALE_PROVIDER icu
CREATE DATABASE bad TEMPLATE template0 LOCALE_PROVIDER other
"""


def test_a_latin1_database_in_swedish_is_like_postgresqls(engine, postgres_address):
    enter(engine, SWEDISH, "swedish")
    with connected(postgres_address) as owner:
        owner.must(f"CREATE DATABASE swedish {SWEDISH}")
        with connected(postgres_address, dbname="swedish", client_encoding="UTF8") as oracle:
            faults = {sql: difference(oracle.run(sql), engine.run(sql), True) for sql in SCRIPT.strip().splitlines()}
        owner.must("DROP DATABASE swedish WITH (FORCE)")
    assert {sql: fault for sql, fault in faults.items() if fault} == {}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "UTF8 f f"),
        ("LOCALE 'en_US.UTF-8'", "UTF8 t f"),
        ("WITH LC_COLLATE = 'de_DE.ISO-8859-1' ENCODING = latin1", "LATIN1 t f"),
        ("CHARACTER SET latin1", "WIN1252 f f"),
        ("DEFAULT CHARSET = utf8mb4 DEFAULT COLLATE = utf8mb4_0900_ai_ci", "UTF8 t t"),
        ("COLLATE latin1_swedish_ci", "WIN1252 t t"),
    ],
)
def test_spellings(engine, options, expected):
    enter(engine, options)
    assert values(engine, "SELECT current_setting('server_encoding'), 'a' < 'B', 'a' = 'A'") == expected.split()
    engine.must("CREATE DATABASE IF NOT EXISTS d")


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("CREATE DATABASE d CHARACTER SET utf16", "0A000"),
        ("CREATE DATABASE d ENCODING 'SQL_ASCII'", "0A000"),
        ("CREATE DATABASE d COLLATE utf8mb4_nothing_ci", "42704"),
        ("CREATE DATABASE d COLLATE latin1_bin LOCALE 'C'", "42601"),
        ("CREATE DATABASE d LOCALE 'xx_XX'", "42704"),
        ("CREATE DATABASE d LOCALE_PROVIDER icu ICU_LOCALE 'not a locale'", "22023"),
        ("CREATE TABLE t (n int CHARACTER SET latin1)", "42804"),
        ("CREATE TABLE t (w text CHARACTER SET latin1 ENCODING 'UTF8')", "42601"),
        ("CREATE COLLATION c (provider = icu, locale = 'en-u-ks-wrong')", "42704"),
    ],
)
def test_refusals(engine, sql, state):
    if state == "42704":  # only ICU knows which locales exist
        pytest.importorskip("icu")
    assert engine.run(sql).state == state


def test_c_utf8_keeps_the_shortcut_and_needs_no_icu(engine, monkeypatch):
    monkeypatch.setitem(sys.modules, "icu", None)
    enter(engine, "LOCALE 'C.UTF-8'")
    engine.must("CREATE TABLE t AS SELECT 'é'::text AS w")
    assert values(engine, "SELECT upper(w), initcap(w), w ILIKE 'É', w ~* 'É' FROM t") == ["É", "É", "t", "t"]
    assert "C.UTF-8 (shortcut" in "".join(values(engine, "EXPLAIN SELECT * FROM t ORDER BY w"))


def test_a_locale_may_leave_out_its_script(engine):
    enter(engine, "LOCALE 'zh_CN.UTF-8'")
    engine.must("CREATE COLLATION strokes (provider = icu, locale = 'zh-TW')")
    assert values(engine, "SELECT '一' < '丁', '一' < '丁' COLLATE strokes") == ["f", "t"]


@pytest.mark.parametrize("plan", PLANS)
def test_the_empty_string_is_not_one_that_icu_ignores(engine, plan):
    engine.must('CREATE TABLE t (n int, w text COLLATE "en_US" UNIQUE)')
    engine.must("INSERT INTO t VALUES (1, chr(2)), (2, chr(1)), (3, '')")
    with planning(engine, PLANS[plan]):
        assert values(engine, "SELECT n FROM t ORDER BY w") == ["3", "2", "1"]
        assert values(engine, "SELECT n FROM t WHERE w <= ''") == ["3"]


def test_the_two_latin1s_differ(engine):
    engine.must("CREATE TABLE t (mysql text CHARACTER SET latin1, iso text ENCODING 'LATIN1')")
    engine.must("INSERT INTO t VALUES ('€’\x81', 'é\x80'), (nullif('日', '日'), NULL)")
    assert values(engine, "SELECT *, octet_length(mysql) FROM t") == ["€’\x81", "é\x80", "3", None, None, None]
    for column, character, spelled in ("iso", "€", "0xe2 0x82 0xac"), ("mysql", "\x80", "0xc2 0x80"):
        state, message = engine.run(f"INSERT INTO t ({column}) VALUES ('fits'), ('a{character}')")
        assert (state, spelled in message) == ("22P05", True)
    assert values(engine, "SELECT count(*) FROM t") == ["2"]


def test_size_goes_by_the_bytes_stored(engine):
    sizes, plans = {}, set()
    for name in "latin1", "utf8mb4":
        enter(engine, f"CHARACTER SET {name}", name)
        for table, text in {"plain": "'e', 100", "accented": "'é', 100", "long": "'é', 1000"}.items():
            engine.must(f"CREATE TABLE {table} AS SELECT n, repeat({text}) AS w FROM generate_series(1, 1000) n")
            sizes[name, table] = int(*values(engine, f"SELECT pg_relation_size('{table}')"))
        plans.add(tuple(values(engine, "EXPLAIN SELECT w FROM plain WHERE n < 500 ORDER BY w")))
    assert sizes["latin1", "accented"] == sizes["latin1", "plain"] == sizes["utf8mb4", "plain"]
    assert sizes["utf8mb4", "accented"] - sizes["latin1", "accented"] >= 100 * 1000
    assert sizes["utf8mb4", "long"] - sizes["latin1", "long"] == pytest.approx(1000 * 1000, rel=0.125)
    assert len(plans) == 1


@pytest.mark.parametrize("plan", PLANS)
def test_every_plan_reads_the_same_text(engine, plan):
    words = ["plain", None, "café", "é" * 256, "ÿ" * 5000, "€"]
    engine.must("CREATE TABLE t (n int, w text COLLATE latin1_bin UNIQUE)")
    for number, word in enumerate(words):  # each may need another layout
        engine.must(f"INSERT INTO t VALUES ({number}, nullif('{word}', 'None'))")
    with planning(engine, PLANS[plan] | {"enable_zero_copy": "on"}):
        assert values(engine, "SELECT w FROM t ORDER BY n") == words
        assert values(engine, "SELECT n, octet_length(w) FROM t WHERE w IN ('café', '€') ORDER BY n") == [*"2451"]
        assert values(engine, "SELECT b.w FROM t a JOIN t b USING (w) WHERE a.n = 3") == [words[3]]


def test_text_moves_between_character_sets(engine, tmp_path):
    enter(engine, "CHARACTER SET utf8mb4", "wide")
    enter(engine, "COLLATE latin1_swedish_ci", "narrow")
    (tmp_path / "in").write_text("Åsa\n€\n")
    engine.must(f"CREATE TABLE t (w text); COPY t FROM '{tmp_path}/in'")
    engine.must(
        "CREATE TABLE wide.t (w text); INSERT INTO wide.t SELECT * FROM narrow.t; CREATE TABLE wide.kept AS TABLE t"
    )
    assert values(engine, "SELECT w, octet_length(w), w = 'åsa' FROM wide.t") == ["Åsa", "4", "f", "€", "3", "f"]
    assert values(engine, "SELECT w, octet_length(w), w = 'åsa' FROM wide.kept") == ["Åsa", "3", "t", "€", "1", "f"]
    assert engine.run("SELECT * FROM wide.t a JOIN narrow.t b ON a.w = b.w").state == "42P22"
    engine.must("INSERT INTO wide.t VALUES ('日')")
    assert engine.run("INSERT INTO t SELECT * FROM wide.t").state == "22P05"
    assert engine.run("ALTER TABLE wide.t ALTER w TYPE text CHARACTER SET latin1").state == "22P05"
    engine.must("ALTER TABLE t ALTER w TYPE text CHARACTER SET utf8mb4; INSERT INTO t VALUES ('日')")
    assert values(engine, "SELECT octet_length(w) FROM t") == ["4", "3", "3"]
    engine.must('CREATE COLLATION own FROM "C"')
    assert engine.run("CREATE TABLE wide.u AS SELECT w COLLATE own FROM t").state == "0A000"


@pytest.mark.parametrize("plan", ["default", "naive"])
def test_a_default_that_ignores_case_governs_literals(engine, plan):
    enter(engine, "COLLATE utf8mb4_general_ci")
    with planning(engine, PLANS[plan]):
        assert values(engine, "SELECT count(*) FROM (SELECT 'a' UNION SELECT 'Á') s") == ["1"]
        assert values(engine, "SELECT 'a' IN ('B', 'A'), 'a' IN (SELECT 'A'), true::text = 'TRUE'") == [*"ttt"]
        grouped = "SELECT x, count(*) FROM (VALUES ('a'), ('A')) v (x) GROUP BY x"
        assert values(engine, f"{grouped} HAVING ascii(x) = 97") == ["a", "2"]


@pytest.mark.parametrize(
    ("text", "pattern", "matches"),
    [
        ("Café", "CAF_", True),
        ("Café", "%fe", True),
        ("Straße", "strasse", False),  # a character at a time
        ("ab", "a\uff05", False),  # this equals the wildcard, and is not one
        ("a\uff05", "A\\%", True),
        ("a%", "a\uff05", True),
        ("a\\", "A\\\\", True),
    ],
)
def test_like_ignores_what_the_collation_does(engine, text, pattern, matches):
    engine.must(
        f"CREATE TABLE t AS SELECT '{text}' COLLATE utf8mb4_unicode_ci AS w, '{pattern}' AS p FROM (VALUES (1), (2)) v"
    )
    expected = ["t", "f"] if matches else ["f", "t"]
    assert values(engine, f"SELECT w LIKE '{pattern}', w NOT LIKE p FROM t") == expected * 2


def test_what_cannot_follow_a_default_that_ignores_case_is_refused(engine):
    enter(engine, "COLLATE utf8mb4_general_ci")
    engine.must("CREATE TABLE t AS SELECT 'a' AS w")
    for value in "strpos(w, 'A')", "ARRAY[w] = ARRAY['A']", "ARRAY[w] < ARRAY['B']", "array_position(ARRAY['A'], w)":
        assert engine.run(f"SELECT {value} FROM t").state == "0A000"
    allowed = "SELECT replace('aA', 'a', 'b'), 'A' = ANY (array_agg(w)), min(w) ~ '^a' COLLATE \"default\" FROM t"
    assert values(engine, allowed) == ["bA", "t", "t"]


def test_explain_says_where_the_weights_come_from(engine):
    query = "EXPLAIN ANALYZE SELECT 'a' COLLATE \"en_US\" ORDER BY 1"
    assert "or a table if nearly all is ASCII" in str(values(engine, query))
    engine.must("SET enable_ascii_weights = off")
    assert "a key is built for each value" in str(values(engine, query))


def test_a_collated_sort_is_counted_and_can_be_stopped(engine):
    engine.must('CREATE TABLE t AS SELECT md5(n::text) COLLATE "en_US" AS w FROM generate_series(1, 200000) n')
    query = "SELECT count(*) FROM (SELECT w FROM t ORDER BY w {}) s"
    engine.must(f"SET max_query_memory = '28MB'; {query.format('COLLATE ucs_basic')}")
    engine.must(query.format(""))  # the table weighs only what the sort reads
    assert engine.run("SET enable_ascii_weights = off; " + query.format("")).state == "53200"  # ICU's keys are long
    engine.must("RESET max_query_memory; SET statement_timeout = 5")
    assert engine.run(query.format("")).state == "57014"
