"""Routing: by example, and the short parse against the full one. A real standby judges in tests/tools/proxy."""

import random
import re
import tracemalloc
from collections import defaultdict
from itertools import chain

import pytest

import minidb
from minidb.kernel.errors import SqlError
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.lalr import plain_productions
from minidb.kernel.parser.lexer import tokenize
from minidb.kernel.parser.parser import parse
from minidb.tools import routing
from tests.corpus.sqllogictest_records import read_records
from tests.golden_scripts import FOLDER, read_script
from tests.kernel.parser.test_dialect import cases

READS = [
    "",
    " ; /* nothing */ ;",
    "SELECT 1; VALUES (2); TABLE t",
    "(SELECT 1) UNION (SELECT count(*) FROM t)",
    "WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r",
    "/* INSERT INTO t */ SELECT 'nextval(1); DELETE FROM t', \"insert\" -- FOR UPDATE",
    "SELECT nextval, pg_catalog.\"lower\"('A'), substring('a' FOR 1) FROM setval",
    "EXPLAIN ANALYZE SELECT 1",
    "COPY t TO STDOUT",
    "SHOW timezone",
]
WRITES = {
    "INSERT INTO t VALUES (1)": "t",
    '/* a /* b */ */ insert -- c\n into S . /**/ "T ""x""" values (1)': 'T "x"',
    "INSERT INTO s.select DEFAULT VALUES": "select",
    "INSERT INTO values VALUES (1)": "values",
    "WITH a AS (SELECT 1) INSERT INTO t TABLE a": "t",
    "UPDATE ONLY s.t AS u SET a = 1": "t",
    "DELETE FROM t": "t",
    "SELECT 1; DELETE FROM t; DELETE FROM u": "t",
    "SELECT 1 INTO t": "t",
    "EXPLAIN (ANALYZE) UPDATE t SET a = 1": "t",
    "COPY t FROM STDIN": "t",
    "TRUNCATE t, u": "t",
    "CREATE INDEX i ON t (a)": "t",
    "DROP TABLE t": "t",
    "ALTER TABLE t ADD b int": "t",
}
OTHERS_FOR_THE_PRIMARY = [
    "WITH a AS (DELETE FROM t RETURNING *) SELECT * FROM a",
    "SELECT * FROM t FOR UPDATE",
    "SELECT (SELECT a FROM t FOR KEY SHARE)",
    "WITH a AS (SELECT * FROM t FOR NO KEY UPDATE) SELECT 1",
    "COPY (SELECT * FROM t FOR SHARE) TO STDOUT",
    "SELECT NextVal('s')",
    "SELECT pg_catalog.\"setval\"('s', 1)",
    "SELECT public.currval('s')",
    "SELECT * FROM lastval()",
    "SELECT 1 LIMIT nextval('s')",
    "SELECT sum(1) OVER w WINDOW w AS (ORDER BY nextval('s'))",
    "EXPLAIN ANALYZE SELECT pg_try_advisory_xact_lock(1)",
    "SELECT other.f()",
    "SELECT id.pg_advisory_lock FROM generate_series(1::bigint, 3) id",
    "SELECT * FROM pg_prepared_statements",
    "SELECT * FROM pg_temp.t",
    "SHOW transaction_read_only",
    "COPY t TO '/file'",
    "BEGIN",
    "SET timezone = 'UTC'",
    "SELECT 1; LISTEN a",
    "MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
    "SELECT 1 +",
    "SELECT 'open",
    "/* open",
    "SELECT '\0'",
    "\ud800",
    "INSERT INTO",
    "INSERT INTO s.",
    "INSERT INTO 't' VALUES (1)",
    "SELECT " + "NOT " * 3000 + "true",
]


@pytest.mark.parametrize("shortcut", [True, False])
def test_examples(shortcut):
    expected = dict.fromkeys(READS, ("replica", None)) | dict.fromkeys(OTHERS_FOR_THE_PRIMARY, ("primary", None))
    expected |= {sql: ("primary", table) for sql, table in WRITES.items()}
    assert {sql: minidb.route(sql, enable_insert_shortcut=shortcut) for sql in expected} == expected


def test_the_lists_add_to_the_defaults():
    def target(sql):
        functions, patterns = ["app.Audit", "log_*", 'app."Pay"', "at[1]"], [r"from\s+cart", re.compile("Now")]
        return minidb.route(sql, writing_functions=functions, primary_patterns=patterns).target

    writes = ["SELECT audit()", "SELECT log_it()", "SELECT nextval('s')", "SELECT 1 FROM\ncart", "SELECT Now()"]
    writes += ["SELECT t.audit FROM t", 'SELECT "Pay"()', 'SELECT "at[1]"()']
    assert set(map(target, writes)) == {"primary"}
    assert set(map(target, ["SELECT audit, log(1), art.auditor FROM art", "SELECT now()"])) == {"replica"}
    with pytest.raises(TypeError):
        minidb.route("SELECT audit()", writing_functions="audit")


UNKNOWN_CALLS = [
    "login('b')",
    "public.lower('b')",
    "app.lower('b')",
    "\"Lower\"('b')",
    "pg_catalog . /* */ login ('b')",
    "lower(login('b'))",
    "set_config('app.tenant', 'b', false)",
    "query_to_xml('SELECT login(1)', true, true, '')",
    "(SELECT 1 FROM login('b'))",
    "(SELECT 1 FROM t, LATERAL login(t.a) l)",
    "('b'::text).login",
    "(SELECT x.setseed FROM random() x)",
    "1 === 2",
    "=== 2",
    "1 === ANY (ARRAY[2])",
    "1 OPERATOR(public.+) 2",
    "U&\"login\"('b')",
]
PLACES = [
    "SELECT {}",
    "SELECT 1; EXPLAIN ANALYZE SELECT 1 ORDER BY {}",
    "COPY (SELECT {}) TO STDOUT",
    "INSERT INTO t (a) VALUES " + "(1), " * 20 + "({})",
    "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = {}",
    "UPDATE t SET a = 1 RETURNING {}",
    "CREATE TABLE t (a varchar(9) DEFAULT ({}))",
    "DECLARE c CURSOR FOR SELECT {}",
    "PREPARE p AS SELECT {}",
    "WITH a AS (DELETE FROM t WHERE {}) SELECT 1",
    "MERGE INTO t USING u ON {} WHEN MATCHED THEN DELETE",
]


@pytest.mark.parametrize("place", PLACES)
def test_an_unknown_call_needs_the_primary_and_pins(place):
    for sql in map(place.format, UNKNOWN_CALLS):
        assert (minidb.route(sql).target, routing.pins(sql)) == ("primary", True), sql
    for sql in map(place.format, ["lower('login(1)') || 'a'", "nextval('s')", "coalesce(t.login, 1)"]):
        assert not routing.pins(sql), sql
    assert routing.pins(place.format("lower('a')"), writing_functions=["lower"])
    assert routing.pins(place.format("t.login"), writing_functions=["login"])


def test_procedures_and_text_that_cannot_be_read_pin():
    assert all(map(routing.pins, ["DO 'BEGIN END'", "CALL abs(1)", "EXECUTE p (login('b'))", "SELECT '\udce9'"]))
    assert not any(map(routing.pins, ["LISTEN news", "EXECUTE p", "SELEC 1", *READS]))


def test_patterns_are_not_searched_in_a_write():
    class Untouchable:
        def search(self, sql):
            raise AssertionError(sql)

    assert minidb.route("DELETE FROM t", primary_patterns=[Untouchable()]).table == "t"


def test_the_rest_of_an_insert_is_not_touched(monkeypatch):
    monkeypatch.setattr(routing, "parse", None)
    sql = "INSERT INTO t VALUES " + "(1, 'é')," * 1_000_000 + "('\0\ud800"  # any check of the text would object
    tracemalloc.start()
    verdict = minidb.route(sql)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdict == ("primary", "t")
    assert peak < 100_000


class Sentences:
    """Random statements from the grammar's own productions. Past a depth, each takes the shortest way to an end."""

    SPELLINGS = {  # noqa: RUF012
        "WORD": ["t", "Tab", "é", "x" * 70, "nextval"],
        "QUOTED_WORD": ['"T"', '"a.b"', '"a""b"', '"nextval"'],
        "STRING": ["'a'", "$$;$$", "E'\\''"],
        "NUMBER": ["1"],
        "PARAMETER": ["$1"],
        "OTHER_OPERATOR": ["||"],
        "SUFFIX_WITH": ["WITH"],
    }

    def __init__(self):
        self.random = random.Random(0)
        self.rules = defaultdict(lambda: defaultdict(list))
        rules = [rule for rule, _ in GRAMMAR.ordered_rules()]
        for name, symbols, _, rule, *_ in plain_productions(GRAMMAR):
            if "lacking" not in rules[max(rule, 0)].build.__qualname__:
                self.rules[name][rule].append(symbols)
        self.shortest = {}
        for _ in range(20):
            for name, rules in self.rules.items():
                if name not in self.shortest and (ends := [*filter(self.can_end, chain(*rules.values()))]):
                    self.shortest[name] = min(ends, key=len)

    def can_end(self, symbols):
        return all(not symbol.islower() or symbol in self.shortest for symbol in symbols)

    def words(self, symbol, depth):
        choose = self.random.choice
        if not symbol.islower():
            return [choose(self.SPELLINGS.get(symbol, [symbol, symbol.lower()]))]
        symbols = choose(choose([*self.rules[symbol].values()]))
        if symbol == "function_name" and self.random.random() < 0.3:
            return ["nextval"]
        symbols = symbols if depth > 0 and self.can_end(symbols) else self.shortest[symbol]
        return [word for each in symbols for word in self.words(each, depth - 1)]

    def text(self, symbol):
        gaps = [" "] * 9 + ["\n", "/* ; /* . */ */", " -- .\n"]
        return "".join(self.random.choice(gaps) + word for word in self.words(symbol, self.random.randint(3, 10)))


def accepted(texts):
    for sql in texts:
        try:
            parse(sql)
        except SqlError:
            assert minidb.route(sql).target == "primary", sql
        else:
            yield sql


def shortcuts_taken(texts):
    """Check each text both ways, and count those that the minimal grammar decided."""
    assert [sql for sql in texts if minidb.route(sql) != minidb.route(sql, enable_insert_shortcut=False)] == []
    return sum(routing.inserted_table(sql) is not None for sql in texts)


def test_the_short_parse_agrees_on_statements_made_from_the_grammar():
    sentences = Sentences()
    texts = [*accepted(sentences.text(symbol) for symbol in ["insert", "statement", "script"] * 500)]
    assert shortcuts_taken(texts) > 200


def test_no_place_in_a_query_hides_a_lock_or_a_writing_call():
    sentences = Sentences()
    hidden = 0
    for sql in accepted(sentences.text("query") for _ in range(2500)):
        words = " ".join(token.value.value for token in tokenize(sql))
        if re.search(r" for (update|share|key share|no key update)|(select|where|limit|offset) nextval \(", words):
            hidden += 1
            assert minidb.route(sql).target == "primary", sql
    assert hidden > 50


def test_the_short_parse_agrees_on_the_golden_scripts():
    texts = {step.sql for path in FOLDER.rglob("*.txt") for step in read_script(path) if "INSERT" in step.sql.upper()}
    assert shortcuts_taken([*accepted([*texts, *cases("accepted"), *cases("lacking"), *cases("wrong")])]) > 200


def test_the_short_parse_agrees_on_sqllogictest(shared):
    records = read_records(shared / "data/sqllogictest/select1.test.gz")[:200]
    assert shortcuts_taken([*accepted(record.sql for record in records)]) > 20
