import subprocess
from contextlib import contextmanager

import pytest

from examples.minidb_server import minidb_server
from tests.corpus.pairs import Pair
from tests.differential.engines import connected


@pytest.fixture(scope="session")
def loaded(postgres_address, psql_program):
    """Run a script, unchanged, on both servers, and connect to the database that it creates."""

    @contextmanager
    def loaded(script, database):
        with connected(postgres_address) as owner, minidb_server("--file", str(script)) as (address, _):
            owner.must(f"DROP DATABASE IF EXISTS {database}")
            options = ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", f"--file={script}"]
            subprocess.run([psql_program, *options, postgres_address], check=True)
            with connected(address, dbname=database) as ours, connected(postgres_address, dbname=database) as theirs:
                yield Pair(ours, theirs)
            owner.must(f"DROP DATABASE {database} WITH (FORCE)")

    return loaded
