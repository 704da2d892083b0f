"""The tour in `minidb/kernel/__init__.py` names the functions that an UPDATE really goes through."""

import re
import threading
from contextlib import closing
from pathlib import Path

import psycopg

from minidb import kernel
from minidb.kernel.server.server import Server


def test_an_update_calls_each_function_of_the_tour(database):
    folder = Path(kernel.__file__).parent
    stops = {(str(folder / file), name) for file, name in re.findall(r"(?m)^    (\S+\.py) +(\S+)", kernel.__doc__)}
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
