"""minidb and PostgreSQL, each with a database of one name that holds schema.sql and more_objects.sql."""

import threading
from contextlib import closing, contextmanager
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from minidb.kernel.session.database import Database
from minidb.tools.server.server import Server
from tests.tools.dump import systems


@contextmanager
def league(address):
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute("CREATE DATABASE league TEMPLATE template0 ENCODING 'UTF8' LOCALE 'C'")
    with psycopg.connect(inside := make_conninfo(address, dbname="league"), autocommit=True) as connection:
        for name in "schema.sql", "more_objects.sql":
            connection.execute(Path(__file__).with_name(name).read_text(encoding="utf-8"))
    yield inside


@pytest.fixture(scope="module")
def minidb_address():
    with closing(Database()) as database, Server(database, port=0) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"host=127.0.0.1 port={server.port} user=postgres dbname=minidb"


@pytest.fixture(scope="module")
def ours(minidb_address):
    with league(minidb_address) as address:
        yield address


@pytest.fixture(scope="module")
def theirs(postgres_address):
    with league(postgres_address) as address:
        yield address
    with psycopg.connect(postgres_address, autocommit=True) as connection:
        connection.execute("DROP DATABASE league WITH (FORCE)")


@pytest.fixture
def new_database(postgres_address, psql_program):
    """Make a database on the server at an address, load some scripts into it with psql, and return its address."""
    made = []

    def new_database(address, *scripts):
        name = f"scratch_{uuid4().hex}"
        with psycopg.connect(address, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        made.append((address, name))
        with closing(systems.Server(f"{address} dbname={name}", psql_program)) as system:
            for script in scripts:
                system.load(script)
            return system.address

    yield new_database
    with psycopg.connect(postgres_address, autocommit=True) as connection:
        for name in (name for address, name in made if address == postgres_address):
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
