"""Named connections in a script."""

import subprocess
import sys

SETUP = "CREATE TABLE t AS SELECT id, 0 AS n FROM generate_series(1, 2) id; BEGIN; UPDATE t SET n = 1 WHERE id = 1;\n"


def test_those_who_wait_go_on_in_the_order_that_they_came(run):
    run(SETUP)
    for name, digit in ("c", 2), ("b", 3), ("a", 4):
        printed = run(f"\\session {name}\nUPDATE t SET n = n * 10 + {digit} WHERE id = 1;")
        assert printed == f"{name} is waiting for a lock.\n"
    assert "ERROR 55006: session a is waiting" in run("SELECT 1")
    assert run("\\session").splitlines()[::3] == [
        "  main  minidb  in a transaction",
        "* a     minidb  waiting: UPDATE t SET n = n * 10 + 4 WHERE id = 1;",
    ]
    assert run("\\session main\nCOMMIT; SELECT n FROM t WHERE id = 1").endswith("n\n1234\n")


def test_a_deadlock_fails_one_and_frees_the_other(run):
    run(SETUP + "\\set ON_ERROR_STOP off\n\\session b\nBEGIN; DELETE FROM t WHERE id = 2; DELETE FROM t;")
    lines = run("\\session main\nUPDATE t SET n = 2;\n\\echo done", csv=False).splitlines()
    assert lines[0] == "main.sql:2: ERROR 40P01: deadlock detected"
    assert lines[1:] == [
        "DETAIL: Session 1 waits for row (0,2) of t, which session 2 has locked.",
        "Session 2 waits for row (0,1) of t, which session 1 has locked.",
        "b resumes: DELETE FROM t;",
        "DELETE 1",
        "done",
    ]


def test_the_error_of_a_resumed_statement_stops_the_script(run):
    run(SETUP + "\\session b\nBEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM t;")
    printed = run("\\session main\nCOMMIT;\n\\echo done")
    assert printed.startswith("b resumes: DELETE FROM t;\nmain.sql:2: ERROR 40001")
    assert "done" not in printed


def test_a_command_that_cannot_be_put_off_fails_rather_than_hangs(run):
    assert "ERROR 55P03" in run(SETUP + "\\session b\n\\wire DELETE FROM t RETURNING *")


def test_a_connect_that_is_refused_leaves_no_session_behind(run):
    run("CREATE DATABASE other;")
    run(SETUP + "\\session b\nDELETE FROM t;")
    assert "ERROR 55006: session b is waiting" in run("\\c other bob")
    run("\\session main\nCOMMIT;")
    assert "ERROR" not in run("DROP DATABASE other;")


def test_a_statement_that_still_waits_at_the_end_never_runs():
    script = SETUP + "\\session b\nCOPY (SELECT 'ran' FROM t FOR UPDATE) TO STDOUT;"
    done = subprocess.run([sys.executable, "-m", "minidb"], input=script, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "b is waiting for a lock.")
    assert "session b was still waiting" in done.stderr
