"""The same messages go to minidb and to PostgreSQL, and the answers must agree."""

import struct

import pytest


def strings(*texts):
    return b"".join(text.encode() + b"\0" for text in texts)


def counted(code, numbers):
    return struct.pack(f">H{len(numbers)}{code}", len(numbers), *numbers)


def query(sql):
    return b"Q", strings(sql)


def parse(sql, name="", types=()):
    return b"P", strings(name, sql) + counted("I", types)


def bind(*values, portal="", name="", formats=(), results=()):
    data = b"".join(b"\xff" * 4 if value is None else struct.pack(">i", len(value)) + value for value in values)
    return b"B", strings(portal, name) + counted("h", formats) + len(values).to_bytes(2) + data + counted("h", results)


def describe(target):
    return b"D", strings(target)


def execute(portal="", limit=0):
    return b"E", strings(portal) + limit.to_bytes(4)


def close(target):
    return b"C", strings(target)


def run(sql):
    return parse(sql), bind(), execute()


SYNC, FLUSH, COPY_DONE = (b"S", b""), (b"H", b""), (b"c", b"")
TABLE = query("CREATE TABLE t (a int, b varchar(5)); INSERT INTO t VALUES (1, 'x'), (2, NULL), (3, ''), (4, 'é')")
ROWS = query("SELECT * FROM t ORDER BY a")
BEGIN, COMMIT, ROLLBACK = query("BEGIN"), query("COMMIT"), query("ROLLBACK")
OPEN = parse("SELECT a FROM t"), bind(portal="p"), execute("p", 1), SYNC

CONVERSATIONS = {
    "empty": [query(""), query(" ; -- nothing"), parse(""), describe("S"), bind(), describe("P"), execute(), SYNC],
    "several statements": [query("SELECT 1; SELECT 'a', 2.50; UPDATE t SET a = 0 WHERE a > 2"), ROWS],
    "no columns": [query("SELECT FROM generate_series(1, 10)")],
    "one transaction a string": [query("DELETE FROM t; INSERT INTO t VALUES (1 / 0); SELECT 2"), ROWS],
    "syntax is checked first": [query("DELETE FROM t; COMMIT; SELEC"), ROWS],
    "positions": [query("SELECT 'é'; SELECT nmae FROM t"), parse("SELECT 'é', nmae"), SYNC],
    "notices": [query("DROP TABLE IF EXISTS nothing"), COMMIT],
    "failed block": [BEGIN, query("SELECT nope"), ROWS, *run("SELECT 1"), SYNC, *run("COMMIT"), SYNC],
    "bad encoding": [BEGIN, (b"Q", b"SELECT '\xff'\0"), ROLLBACK],
    "reported settings": [
        *(query("SET application_name = 'one'"), BEGIN, query("SET application_name = 'two'"), ROLLBACK),
        *(*run("SHOW application_name"), SYNC),
    ],
    "described types": [
        query(
            "SELECT true, 1::int2, 1::int8, 1::real, 1::float8, 1::numeric(5, 2), 'a'::char(2), 'a'::bytea, NULL,"
            " DATE '2024-01-02', '1:02'::time(3), '2024-01-02'::timestamp, '2024-01-02'::timestamptz, '1h'::interval"
        )
    ],
    "inferred types": [
        *(parse("SELECT b FROM t WHERE a = $1 LIMIT $2"), describe("S")),
        *(bind(b"\0\0\0\4", b"5", formats=[1, 0]), execute(), SYNC),
        *(parse("INSERT INTO t VALUES ($1, $2)"), describe("S"), bind(b"5", None), describe("P"), execute(), SYNC),
        *(parse("SELECT $1, $2", types=[0, 21]), describe("S"), bind(b"a", b"7"), execute(), SYNC, ROWS),
    ],
    "a format a column": [parse("SELECT a, a, b FROM t"), bind(results=[1, 0, 1]), describe("P"), execute(), SYNC],
    "row limits": [*OPEN[:3], execute("p", 2), execute("p", 1), execute("p", 1), execute("p"), SYNC],
    "limits across batches": [
        *(parse("SELECT generate_series(1, 20000)"), bind(), execute(limit=16383)),
        *(execute(limit=1), execute(limit=9), execute(), SYNC),
    ],
    "limited returning": [
        *(parse("DELETE FROM t RETURNING a"), bind(), execute(limit=3), execute(), execute(), SYNC, ROWS)
    ],
    "a command runs once": [*run("INSERT INTO t VALUES (9)"), execute(), SYNC, ROWS],
    "sync ends a portal": [*OPEN, execute("p"), SYNC],
    "commit ends a portal": [BEGIN, *OPEN, execute("p", 1), SYNC, query("COMMIT; BEGIN"), execute("p"), SYNC],
    "failure stops a portal": [BEGIN, *OPEN, query("SELECT nope"), execute("p"), SYNC, ROLLBACK, execute("p"), SYNC],
    "portals keep their snapshots": [
        *(BEGIN, *OPEN, bind(portal="q"), SYNC, query("UPDATE t SET a = -a")),
        *(execute("q", 2), execute("p"), execute("q"), SYNC, COMMIT),
    ],
    "closing": [
        *(BEGIN, *OPEN, close("Pp"), close("Pnone"), close("Snone"), execute("p"), SYNC, ROLLBACK),
        *(parse("SELECT 1", "s"), close("Ss"), bind(name="s"), SYNC, describe("Ss"), SYNC),
    ],
    "duplicates": [parse("SELECT 1", "s"), parse("SELECT 2", "s"), SYNC, *[bind(portal="p", name="s")] * 2, SYNC],
    "the unnamed statement": [parse("SELECT 1"), SYNC, bind(), execute(), SYNC, ROWS, bind(), SYNC],
    "deallocate": [
        *(parse("SELECT 1", "s"), parse("SELECT 2", "u"), SYNC, query("DEALLOCATE s"), query("DEALLOCATE s")),
        *(bind(name="u"), SYNC, query("DEALLOCATE ALL"), bind(name="u"), SYNC),
    ],
    "skip to sync": [*run("DELETE FROM t"), *run("SELECT nope"), FLUSH, *run("DROP TABLE t"), SYNC, ROWS],
    "bad binds": [
        *(parse("SELECT $1::int, 2"), bind(), SYNC, bind(b"x"), SYNC, bind(b"12345", formats=[1]), SYNC),
        *(bind(b"1", formats=[0, 0]), SYNC, bind(b"1", results=[0, 0, 0]), SYNC, (b"B", b"\0"), SYNC),
        *(BEGIN, parse("SELECT $1::int"), bind(b"x"), SYNC),
    ],
    "one statement a parse": [parse("SELECT 1; SELECT 2"), SYNC],
    "a replaced table": [
        *(parse("SELECT a FROM t", "s"), SYNC, query("DROP TABLE t; CREATE TABLE t (a text)")),
        *(bind(name="s"), execute(), SYNC),
    ],
    "copy out": [query("COPY t TO STDOUT (FORMAT csv, HEADER)"), *run("COPY t (b) TO STDOUT"), SYNC],
    "copy in": [query("COPY t FROM STDIN"), (b"d", b"5\t"), FLUSH, (b"d", b"a\n6\t\\N\n"), COPY_DONE, ROWS],
    "copy fail": [query("COPY t FROM STDIN"), (b"d", b"5\ta\n"), (b"f", b"no\0"), ROWS],
    "copy leftovers": [query("COPY t FROM STDIN"), *[(b"d", b"x\ta\n" * 100_000)] * 8, COPY_DONE, ROWS],
}


def essence(message):
    """A message without its prose, and without the table that a column came from, which minidb does not tell."""
    kind, body = message
    if kind in b"EN":
        fields = {field[:1]: field[1:] for field in body.split(b"\0")}
        return kind, fields[b"S"], fields[b"C"], fields.get(b"P")
    if kind == b"T":
        columns, rest = [], body[2:]
        while rest:
            name, _, rest = rest.partition(b"\0")
            columns.append((name, struct.unpack(">6xihih", rest[:18])))
            rest = rest[18:]
        return kind, columns
    return message


def converse(wire, messages):
    wire.log_in()
    wire.send(TABLE, *messages, (b"X", b""))
    return [essence(message) for message in iter(wire.receive, None)]


@pytest.mark.parametrize("name", CONVERSATIONS)
def test_answers_are_postgresqls(name, wire, postgres):
    assert converse(wire(), CONVERSATIONS[name]) == converse(wire(postgres.info.port), CONVERSATIONS[name])


def test_extended_copy_ignores_the_sync_that_follows_execute(wire, postgres):
    messages = [*run("COPY t FROM STDIN"), SYNC, (b"d", b"5\ta\n\\.\n"), COPY_DONE, SYNC, ROWS]
    assert converse(wire(), messages) == converse(wire(postgres.info.port), messages)


def test_flush_and_errors_are_answered_without_a_sync(wire):
    peer = wire()
    peer.log_in()
    peer.send(parse("SELECT 1"), FLUSH)
    assert peer.receive() == (b"1", b"")
    peer.send(parse("SELEC"), FLUSH)
    assert essence(peer.receive()) == (b"E", b"ERROR", b"42601", b"1")
