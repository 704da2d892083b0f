"""A server for a class, set up by the recipe in docs/roles.md."""

import re
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.tools.mysql.conftest import connect, server, server_options, stack  # noqa: F401 - fixtures

PAGE = Path(__file__).parents[3] / "docs" / "roles.md"


@pytest.fixture
def classroom(db):
    db.execute(re.search(r"(?s)## A login for each student.*?```sql\n(.*?)```", PAGE.read_text("utf-8"))[1])


@pytest.fixture
def log_in(server, stack, classroom):  # noqa: F811
    """Connects to PostgreSQL's port. Without a password given, it uses the student's own."""

    def log_in(user, password=None, **options):
        address = {"host": "127.0.0.1", "port": server.port, "user": user, "dbname": "minidb"} | options
        connection = psycopg.connect(**address, password=password or f"{user}-secret", autocommit=True)
        return stack.enter_context(closing(connection))

    return log_in
