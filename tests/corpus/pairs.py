"""minidb and PostgreSQL with the same data, which must give the same answers."""

from contextlib import contextmanager
from typing import NamedTuple

import pytest

from tests.differential.engines import Engine, difference


class Pair(NamedTuple):
    minidb: Engine
    postgres: Engine

    def check(self, sql, ordered=True, sort_columns=None):
        """If rows may tie under ORDER BY, `sort_columns` numbers the columns whose order is certain."""
        expected, got = self.postgres.must(sql), self.minidb.run(sql)
        details = difference(expected, got, ordered and sort_columns is None)
        if sort_columns and not details:
            keys = ([tuple(row[i] for i in sort_columns) for row in answer.rows] for answer in (expected, got))
            details = difference(*(expected._replace(rows=rows) for rows in keys), ordered=True)
        if details:
            pytest.fail(f"{sql}\n{details}", pytrace=False)
        return expected

    @contextmanager
    def rolled_back(self):
        try:
            self.check("BEGIN")
            yield
        finally:
            self.check("ROLLBACK")
