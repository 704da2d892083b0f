import io
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pymysql
import pytest
from pymysql.constants import CLIENT

from tests.tools.mysql.wire import NATIVE, error_number, proof

WITH_PASSWORD = pytest.mark.parametrize("server_options", [{"password": "sésame"}])


def fails(number):
    return pytest.raises(pymysql.Error, match=rf"^\({number},")


# Logging in


@WITH_PASSWORD
def test_the_password_is_checked(connect, wire):
    assert connect(password="sésame".encode()).execute("SELECT 1") == 1
    for wrong in "", "sesame":
        with fails(1045):
            connect(password=wrong)
    client = wire(logged_in=False)
    assert error_number(client.log_in(b"wrong", database=b"missing")) == 1045  # and not which databases exist
    assert client.receive() is None


@WITH_PASSWORD
@pytest.mark.parametrize(("password", "error"), [("sésame", None), ("wrong", 1045)])
def test_a_client_of_another_plugin_is_switched(wire, password, error):
    client = wire(logged_in=False)
    assert client.log_in(plugin=b"caching_sha2_password") == b"\xfe%b\0%b\0" % (NATIVE, client.challenge)
    client.send(proof(password.encode(), client.challenge))
    assert error_number(client.receive()) == error


def test_without_a_password_a_client_needs_no_plugin_of_ours(wire):
    client = wire(logged_in=False)
    assert client.log_in(plugin=b"caching_sha2_password")[0] == 0
    assert client.query("SELECT 1")[1] == [b"\x011"]


def test_bad_logins(connect, wire):
    with fails(1049):
        connect(database="missing")
    for payload, number in (b"\x03SELECT 1", 1043), (b"", 1835), (bytes(10_001), 1153):
        client = wire(logged_in=False)
        client.send(payload)
        assert error_number(client.receive()) == number


@pytest.mark.parametrize("server_options", [{"max_connections": 1}])
def test_both_ports_share_their_connections_and_their_data(server, connect):
    with psycopg.connect(host="127.0.0.1", port=server.port, dbname="minidb") as other:
        other.execute("CREATE TABLE t (id serial); INSERT INTO t DEFAULT VALUES")
        with fails(1040):
            connect()
    while server._peers:
        time.sleep(0.01)
    cursor = connect()
    cursor.execute("INSERT INTO t VALUES (NULL)")
    assert cursor.lastrowid == 2


# Commands


def test_several_statements_run_only_if_the_client_asked(connect, wire):
    cursor = connect(client_flag=CLIENT.MULTI_STATEMENTS)
    cursor.execute("CREATE TABLE t (a INT); INSERT INTO t VALUES (1);; SELECT a FROM t; SELECT b; DROP TABLE t")
    assert cursor.nextset() and cursor.rowcount == 1
    assert cursor.nextset() and cursor.fetchall() == ((1,),)
    with fails(1054):
        cursor.nextset()
    client = wire()
    assert error_number(client.query("DELETE FROM t; SELECT 1")) == 1064
    assert client.query("SELECT * FROM t;")[1] == [b"\x011"]
    client.ask(b"\x1b\0\0")
    assert client.query("DELETE FROM t; DROP TABLE t") == b"\0\1\0\x0a\0\0\0"


@pytest.mark.parametrize(
    ("payload", "number"),
    [
        *[(b"", 1835), (b"\x63", 1047), (b"\x03", 1065), (b"\x17\1", 1835), (b"\x17\1\0\0\0", 1243)],
        *[(b"\x03SELECT", 1064), (b"\x03SELECT `\xff`", 1366), (b"\x04missing\0", 1146)],
        *[(b"\x03LOAD DATA LOCAL INFILE 'f' INTO TABLE t", 1235), (b"\x03SELECT 1 INTO OUTFILE 'f'", 1064)],
        *[(b"\x03COPY (SELECT 1) TO 'f'", 1235), (b"\x03SELECT load_file('f')", 1235)],
    ],
)
def test_a_bad_command_spoils_only_itself(wire, payload, number):
    client = wire()
    assert error_number(client.ask(payload)) == number
    assert client.query("SELECT 7")[1] == [b"\x017"]


def test_a_command_may_come_a_byte_at_a_time(wire):
    client = wire()
    for byte in b"\x09\0\0\0\x03SELECT 7":
        client.socket.sendall(bytes([byte]))
        time.sleep(0.002)
    client.sequence = 1
    assert (client.receive(), len(client.until_eof()), client.until_eof()) == (b"\1", 1, [b"\x017"])


def test_an_error_can_follow_rows_and_the_transaction_goes_on(run):
    run("CREATE TABLE t (a INT)"), run("BEGIN"), run("INSERT INTO t VALUES (1)")
    with fails(1264):
        run("SELECT 9223372036854755808 + g FROM generate_series(1, 20000) g")
    run("SET character_set_results = latin1")
    with fails(1366):  # this error comes from the writer, after the engine has done its work
        run("INSERT INTO t VALUES (2) RETURNING 'ł' AS a")
    run("COMMIT")
    assert run("SELECT * FROM t") == [(1,)]


def test_reset_forgets_all_but_the_database(wire):
    client = wire()
    for sql in "CREATE TABLE t (a INT)", "SET autocommit = 0, @a = 1, enable_seqscan = off", "INSERT INTO t VALUES (1)":
        client.query(sql)
    statement = client.prepare("SELECT 1")
    assert client.ask(b"\x1f") == b"\0\0\0\2\0\0\0"
    assert client.query("SELECT count(*), @a, @@enable_seqscan FROM t")[1] == [b"\x010\xfb\x02on"]
    assert error_number(client.execute(statement)) == 1243


def test_listings(run):
    run(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(5) DEFAULT 'x' UNIQUE,"
        " b DATETIME NOT NULL, KEY (b))"
    )
    assert (
        run("DESCRIBE t")
        == run("SHOW COLUMNS FROM minidb.t")
        == [
            ("id", "int(11)", "NO", "PRI", None, "auto_increment"),
            ("a", "varchar(5)", "YES", "UNI", "x", ""),
            ("b", "datetime", "NO", "MUL", None, ""),
        ]
    )
    assert (run("SHOW DATABASES"), run("SHOW TABLES LIKE 'u%'")) == ([("minidb",), ("postgres",)], [])
    assert run("SHOW enable_direct_send") == [("on",)]
    assert ("time_zone", "+00:00") in run("SHOW VARIABLES")
    run("DROP TABLE IF EXISTS u")
    assert run("SHOW WARNINGS") == [("Note", 1105, 'table "u" does not exist, skipping')]


@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        *[("TINYINT", -128, 127), ("TINYINT UNSIGNED", 0, 255), ("SMALLINT UNSIGNED", 0, 65535)],
        *[("MEDIUMINT", -(2**23), 2**23 - 1), ("INT UNSIGNED", 0, 2**32 - 1), ("BIGINT UNSIGNED", 0, 2**63 - 1)],
    ],
)
def test_an_integer_keeps_to_its_range(run, kind, low, high):
    run(f"CREATE TABLE t (a {kind})")
    assert run(f"INSERT INTO t VALUES ({low}), ({high}) RETURNING a") == [(low,), (high,)]
    for value in low - 1, high + 1:
        with fails(1264):
            run(f"INSERT INTO t VALUES ({value})")


@pytest.mark.parametrize(
    "sql",
    [
        *(f"CREATE TABLE t (a {kind})" for kind in ("ENUM('1')", "SET('a,b')", "BINARY(2)", "INT ZEROFILL", "YEAR(2)")),
        *(f"CREATE TABLE t (a {kind})" for kind in ("FLOAT(2, 5)", "ENUM('a', 'A')", "SERIAL", "VARCHAR", "bytea")),
        *("CREATE TABLE t (a INT GENERATED ALWAYS AS IDENTITY)", "CREATE TABLE t (a INT) ENGINE=BLACKHOLE"),
        *("CREATE TABLE t (a INT REFERENCES u) ENGINE=MyISAM", "CREATE TABLE t (a TEXT, FULLTEXT KEY (a))"),
        *("CREATE TABLE t (a INT REFERENCES u ON DELETE SET DEFAULT)", "CREATE DATABASE d TEMPLATE template0"),
        *("ALTER TABLE t MODIFY a TEXT", "ALTER TABLE t ALTER a TYPE TEXT", "DROP TABLE t CASCADE", "RESET ALL"),
        *("CREATE SEQUENCE s", "COMMENT ON TABLE t IS 'a'", "DECLARE c CURSOR FOR SELECT 1", "FLUSH TABLES"),
        *("UPDATE t SET a = 1 LIMIT 1", "UPDATE t SET a = 1 FROM u", "UPDATE t SET (a, b) = (SELECT 1, 2)"),
        *("UPDATE t JOIN u ON a = b SET a = 1", "DELETE t FROM t", "DELETE FROM t LIMIT 1", "SHOW CREATE VIEW v"),
        *("INSERT INTO t SET a = 1 ON DUPLICATE KEY UPDATE a = 2 RETURNING a", "ALTER TABLE t ADD a INT AFTER b"),
        *("CREATE TABLE t (a INT, b INT AUTO_INCREMENT, PRIMARY KEY (a, b)) ENGINE=Aria", "SHOW FULL COLUMNS FROM t"),
        *("DELETE FROM t USING u", "SELECT * FROM INFORMATION_SCHEMA.tables WHERE table_schema = 'minidb'"),
        *("CREATE TABLE t (LIKE u)", "CREATE TABLE t (a TEXT, KEY (a(3)))", "CREATE INDEX i ON t (a) WHERE a > 0"),
        *("CREATE TABLE t (a INT UNIQUE DEFERRABLE)", "CREATE TABLE t (a INT REFERENCES u DEFERRABLE)"),
        *("CREATE MATERIALIZED VIEW v AS SELECT 1", "WITH d AS (DELETE FROM t RETURNING a) SELECT * FROM d"),
        *("CREATE VIEW v AS SELECT 1 WITH CHECK OPTION", "CREATE TEMPORARY TABLE minidb.t (a INT)"),
        *("CREATE TRIGGER g BEFORE INSERT ON t FOR EACH ROW SET NEW.a = 1", "CREATE PROCEDURE p() SELECT 1"),
        *("CREATE SQL SECURITY INVOKER VIEW v AS SELECT 1", "DROP FUNCTION f"),
        *("CREATE TABLE t (a TEXT, FULLTEXT (a))", "CREATE TABLE t (a TEXT, SPATIAL i (a))", "DROP USER IF EXISTS u"),
        *("ALTER TABLE t ADD FULLTEXT (a)", "CREATE FULLTEXT INDEX i ON t (a)", "CREATE USER 'u'@'h'", "CREATE USER u"),
        *("SET GLOBAL autocommit = 0", "SET sql_select_limit = 1", "SET sql_safe_updates = 1"),
        *("SET sql_mode = 'PIPES_AS_CONCAT'", "SET NAMES latin1 COLLATE latin1_general_ci"),
        *("SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", "SET tx_isolation = 'READ-UNCOMMITTED'"),
    ],
)
def test_what_would_mean_something_else_is_refused(run, sql):
    with fails(1235):
        run(sql)


def test_what_mariadb_would_not_store_is_an_error(run):
    run("CREATE TABLE t (a INT, b TINYTEXT, UNIQUE KEY (a, b))")
    for sql in (
        "INSERT INTO t VALUES (1)",
        f"INSERT INTO t VALUES (1, '{'é' * 128}')",
        "ALTER TABLE t DROP b",
        "UPDATE t SET a = rand() * 9, b = a",
    ):
        with fails("(1064|1406|1235)"):
            run(sql)


def test_a_transaction_cannot_write_to_a_table_that_would_not_roll_back(run):
    run("CREATE TABLE t (a INT) ENGINE=MyISAM"), run("CREATE TABLE u ENGINE=MEMORY AS SELECT 1 AS a")
    run("CREATE VIEW v AS SELECT a FROM t"), run("INSERT INTO t VALUES (1)"), run("BEGIN")
    for sql in "INSERT INTO t VALUES (2)", "DELETE FROM u", "UPDATE v SET a = 2":
        with fails(1235):
            run(sql)
    assert run("SELECT * FROM t, u") == [(1, 1)]


@pytest.mark.parametrize(
    "sql",
    [
        *("UPDATE t SET b = 1 WHERE a > 1", "DELETE FROM t WHERE a = 2", "SELECT * FROM t FOR UPDATE"),
        *("INSERT INTO t SELECT max(a) + 9, 0 FROM t", "INSERT INTO t VALUES ((SELECT max(a) + 9 FROM t), DEFAULT)"),
        "UPDATE t SET b = (SELECT count(*) FROM t) WHERE a = 1",
    ],
)
def test_a_write_does_not_miss_a_row_that_is_newer_than_its_snapshot(run, connect, sql):
    run("CREATE TABLE t (a INT PRIMARY KEY, b INT)"), run("INSERT INTO t VALUES (1, 0)")
    run("BEGIN"), run("SELECT * FROM t")
    connect().execute("INSERT INTO t VALUES (2, 0)")
    run("UPDATE t SET b = 7 WHERE a = 1")
    assert run("SELECT * FROM t") == [(1, 7)]
    with fails(1213):
        run(sql)
    assert run("SELECT * FROM t ORDER BY a") == [(1, 0), (2, 0)]


def test_doubles_take_the_shortcut_for_literals(run, monkeypatch):
    run("CREATE TABLE t (a DOUBLE)")
    monkeypatch.setattr("minidb.kernel.binder.values.spelled_out", None)  # which each value would go through
    run(f"INSERT INTO t VALUES {', '.join(['(1.5e3)'] * 8)}")
    assert run("SELECT sum(a) FROM t") == [(12000,)]


def test_what_lacks_its_table_gives_an_error(run):
    run("CREATE TABLE parent (a INT PRIMARY KEY)"), run("CREATE TABLE child (a INT REFERENCES parent (a))")
    run("CREATE VIEW v AS SELECT a FROM parent")
    with fails(1105):
        run("DROP TABLE parent")
    assert run("SELECT * FROM v") == []
    run("SET foreign_key_checks = 0"), run("DROP TABLE parent"), run("SET foreign_key_checks = 1")
    with pytest.raises(pymysql.Error, match="has been dropped"):
        run("SELECT count(*) FROM v")
    with pytest.raises(pymysql.Error, match="child_ibfk_1"):
        run("INSERT INTO child VALUES (1)")


# Prepared statements


def test_long_data_null_bits_and_remembered_types(wire):
    def long_data(position, piece):
        client.command(b"\x18" + statement + struct.pack("<H", position) + piece)

    client = wire()
    statement, types = client.prepare("SELECT ?, ?"), b"\xfe\0\1\x80"
    assert error_number(client.execute(statement, b"\0\0\1a\1")) == 1835
    long_data(0, b"caf\xc3"), long_data(0, b"\xa9")
    assert client.execute(statement, b"\0\1" + types + b"\xff")[1] == [b"\0\0\5caf\xc3\xa9\xff\0\0\0"]
    assert client.execute(statement, b"\2\0\1a")[1] == [b"\0\x08\1a"]
    long_data(0, b"forgotten")
    assert client.ask(b"\x1a" + statement)[0] == 0
    assert client.execute(statement, b"\3\0")[1] == [b"\0\x0c"]
    long_data(2, b"no such parameter")
    assert error_number(client.execute(statement, b"\3\0")) == 1835
    client.command(b"\x19" + statement)
    assert error_number(client.execute(statement, b"\3\0")) == 1243


@pytest.mark.parametrize(
    ("parameter", "answer"),
    [
        (b"\4\0" + struct.pack("<f", 0.1), b"\x030.1"),
        (b"\x0d\0\xe8\7", b"\x042024"),
        (b"\x09\0\xff\xff\xff\xff", b"\x02-1"),
        (b"\7\0\7\xe8\7\1\2\3\4\5", b"\x132024-01-02 03:04:05"),
        (b"\x0b\0\x08\1\0\0\0\0\1\2\3", 1235),
        (b"\x0b\0\0", b"\x0800:00:00"),
        (b"\xfc\0\1A", b"\1A"),
        *[(b"\x0a\0\0", 1292), (b"\x08\0\1", 1835), (b"\xff\0\0", 1235)],
    ],
)
def test_parameter_types_that_the_drivers_do_not_send(wire, parameter, answer):
    client = wire()
    got = client.execute(client.prepare("SELECT CAST(? AS CHAR)"), b"\0\1" + parameter)
    assert (error_number(got) if isinstance(answer, int) else got[1][0][2:]) == answer


def test_a_prepared_statement_follows_its_table_and_its_session(connector, run):
    connection = connector(autocommit=True)
    insert, query = connection.cursor(prepared=True), connection.cursor(prepared=True)
    run("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, b BOOLEAN)"), run("CREATE DATABASE other")
    adding, asking = (
        "INSERT INTO t VALUES (?, ?)",
        "SELECT LAST_INSERT_ID(), ? + ?, t.* FROM t ORDER BY id DESC LIMIT ?, ?",
    )
    for given, stored, drawn in (None, 1, 1), (0, 2, 2), (7, 7, 2), (0, 8, 8), (None, 9, 9), (None, 10, 10):
        insert.execute(adding, (given, True))
        query.execute(asking, (1, 0.5, 0, 1))
        assert (insert.lastrowid, query.fetchall()) == (stored, [(drawn, 1.5, stored, 1)])
        connection.cmd_init_db("other")
    run("ALTER TABLE t ADD c INT DEFAULT 3")
    query.execute(asking, (1, 2, 1, 1))
    assert query.fetchall() == [(10, 3, 9, 1, 3)]


def test_a_repeated_query_is_described_as_it_is_now(wire):
    """Descriptions are cached. Each step changes one thing that they depend on."""
    client, seen = wire(), []
    for results, column in [
        ("latin1", "é VARCHAR(5) CHARACTER SET latin1"),
        ("utf16", "é VARCHAR(5) CHARACTER SET latin1"),
        ("NULL", "é VARCHAR(5) CHARACTER SET latin1"),
        ("NULL", "é VARCHAR(5) CHARACTER SET utf8mb4"),
        ("NULL", "é VARCHAR(6) CHARACTER SET utf8mb4"),
        ("NULL", "é CHAR(6) CHARACTER SET utf8mb4"),
        ("NULL", "è CHAR(6) CHARACTER SET utf8mb4"),
    ]:
        for sql in "DROP TABLE IF EXISTS t", f"CREATE TABLE t ({column})", "INSERT INTO t VALUES ('1')":
            assert error_number(client.query(sql)) is None
        client.query(f"SET character_set_results = {results}")
        answer = client.query("SELECT * FROM t")
        assert answer not in seen, (results, column)
        seen.append(answer)
    assert client.execute(client.prepare("SELECT * FROM t"))[1] == [b"\0\0" + seen[-1][1][0]]


def test_the_end_of_a_description_has_the_status_of_the_moment(wire):
    client = wire()
    for change, status in ("COMMIT", 2), ("BEGIN", 3), ("COMMIT", 2):
        client.query(change)
        client.command(b"\x03SELECT 1")
        _count, _definition, end = client.receive(), client.receive(), client.receive()
        assert end[3] == status
        client.until_eof()


# Other connections


def in_background(cursor, sql):
    def work():
        try:
            cursor.execute(sql)
        except pymysql.Error as error:
            thread.number = error.args[0]

    thread = threading.Thread(target=work)
    thread.number = None
    thread.start()
    return thread


def test_kill(connect, run):
    victim = connect(autocommit=False)
    run("CREATE TABLE t (a INT PRIMARY KEY)"), victim.execute("INSERT INTO t VALUES (1)")
    thread = in_background(victim, "SELECT SLEEP(100)")
    while thread.is_alive():
        run(f"KILL QUERY {victim.connection.thread_id()}"), thread.join(0.1)
    assert thread.number == 1317 and victim.execute("SELECT * FROM t") == 1
    run(f"KILL {victim.connection.thread_id()}")
    assert run("INSERT INTO t VALUES (1) RETURNING a") == [(1,)]  # which waits for the rollback


def test_a_deadlock_rolls_back_the_whole_of_one_transaction(connect, run):
    run("CREATE TABLE t (a INT PRIMARY KEY, b INT)"), run("INSERT INTO t VALUES (0, 0), (1, 0)")
    cursors = [connect(autocommit=False) for _ in range(2)]
    for at, cursor in enumerate(cursors):
        cursor.execute(f"UPDATE t SET b = b + 1 WHERE a = {at}")
    threads = [in_background(cursor, f"UPDATE t SET b = b + 1 WHERE a <> {at}") for at, cursor in enumerate(cursors)]
    for thread, cursor in zip(threads, cursors, strict=True):
        thread.join(), cursor.execute("COMMIT")
    assert {thread.number for thread in threads} == {None, 1213}
    assert run("SELECT b FROM t") == [(1,), (1,)]


def test_a_write_finds_a_row_that_was_replaced_while_it_waited(server, connect, run):
    """sysbench deletes and inserts the same key, and gives up at a duplicate."""
    waiter = connect(autocommit=False)
    for sql in "CREATE TABLE t (a INT PRIMARY KEY)", "INSERT INTO t VALUES (1)", "BEGIN", "DELETE FROM t":
        run(sql)
    thread = in_background(waiter, "DELETE FROM t WHERE a = 1")
    wait_until_one_waits(server)
    run("INSERT INTO t VALUES (1)"), run("COMMIT"), thread.join()
    assert waiter.rowcount == 1


def wait_until_one_waits(server):
    while not any(peer.session and peer.session.is_waiting for peer in list(server._peers)):
        time.sleep(0.01)


def test_a_locked_table_keeps_writers_out_until_its_client_leaves(server, connect, wire, run):
    run("CREATE TABLE t (a INT)")
    holder = wire()
    for sql in "LOCK TABLES t WRITE", "INSERT INTO t VALUES (1)", "COMMIT", "INSERT INTO t VALUES (2)":
        holder.query(sql)
    thread = in_background(connect(), "UPDATE t SET a = a * 10")
    wait_until_one_waits(server)
    holder.query("INSERT INTO t VALUES (3)"), holder.close(), thread.join()
    assert run("SELECT a FROM t ORDER BY a") == [(10,), (20,), (30,)]


def test_an_update_locks_a_row_that_it_does_not_change(server, connect, run):
    for sql in "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (1)", "BEGIN", "UPDATE t SET a = 1":
        run(sql)
    thread = in_background(connect(), "UPDATE t SET a = a + 1")
    wait_until_one_waits(server)
    run("UPDATE t SET a = 5"), run("COMMIT"), thread.join()
    assert run("SELECT a FROM t") == [(6,)]


def test_a_client_that_hangs_up_or_sits_idle_is_rolled_back(wire, run):
    run("CREATE TABLE t (a INT PRIMARY KEY)")
    gone, idle = wire(), wire()
    idle.query("SET idle_in_transaction_session_timeout = 200")
    for number, client in enumerate([gone, idle]):
        client.query("BEGIN"), client.query(f"INSERT INTO t VALUES ({number})")
    gone.command(b"\x03SELECT SLEEP(1000)"), gone.close()
    assert run("INSERT INTO t VALUES (0), (1) RETURNING a") == [(0,), (1,)]


@pytest.mark.parametrize("server_options", [{"password": "secret", "trace": io.StringIO()}])
def test_the_trace_shows_the_messages_but_not_the_proof(server_options, wire):
    client = wire(logged_in=False)
    client.log_in(b"secret")
    client.execute(client.prepare("SELECT ?"), b"\0\1\1\0\7")
    trace = server_options["trace"].getvalue()
    assert all(
        part in trace for part in ("user=b'ada'", "COM_STMT_PREPARE b'SELECT ?'", "with '7'", "type=LONG", "Eof(")
    )
    assert "proof" not in trace and "challenge" not in trace


def test_duplicate_keys_fire_the_triggers_of_the_other_port(db, run):
    run("CREATE TABLE t (id INT PRIMARY KEY, v INT)")
    db.execute("""
        CREATE TABLE log (n serial, event text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN INSERT INTO log (event) VALUES (TG_OP); RETURN coalesce(NEW, OLD); END $$;
        CREATE TRIGGER note AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note();
        CREATE TRIGGER warn BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION note()
    """)
    run("INSERT IGNORE INTO t VALUES (1, 1), (1, 2)")
    run("INSERT INTO t VALUES (1, 3), (1, 4) ON DUPLICATE KEY UPDATE v = v + VALUES(v)")
    assert run("SELECT * FROM t") == [(1, 8)]
    run("REPLACE INTO t VALUES (1, 5)")
    run("UPDATE t SET v = v + 1")
    assert run("SELECT * FROM t") == [(1, 6)]
    events = [event for (event,) in run("SELECT event FROM log ORDER BY n")]
    assert events == ["INSERT", "UPDATE", "UPDATE", "DELETE", "DELETE", "INSERT", "UPDATE"]


def test_clients_that_write_the_same_keys_lose_nothing(connect, run):
    def write(cursor):
        for key in range(30):
            cursor.execute(f"INSERT INTO counter VALUES ({key % 3}, 1) ON DUPLICATE KEY UPDATE n = n + 1")
            cursor.execute(f"REPLACE INTO latest VALUES ({key % 3}, {key})")

    for table in "counter", "latest":
        run(f"CREATE TABLE {table} (id INT PRIMARY KEY, n INT)")
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, [connect() for _ in range(3)]))
    assert run("SELECT n FROM counter") == [(30,)] * 3
    assert run("SELECT n FROM latest ORDER BY id") == [(27,), (28,), (29,)]
