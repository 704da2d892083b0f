"""PostgreSQL's JDBC driver must say of minidb what it says of PostgreSQL."""

from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict


@pytest.mark.slow
def test_metadata_and_statements(run_java, ours, theirs):
    def printed(address):
        url = "jdbc:postgresql://{host}:{port}/{dbname}?user={user}".format(**conninfo_to_dict(address))
        return run_java(Path(__file__).with_name("Metadata.java"), "postgresql.jar", url).splitlines()

    assert printed(ours) == printed(theirs)
