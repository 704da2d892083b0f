"""minidb and PostgreSQL, each with a database of one name that holds schema.sql."""

import threading
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from minidb.kernel.session.database import Database
from minidb.tools.server.server import Server


@contextmanager
def league(address):
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute("CREATE DATABASE league TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
    with psycopg.connect(inside := make_conninfo(address, dbname="league"), autocommit=True) as connection:
        connection.execute(Path(__file__).with_name("schema.sql").read_text(encoding="utf-8"))
    yield inside


@pytest.fixture(scope="module")
def port():
    with closing(Database()) as database, Server(database, port=0) as server:
        threading.Thread(target=server.serve_forever).start()
        yield server.port


@pytest.fixture(scope="module")
def ours(port):
    with league(f"host=127.0.0.1 port={port} user=postgres dbname=minidb") as address:
        yield address


@pytest.fixture(scope="module")
def theirs(postgres_address):
    with league(postgres_address) as address:
        yield address
    with psycopg.connect(postgres_address, autocommit=True) as connection:
        connection.execute("DROP DATABASE league WITH (FORCE)")
