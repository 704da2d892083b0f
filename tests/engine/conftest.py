from contextlib import closing

import pytest

from minidb.engine.database import Database


@pytest.fixture
def database():
    with closing(Database()) as database:
        yield database
