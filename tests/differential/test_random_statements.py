"""Random scripts of writes, definitions and transactions have PostgreSQL's outcomes, and leave the same rows."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.differential.engines import Failure, difference, new_minidb, new_postgres
from tests.differential.statements import ROLES, SCHEMA, TABLES, statements

pytestmark = [pytest.mark.timeout(0), pytest.mark.slow]
CREATE_ROLES = "; ".join(f"CREATE ROLE {role}" for role in ROLES)
END = "ROLLBACK; RESET ROLE"


def outcome(engine, sql):
    """A write may break a check, a key and a view's check option at once. Any of them may then be the one reported."""
    got = engine.run(sql)
    return got._replace(state="23000") if isinstance(got, Failure) and got.state in ("23505", "23514", "44000") else got


def empty(oracle):
    for sql in END, "DISCARD ALL", "DROP SCHEMA public CASCADE; CREATE SCHEMA public":
        oracle.must(sql)
    oracle.must("GRANT USAGE ON SCHEMA public TO PUBLIC")


@pytest.fixture(scope="module")
def oracle(postgres_address):
    """PostgreSQL's roles outlive a database, so they are dropped by name."""
    with new_postgres(postgres_address) as oracle:
        oracle.must(CREATE_ROLES)
        yield oracle
        empty(oracle)
        oracle.must(f"DROP ROLE {', '.join(ROLES)}")


@settings(max_examples=settings().max_examples // 3)
@given(st.lists(statements(), min_size=25, max_size=25))
def test_minidb_agrees_with_postgres(oracle, script):
    empty(oracle)
    oracle.must(SCHEMA)
    with new_minidb() as engine:
        engine.must(f"{CREATE_ROLES}; {SCHEMA}")
        for sql in *script, "COMMIT", END, *(f"TABLE {table}" for table in TABLES):
            fault = difference(outcome(oracle, sql), outcome(engine, sql))
            assert not fault, f"{sql}\n{fault}"
