"""Fixtures for what lives outside the project. Each skips with a reason, and in CI a skip is a failure."""

import os
import signal
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

import minidb
from examples.postgres import find_program, running_postgres
from minidb.features import load_features
from minidb.kernel.session.database import Database

load_features()
settings.register_profile("quick", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.register_profile("long", settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
if settings.default.derandomize:
    # Hypothesis also draws constants from the source of whichever modules happen to be imported. A seeded test would
    # then get other examples after any edit, and after any other test.
    providers.is_local_module_file = lambda path: False

# A shell starts a background job with SIGINT ignored, and `nohup` ignores SIGHUP. The processes that tests start would
# inherit that, but they do not inherit a handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(scope="session")
def shared():
    """The folder of public test data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public test data in ../shared")
    return folder


@pytest.fixture(scope="session")
def psql_program():
    return find_program("psql") or pytest.skip("needs psql")


@pytest.fixture(scope="session")
def run_java():
    """Run a Java source file with one of Debian's jars, such as `postgresql.jar`, and return what it prints."""

    def run(source, jar, *arguments):
        path = Path("/usr/share/java", jar)
        if not (find_program("javac") and path.exists()):
            pytest.skip(f"needs a JDK and {path}")
        command = ["java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-cp", path, source, *arguments]
        done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", timeout=100)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def postgres_address():
    """The connection string of a real PostgreSQL 15."""
    if not find_program("initdb"):
        pytest.skip("needs a PostgreSQL 15 server installed")
    with running_postgres() as address:
        with psycopg.connect(address) as connection:
            if connection.info.server_version // 10_000 != 15:
                pytest.skip("needs PostgreSQL 15, and another release is installed")
        yield address


@pytest.fixture
def postgres(postgres_address):
    """An autocommit connection to PostgreSQL, with no tables."""
    with psycopg.connect(postgres_address, autocommit=True, prepare_threshold=None) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        yield connection


@pytest.fixture
def db():
    """An autocommit connection to a new minidb database."""
    with closing(minidb.connect(autocommit=True)) as connection:
        yield connection


@pytest.fixture
def database():
    with closing(Database()) as database:
        yield database


@pytest.fixture
def eventually():
    def eventually(condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return eventually


@pytest.fixture
def plan_of(db):
    """The text of EXPLAIN ANALYZE for a query on `db`."""
    return lambda query: "\n".join(line for (line,) in db.execute(f"EXPLAIN ANALYZE {query}"))
