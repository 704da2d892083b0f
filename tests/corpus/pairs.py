"""minidb and PostgreSQL with the same data, which must give the same answers."""

from contextlib import contextmanager
from typing import NamedTuple

import pytest

from tests.differential.engines import Engine, difference


class Pair(NamedTuple):
    minidb: Engine
    postgres: Engine

    def check(self, sql, ordered=True):
        expected, got = self.postgres.must(sql), self.minidb.run(sql)
        if details := difference(expected, got, ordered):
            pytest.fail(f"{sql}\n{details}", pytrace=False)
        return expected

    @contextmanager
    def rolled_back(self):
        try:
            self.check("BEGIN")
            yield
        finally:
            self.check("ROLLBACK")
