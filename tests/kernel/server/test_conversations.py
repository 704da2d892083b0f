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
HEADER, ROW = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\0\2\0\0\0\4\0\0\0\7\0\0\0\2\xc3\xa9"
BAD_COPIES = [
    *(b"", b"1\ta\n" * 9, HEADER[:11] + b"\0\2" + HEADER[13:], HEADER + ROW[:-1], HEADER + b"\0\3" + ROW[2:]),
    *(HEADER + ROW + b"\xff\xff\0", HEADER + ROW + ROW[:-1] + b"!", HEADER + ROW[:-3] + b"\6toobig"),
    *(HEADER + b"\0\2\0\0\0\5\0" + ROW[6:], HEADER + b"\0\2\xff\xff\xff\xfe"),
]


def copy_binary(*pieces):
    return query("COPY t FROM STDIN BINARY"), *((b"d", piece) for piece in pieces), COPY_DONE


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
    "a portal outlives a later savepoint": [
        *(BEGIN, *OPEN, query("SAVEPOINT s; DELETE FROM t; SELECT nope"), execute("p", 1), SYNC),
        *(*run("ROLLBACK TO s"), SYNC, execute("p"), SYNC, COMMIT),
    ],
    "rolling back to a savepoint ends a portal": [
        *(query("BEGIN; SAVEPOINT s"), *OPEN, query("ROLLBACK TO s"), execute("p"), SYNC),
        *(query("ROLLBACK TO s"), *OPEN, query("RELEASE s"), execute("p"), SYNC, COMMIT),
    ],
    "portals of every kind end at ROLLBACK TO": [
        *(BEGIN, parse("INSERT INTO t VALUES (7)"), bind(portal="older"), SYNC, query("SAVEPOINT s")),
        *(parse("INSERT INTO t VALUES (8)"), bind(portal="unrun"), parse("SHOW timezone"), bind(portal="show")),
        *(parse("DELETE FROM t RETURNING a"), bind(portal="half"), execute("half", 1), SYNC),
        *(
            step
            for name in ("unrun", "show", "half", "older")
            for step in (query("ROLLBACK TO s"), execute(name), SYNC)
        ),
        ROWS,
    ],
    "cursors": [
        *(query("DECLARE c CURSOR FOR TABLE t"), BEGIN, query("DECLARE c NO SCROLL CURSOR WITHOUT HOLD FOR TABLE t")),
        query("DELETE FROM t; FETCH c; MOVE NEXT IN c; FETCH FORWARD 1 FROM c; FETCH 9 c; FETCH ALL c; CLOSE c"),
        *(query("CLOSE c"), ROLLBACK, query("FETCH c")),
    ],
    "a cursor is a portal": [
        *(BEGIN, parse("DECLARE c CURSOR FOR SELECT a FROM t WHERE a > $1"), describe("S"), bind(b"1"), execute()),
        *(describe("Pc"), execute("c", 1), parse("FETCH 1 c"), bind(results=[1]), describe("P"), execute(), SYNC),
        *(*OPEN, query("FETCH 2 p; SAVEPOINT s; DECLARE d CURSOR FOR SELECT; ROLLBACK TO s; FETCH d")),
        *(query("ROLLBACK TO s; DECLARE c CURSOR FOR SELECT"), query("ROLLBACK TO s"), *run("CLOSE ALL"), SYNC),
        *(execute("p"), SYNC, ROLLBACK),
    ],
    "a pool's reset": [query("SET timezone = 'Asia/Tokyo'"), query("CLOSE ALL; UNLISTEN *; UNLISTEN x; RESET ALL")],
    "another encoding": [
        *(query("SET client_encoding = 'iso-8859-1'"), (b"Q", b"SELECT *, '\xe9' = chr(233) AS \"\xe5\" FROM t\0")),
        *(
            parse("SELECT ascii($1), ascii($2), $1"),
            bind(b"\xe9", b"\xff", formats=[0, 1], results=[1]),
            execute(),
            SYNC,
        ),
        *(query("SELECT chr(8364)"), (b"Q", b"SELECT '\xe9', nmae\0"), query("SET client_encoding = klingon")),
        *(query("COPY t FROM STDIN"), (b"d", b"5\t\xfc\n"), COPY_DONE, query("COPY t TO STDOUT")),
        *(query("COPY t TO STDOUT (ENCODING utf8)"), query("COPY t TO STDOUT BINARY")),
        *(
            query("BEGIN; SET NAMES 'win1250'"),
            (b"Q", b"SELECT '\x81'\0"),
            ROLLBACK,
            query("RESET client_encoding"),
            ROWS,
        ),
    ],
    "binary copy out": [query("COPY t TO STDOUT (FORMAT binary)"), query("COPY (SELECT WHERE false) TO STDOUT BINARY")],
    "binary copy in": [
        *copy_binary(HEADER, ROW, b"\0\2" + b"\xff" * 8, b"\xff\xff"),
        *copy_binary(*(bytes([byte]) for byte in HEADER[:-1] + b"\2xx" + ROW)),
        *(message for bad in BAD_COPIES for message in copy_binary(bad)),
        ROWS,
    ],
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


def test_a_byte_at_a_time_gets_the_same_answers(wire, postgres, monkeypatch):
    monkeypatch.setattr("minidb.kernel.server.client_socket.RECEIVE_BYTES", 1)
    messages = [message for name in ("inferred types", "copy out", "binary copy in") for message in CONVERSATIONS[name]]
    assert converse(wire(), messages) == converse(wire(postgres.info.port), messages)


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


def test_notices_leave_while_their_statement_runs(wire):
    peer = wire()
    key = dict(peer.log_in())[b"K"]
    peer.query("DO $$ BEGIN LOOP RAISE NOTICE 'again'; END LOOP; END $$")
    assert peer.receive()[0] == b"N"
    wire().cancel(key)
    assert peer.error() == "57014"
