"""The two engines that a file's random queries run on."""

import pytest

from tests.differential.engines import new_minidb, new_postgres
from tests.differential.schemas import PRELUDE


@pytest.fixture(scope="module")
def engine():
    with new_minidb(statement_timeout="60s") as engine:
        engine.must(PRELUDE)
        yield engine


@pytest.fixture(scope="module")
def oracle(postgres_address):
    with new_postgres(postgres_address) as oracle:
        oracle.must(PRELUDE)
        yield oracle
