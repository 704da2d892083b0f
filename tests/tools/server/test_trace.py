"""`serve --trace`, and the exchange that the protocol's page shows."""

import io
import re
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest

from tests.kernel.server.test_conversations import (
    CONVERSATIONS,
    SYNC,
    bind,
    converse,
    describe,
    execute,
    parse,
    query,
)

PAGE = Path(__file__).parents[3] / "docs" / "protocol.md"


@pytest.fixture
def server_options():
    return {"trace": io.StringIO()}


def test_the_documented_exchange(wire, server_options):
    peer = wire()
    peer.log_in()
    peer.query("CREATE TABLE pet (id int, name text); INSERT INTO pet VALUES (1, 'Rex'), (2, 'Tom'), (3, NULL)")
    peer.until()
    start = server_options["trace"].tell()
    peer.send(query("SELECT count(*) FROM pet"), parse("SELECT * FROM pet WHERE id > $1", "s"), describe("Ss"))
    peer.send(bind(b"1", name="s", results=[1]), execute(limit=1), execute(), SYNC)
    peer.send(bind(b"one", name="s"), execute(), SYNC)
    peer.until(), peer.until(), peer.until()
    (shown,) = re.findall(r"```text\n(.*?)```", PAGE.read_text(), re.DOTALL)
    messages = [line for line in shown.splitlines() if line.startswith("1 ")]
    assert server_options["trace"].getvalue()[start:].splitlines() == messages


def test_every_message_has_a_line(wire, server_options):
    names = "copy out", "copy in", "row limits", "empty", "notices", "closing", "bad binds", "another encoding"
    answers = converse(wire(), [message for name in names for message in CONVERSATIONS[name]])
    trace = server_options["trace"].getvalue()
    assert trace.partition("> Query")[2].count("\n1 < ") == len(answers)
    assert "XX000" not in trace


def test_values_are_cut_and_cannot_steer_the_terminal(client, server_options):
    text = "\x1b[2J\r\n\x9b\u202e" + "x" * 100_000
    with pytest.raises(psycopg.errors.InvalidTextRepresentation):
        client.execute(f"SELECT '{text}' AS \"\x1b\"; SELECT '{text}'::int")
    lines = server_options["trace"].getvalue().split("\n")
    assert all(line.isprintable() and len(line) < 500 for line in lines)
    assert sum(r"\x1b[2J" in line for line in lines) == 3


def test_the_flag_prints_no_secret():
    command = [sys.executable, "-m", "minidb", "serve", "--port", "0", "--trace", "--password", "sesame"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = re.search(r"-p (\d+)", process.stdout.readline())[1]
            with psycopg.connect(host="127.0.0.1", port=port, dbname="minidb", password="sesame") as client:
                client.cancel_safe()
        finally:
            process.terminate()
        lines = {line.split(" ", 1)[1] for line in process.stderr.read().splitlines()}
    secret = {line for line in lines if re.search("SASL|Key|Cancel|sesame", line)}
    assert secret == {
        *("< Authentication SASL", "< Authentication SASLContinue", "< Authentication SASLFinal"),
        *("> SASLResponse", "< BackendKeyData", "> CancelRequest"),
    }
