"""On both ports, a client hears of success only if its commit is in the log."""

import threading
from contextlib import closing

import psycopg
import pymysql
import pytest

from minidb.tools.mysql.protocol import open_port
from minidb.tools.server.server import Server
from tests.features.durability.simulated_disk import SimulatedDisk, open_on, query


@pytest.fixture
def disk():
    return SimulatedDisk()


@pytest.fixture
def server(disk):
    with closing(open_on(disk)) as database:
        with Server(database, port=0) as server:
            server.mysql_port = open_port(server, 0)
            thread = threading.Thread(target=server.serve_forever)
            thread.start()
            yield server
        thread.join()


def check_full_disk(cursor, disk, error):
    insert = "INSERT INTO t (v) VALUES (%s)", ["x" * 200_000]
    for *before, last in [("BEGIN",), insert, ("COMMIT",)], [(insert[0], ["x" * 900_000])]:
        for arguments in before:
            cursor.execute(*arguments)
        disk.restart(0, "full")
        with pytest.raises(error, match="No space left"):
            cursor.execute(*last)
        disk.restart()
    cursor.execute("SELECT count(*) FROM t")
    assert cursor.fetchone() == (1,)


def test_postgresql(server, disk):
    with psycopg.connect(host="127.0.0.1", port=server.port, dbname="minidb", autocommit=True) as connection:
        connection.execute("CREATE TABLE t (v text); INSERT INTO t VALUES ('kept')")
        check_full_disk(connection.cursor(), disk, psycopg.errors.DiskFull)


def test_mysql(server, disk):
    with closing(pymysql.connect(host="127.0.0.1", port=server.mysql_port, user="ada", autocommit=True)) as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v longtext, n int DEFAULT (7 DIV 2))")
        cursor.execute("INSERT INTO t (id, v) VALUES (50, 'kept')")
        recovered = open_on(SimulatedDisk(disk.files()))
        assert query(recovered, "INSERT INTO t DEFAULT VALUES; TABLE t") == [(50, "kept", 3), (51, None, 3)]
        check_full_disk(cursor, disk, pymysql.Error)
