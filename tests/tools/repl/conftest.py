"""A shell in this process, and the REPL on a pseudo-terminal."""

import io
import os
import re
import sys
from contextlib import closing, suppress

import pexpect
import pytest

from minidb.kernel.session.database import Database
from minidb.tools.repl.commands import run_command
from minidb.tools.repl.output import Output
from minidb.tools.repl.script import Script
from minidb.tools.repl.shell import ReportedError, Shell

READY = "\x1b[?2004h"  # the editor turns bracketed paste on each time that it starts to read


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a script, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)
    stream = io.TextIOWrapper(io.BytesIO(), "utf-8")

    def run(text, csv=True):
        stream.seek(0)
        stream.truncate()
        shell.output = Output(stream, stream, csv=csv, shows_tags=not csv)
        with suppress(ReportedError):
            shell.run(Script(text, "main.sql"))
        return stream.buffer.getvalue().decode()

    with closing(Database()) as database:
        shell = Shell(database, Output(stream, stream), run_command)
        with closing(shell):
            yield run


class Terminal:
    def __init__(self, state, *arguments, **environment):
        settings = {
            "TERM": "xterm",
            "PAGER": "",
            "XDG_STATE_HOME": str(state),
            "PROMPT_TOOLKIT_NO_CPR": "1",
            "NO_COLOR": "",
        }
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
        self.child.expect(r"(minidb=[*!]?|to end)>|Leave anyway")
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
