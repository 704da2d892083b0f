from contextlib import closing

import psycopg
import pytest

from tests.tools.dump.systems import Server, minidb


@pytest.fixture(scope="module")
def real(postgres_address, psql_program):
    """A PostgreSQL database of its own."""
    with psycopg.connect(postgres_address, autocommit=True) as owner:
        owner.execute("CREATE DATABASE outgrown")
        with closing(Server(f"{postgres_address} dbname=outgrown", psql_program)) as server:
            yield server
            server.clear()
        owner.execute("DROP DATABASE outgrown WITH (FORCE)")


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with minidb() as system:
        yield system
