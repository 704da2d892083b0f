"""A server with MySQL's port open on loopback, a real MariaDB to compare it with, and the ways to talk to either."""

import threading
from contextlib import ExitStack, closing

import mysql.connector
import pymysql
import pytest

from examples.mariadb import find_server, running_mariadb
from minidb.tools.mysql.protocol import open_port
from minidb.tools.server.server import Server
from minidb.tools.server.tracing import Tracer
from tests.tools.mysql.wire import Wire


@pytest.fixture
def server_options():
    """A test gives others by parametrizing this name."""
    return {}


@pytest.fixture
def server(db, server_options, capfd):
    """It serves the data of `db`, which is thus a local client of it."""
    options = dict(server_options)
    new_trace = Tracer(options.pop("trace")).for_connection if "trace" in options else None
    with Server(db._database, port=0, new_trace=new_trace, **options) as server:
        server.mysql_port = open_port(server, 0)
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield server
    thread.join()
    assert "Traceback" not in capfd.readouterr().err


@pytest.fixture(scope="session")
def mariadb_port():
    if not find_server():
        pytest.skip("needs a MariaDB server installed")
    with running_mariadb() as port:
        yield port


@pytest.fixture
def stack(server):
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def connect(server, stack):
    """With PyMySQL. It gives a cursor."""

    def connect(**options):
        defaults = {"host": "127.0.0.1", "port": server.mysql_port, "user": "ada", "autocommit": True}
        return stack.enter_context(closing(pymysql.connect(**defaults | options))).cursor()

    return connect


@pytest.fixture
def connector(server, stack):
    def connect(**options):
        defaults = {"host": "127.0.0.1", "port": server.mysql_port, "user": "ada", "use_pure": True}
        return stack.enter_context(closing(mysql.connector.connect(**defaults | options)))

    return connect


@pytest.fixture
def run(connect):
    cursor = connect()

    def run(sql, parameters=None):
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())

    return run


@pytest.fixture
def wire(server, stack):
    def wire(port=server.mysql_port, logged_in=True):
        client = stack.enter_context(closing(Wire(port)))
        assert not logged_in or client.log_in()[0] == 0
        return client

    return wire
