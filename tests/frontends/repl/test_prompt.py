"""The REPL, through a pseudo-terminal."""

import os
import re
import sys

import pexpect
import pytest

ENDLESS = "SELECT count(*) FROM generate_series(1, 1000000000000);"
READY = "\x1b[?2004h"  # the editor turns bracketed paste on each time that it starts to read
UP = "\x1b[A"


class Terminal:
    def __init__(self, state, *arguments, **environment):
        settings = {"TERM": "xterm", "XDG_STATE_HOME": str(state), "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": ""}
        self.child = pexpect.spawn(
            sys.executable,
            ["-m", "minidb", *arguments],
            env=os.environ | settings | environment,
            encoding="utf-8",
            dimensions=(50, 200),
            timeout=60,
        )
        self.child.delaybeforesend = None
        self.greeting = self.type("")

    def type(self, keys):
        """What is printed from these keys up to the next prompt, without its colours."""
        self.child.send(keys)
        self.child.expect_exact(READY)
        self.raw = self.child.before
        self.child.expect(r"(minidb=[*!]?|to end)>")
        self.prompt = self.child.after
        return re.sub(r"\x1b\[[\d;?]*\w|\r", "", self.raw.rpartition("\x1b[?2004l")[2])

    def leave(self, keys):
        self.child.send(keys)
        self.child.expect(pexpect.EOF)
        assert self.child.wait() == 0


@pytest.fixture
def start(tmp_path):
    terminals = []

    def start(*arguments, **environment):
        terminals.append(Terminal(tmp_path / "state", *arguments, **environment))
        return terminals[-1]

    yield start
    for terminal in terminals:
        terminal.child.close(force=True)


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
