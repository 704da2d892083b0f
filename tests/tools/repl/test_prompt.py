"""The REPL, through a pseudo-terminal."""

import os
import re
import signal
import time

import pexpect
import pytest

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000);"
UP = "\x1b[A"


def test_editing_errors_and_transactions(start):
    terminal = start()
    assert " a;      +\n b\n(1 row)" in terminal.type("SELECT\r'a;\rb';\r")
    assert re.search(r"\x1b\[[\d;]*34[\d;]*mSELECT", terminal.raw)
    terminal.type("BEGIN;\r")
    assert terminal.prompt == "minidb=*>"
    assert "LINE 2: nmae;\n        ^^^^" in terminal.type("SELECT\rnmae;\r")
    assert terminal.prompt == "minidb=!>"
    terminal.type("ROLLBACK;\r")
    assert terminal.prompt == "minidb=>"
    assert "\\timing" in terminal.type("help\r")
    for query in ("SELECT chr(27) || '[2J[red]';", "COPY (SELECT chr(27) || '[2J[red]') TO STDOUT;"):
        assert "\\x1b[2J[red]" in terminal.type(query + "\r")
    terminal.leave("SELECT\r\\q\r")


def test_ctrl_c_clears_the_input_or_cancels_the_statement(start):
    terminal = start()
    terminal.type("SELECT 'unfinished\r\x03")
    terminal.child.send(f"SELECT 6 * 7; {ENDLESS}\r")
    terminal.child.expect_exact("(1 row)")
    assert "ERROR 57014" in terminal.type("\x03")
    assert "56" in terminal.type("SELECT 7 * 8;\r")
    terminal.leave("\x04")


def test_copy_data_is_typed_or_pasted(start):
    terminal = start()
    terminal.type("CREATE TABLE t (a int, b text); COPY t FROM STDIN;\r")
    terminal.type("1\tone\r")
    assert "COPY 1" in terminal.type("\\.\r")
    assert "COPY 1" in terminal.type("\x1b[200~COPY t FROM STDIN;\n2\tit's\n\\.\n\x1b[201~\r")
    terminal.type("\\copy t from stdin\r")
    terminal.type("3\tabandoned\r")
    assert "57014" in terminal.type("\x03")
    assert " 1 | one\n 2 | it's\n(2 rows)" in terminal.type("SELECT * FROM t;\r")


def test_history_outlives_the_process(start):
    first = start()
    first.type("SELECT 6 *\r7;\r")
    first.leave("\x04")
    assert "42" in start().type(UP + "\r")


def test_the_demo_without_colour_or_a_place_for_history(start, tmp_path):
    (tmp_path / "state").touch()
    terminal = start("--demo", NO_COLOR="1")
    assert "EXPLAIN ANALYZE" in terminal.greeting
    assert "300000" in terminal.type("SELECT count(*) FROM reading;\r")
    assert "\r\n(1 row)\r\n" in terminal.raw
    assert "300000" in terminal.type(UP + "\r")
    terminal.leave("\\q\r")


def test_ctrl_c_stops_workers_and_printing_and_fails_only_the_open_transaction(start):
    terminal = start()
    terminal.type("CREATE TABLE t AS SELECT generate_series(1, 100000) i; SET debug_parallel_query = on;\r")
    for statement, sign_of_work in [
        ("SELECT count(*) FROM t WHERE repeat('a', 100) || i ~ '^(a|aa)+$';", "\n"),
        ("INSERT INTO t SELECT length(pg_sleep(1000));", "\n"),
        ("SELECT i, lpad('', CASE i WHEN 1 THEN 10000 ELSE 0 END), 'last' FROM t;", "last\r\n"),
    ]:
        terminal.child.send(f"BEGIN; DELETE FROM t WHERE i = 7; SELECT 1; {statement}\r")
        terminal.child.expect_exact("(1 row)")
        terminal.child.expect_exact(sign_of_work)
        time.sleep(0.2)
        assert "ERROR 57014" in terminal.type("\x03")
        assert terminal.prompt == "minidb=!>"
        assert "100000" in terminal.type("ROLLBACK; SELECT count(*) FROM t;\r")
    terminal.leave("\x04y\r")


def test_tab_completes_and_quotes(start):
    terminal = start()
    terminal.type("""CREATE TABLE "My <b>table" AS SELECT 42 AS answer;\r""")
    for keys, completed in ("SELECT answ\t", "er"), (" FROM my\t", 'table"'):
        terminal.child.send(keys)
        terminal.child.expect_exact(completed)
    assert "42" in terminal.type(";\r")


def test_a_blocked_writer_shows_as_waiting_until_it_is_freed_canceled_or_out_of_time(start):
    terminal = start()
    terminal.type("CREATE TABLE t AS SELECT 1 AS n; BEGIN; UPDATE t SET n = 2;\r")
    terminal.type("\\session b\r")
    terminal.child.send("DELETE FROM t;\r")
    terminal.child.expect_exact("b is waiting for a lock.")
    terminal.child.expect_exact("[b, waiting]")
    assert "b gives up: DELETE FROM t;\nERROR 57014" in terminal.type("\x03")
    terminal.type("SET lock_timeout = 500;\r")
    terminal.child.send("DELETE FROM t;\r")
    terminal.child.expect_exact("ERROR 55P03")  # with no key pressed
    terminal.child.expect_exact("[b]")
    terminal.type("RESET lock_timeout; UPDATE t SET n = n * 21 RETURNING n;\r")
    terminal.type("\\session main\r")
    assert re.search(
        r"(?s)COMMIT\nb resumes: UPDATE.* 42\n.*UPDATE 1", terminal.type("COMMIT; BEGIN; DELETE FROM t;\r")
    )
    terminal.type("\\session b\r")
    terminal.child.send(f"SELECT 1; {ENDLESS}\r")  # on a thread, since the other session is in a transaction
    terminal.child.expect_exact("(1 row)")
    time.sleep(0.2)
    assert "ERROR 57014" in terminal.type("\x03")
    assert "b is waiting" in terminal.type("DELETE FROM t;\r")
    terminal.leave("\\q\ry\r")


def test_only_a_long_table_goes_to_the_pager_which_may_leave_early(start):
    terminal = start(PAGER="sed -e s/^/paged:/ -e 3q")
    assert "paged" not in terminal.type("SELECT generate_series(1, 3) AS n;\r")
    assert terminal.type("SELECT generate_series(1, 99999) AS n;\r") == "paged:   n\npaged:-------\npaged:     1\n"
    terminal.type("\\pager off\r")
    assert "(99 rows)" in terminal.type("SELECT generate_series(1, 99);\r")


def test_a_slow_load_shows_progress_and_clears_it(start, tmp_path):
    os.mkfifo(path := tmp_path / "rows")
    terminal = start()
    terminal.child.send(f"CREATE TABLE t (n int); COPY t FROM '{path}';\r")
    with open(path, "w") as pipe:
        time.sleep(0.6)
        pipe.write("1\n" * 1000)
    assert "COPY 1000" in terminal.type("")
    assert " 0.0 MB\r\x1b[K" in terminal.raw


def test_leaving_asks_only_if_something_is_unsaved(start, tmp_path):
    def asks(keys="\x04"):
        terminal.type(keys)
        assert terminal.prompt == "Leave anyway"
        terminal.type("\r")

    save = f"\\dump {tmp_path}/d.sql\r"
    terminal = start()
    for change in "CREATE TABLE t (a serial);", "INSERT INTO t VALUES (1);", "SELECT nextval('t_a_seq');":
        terminal.type(change + "\r")
        asks()
        terminal.type(save)
    terminal.type("CREATE DATABASE b;\r")
    asks("\\q\r")
    terminal.type("DROP DATABASE b;\r")
    terminal.type("BEGIN; DELETE FROM t;\r")
    asks("exit\r")
    terminal.type("ROLLBACK; TABLE t;\r")
    terminal.leave("\x04")

    terminal = start()
    terminal.type(f"\\i {tmp_path}/d.sql\r")
    terminal.leave("\\q\r")
    assert not list(tmp_path.glob("state/minidb/*.sql"))


@pytest.mark.parametrize("ending", ["no answer", "closed terminal", "terminated", "terminated while busy"])
def test_work_is_rescued_when_nobody_agreed_to_lose_it(start, tmp_path, ending):
    terminal = start()
    terminal.type("CREATE TABLE precious ();\r")
    if ending == "no answer":
        terminal.type("\x04")
        terminal.leave("\x04")
    elif ending == "closed terminal":
        terminal.child.ptyproc.fileobj.close()
        terminal.child.wait()
    else:
        if ending == "terminated while busy":
            terminal.child.send(f"SELECT 1; {ENDLESS}\r")
            terminal.child.expect_exact("(1 row)")
        terminal.child.kill(signal.SIGTERM)
        terminal.child.expect(pexpect.EOF)
    (rescued,) = tmp_path.glob("state/minidb/*.sql")
    assert "precious" in rescued.read_text()
