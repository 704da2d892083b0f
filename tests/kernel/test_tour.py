"""The tour in `minidb/kernel/__init__.py` names the functions that an UPDATE and a parallel scan really go through."""

import re
import sys
import threading
from contextlib import closing
from pathlib import Path

import psycopg

from minidb import kernel
from minidb.kernel import on_demand
from minidb.kernel.session.database import Database
from minidb.tools.server.server import Server
from tests.kernel.session.sessions import connect

UPDATE_TOUR, LEADER_STARTS, WORKER_TOUR, LEADER_GOES_ON = re.findall(r"(?m)(?:^    \S+\.py .*\n)+", kernel.__doc__)
SPY = """
import sys
log, seen = open({path!r}, "a", buffering=1), set()
def note(frame, *_):
    if frame.f_code not in seen:
        seen.add(frame.f_code)
        log.write(f"{{frame.f_code.co_filename}}\\t{{frame.f_code.co_qualname}}\\n")
sys.setprofile(note)
"""


def stops_of(tour):
    folder = Path(kernel.__file__).parent
    return {(str(folder / file), name) for file, name in re.findall(r"(?m)^    (\S+\.py) +(\S+)", tour)}


def test_an_update_calls_each_function_of_the_tour(database):
    stops = stops_of(UPDATE_TOUR)
    (update,) = re.findall(r"`(UPDATE .*?)`", kernel.__doc__)
    called = set()

    with Server(database, port=0) as server:
        threading.Thread(target=server.serve_forever).start()
        threading.setprofile(lambda frame, *_: called.add((frame.f_code.co_filename, frame.f_code.co_qualname)))
        try:
            address = {"host": "127.0.0.1", "hostaddr": "127.0.0.1", "port": server.port, "password": server.password}
            client = psycopg.connect(**address, user="ada", dbname="minidb", autocommit=True)
        finally:
            threading.setprofile(None)
        with closing(client):
            client.execute("CREATE TABLE account (id int PRIMARY KEY, balance int)")
            client.execute("INSERT INTO account SELECT i, 0 FROM generate_series(1, 1000) i")
            called.clear()
            assert client.execute(update).rowcount == 1

    assert len(stops) > 10
    assert stops - called == set()


def test_a_parallel_scan_calls_each_function_of_the_tour(tmp_path, monkeypatch):
    log = tmp_path / "calls"
    (tmp_path / "spy.py").write_text(SPY.format(path=str(log)))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(on_demand, "IN_WORKERS", ["spy"])
    (query,) = re.findall(r"parallel scan, follow `(.*?)`", kernel.__doc__)
    called = set()

    with closing(Database()) as database:
        run = connect(database, debug_parallel_query="on", max_parallel_workers_per_gather="1")
        run("CREATE TABLE account (id int, balance int); INSERT INTO account VALUES (1, 5), (2, -5)")
        sys.setprofile(lambda frame, *_: called.add((frame.f_code.co_filename, frame.f_code.co_qualname)))
        try:
            assert run(query) == [2]
        finally:
            sys.setprofile(None)

    assert stops_of(LEADER_STARTS + LEADER_GOES_ON) - called == set()
    assert stops_of(WORKER_TOUR) - {tuple(line.split("\t")) for line in log.read_text().splitlines()} == set()
