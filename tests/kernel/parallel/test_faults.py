"""Workers that die, leaders that die or stall, and a system that is short of things."""

import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from subprocess import PIPE

import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parallel import pool
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session

ROWS = 300_000
CREATE = f"CREATE TABLE t AS SELECT n, repeat('x', 100) AS v FROM generate_series(1, {ROWS}) n"
needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's /proc")


@pytest.fixture(scope="module")
def database():
    with closing(Database()) as database:
        with session_of(database) as run:
            run(CREATE)
            run("COMMIT")
        yield database


@contextmanager
def session_of(database):
    options = {"debug_parallel_query": "on", "client_min_messages": "error"}
    with closing(Session(database, None, options=options)) as session:
        yield lambda sql: session.execute(*session.parse(sql))


@pytest.fixture
def run(database):
    with session_of(database) as run:
        yield run


def launched(run):
    (plan,) = run("EXPLAIN ANALYZE SELECT count(*) FROM t")
    return int(re.search(rb"Workers Launched: (\d+)", b"\n".join(plan.column(0).values))[1])


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize(
    ("query", "delay"), [("SELECT * FROM t", 0), ("SELECT n, v || n FROM t ORDER BY -n LIMIT 300000", 0.03)]
)
def test_a_fault_gives_an_error_or_the_whole_result(database, run, fault, query, delay):
    assert launched(run) == 2
    victim = database.workers._idle[0].process
    timer = threading.Timer(delay, victim.send_signal, [fault])
    timer.start()
    try:
        assert sum(map(len, run(query))) == ROWS
    except SqlError as error:
        assert error.state == "58000"
    timer.join()
    victim.wait(20)
    assert launched(run) == 2


def test_parked_workers_are_replaced_and_abandoned_ones_killed(database, run, monkeypatch):
    for name, value in {"MOST_WORKERS": 2, "MOST_PROCESSES": 4, "PARKED_SECONDS": 60}.items():
        monkeypatch.setattr(pool, name, value)
    with session_of(database) as run_first, session_of(database) as run_second:
        first, second = iter(run_first("SELECT * FROM t")), iter(run_second("SELECT * FROM t"))
        next(first)
        assert launched(run) == 0
        monkeypatch.setattr(pool, "PARKED_SECONDS", 0)
        assert launched(run) == 2
        rows = len(next(second))
        assert launched(run) == 0
        monkeypatch.setattr(pool, "ABANDONED_SECONDS", 0)
        assert launched(run) == 2
        assert rows + sum(map(len, second)) == ROWS
        with pytest.raises(SqlError, match="worker ended unexpectedly"):
            list(first)


@needs_proc
def test_only_our_user_can_open_the_shared_memory(database):
    assert os.stat(f"/proc/self/fd/{database.memory.arena.handle}").st_mode & 0o777 == 0o600


def children(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def holds_shared_memory(pid):
    with suppress(OSError):
        return "memfd:minidb" in Path(f"/proc/{pid}/maps").read_text()
    return False


BUSY_LEADER = """
import sys
from minidb.kernel.session.database import Database

class EndlessCall:  # what a worker does to unpickle this never returns to Python
    def __reduce__(self):
        return sum, (range(2**62),)

database = Database()
(worker,) = database.workers.borrow(1)
worker.channel.send(EndlessCall())
print(flush=True)
sys.stdin.read()
"""


@needs_proc
@pytest.mark.parametrize("end", [None, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_busy_worker_dies_with_its_leader(end, eventually):
    with subprocess.Popen([sys.executable, "-c", BUSY_LEADER], stdin=PIPE, stdout=PIPE) as leader:
        leader.stdout.readline()
        (worker,) = children(leader.pid)
        eventually(lambda: holds_shared_memory(worker))
        time.sleep(0.1)
        if end:
            leader.send_signal(end)
            leader.wait()
    try:
        eventually(lambda: not holds_shared_memory(worker))
    finally:
        if holds_shared_memory(worker):
            os.kill(worker, signal.SIGKILL)


@pytest.mark.parametrize("limit", ["-v 1000000", "-n 8"])
def test_a_query_works_under_a_low_limit(limit):
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", sys.executable, "-m", "minidb", "--csv"]
    sql = f"{CREATE}; SET debug_parallel_query = on; SELECT count(*) FROM t"
    done = subprocess.run([*command, "-c", sql], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"count\n{ROWS}\n", "")
