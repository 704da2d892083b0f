"""The 22 TPC-H queries give what they give on PostgreSQL."""

import pytest

from examples import tpch
from tests.corpus.pairs import Pair
from tests.differential.engines import new_minidb, new_postgres

# At this scale these queries select no rows, so they also run with a looser condition.
WIDENED = {17: ("p_brand = ", "p_brand <> "), 19: ("p_brand = ", "p_brand <> ")}


@pytest.fixture(scope="module")
def warehouse(shared, postgres_address):
    if not tpch.find_generator():
        pytest.skip("needs tpchgen-cli")
    with new_minidb() as ours, new_postgres(postgres_address) as theirs:
        pair = Pair(ours, theirs)
        for statement in tpch.create_tables(shared / "data"):
            pair.check(statement)
        with tpch.generated_rows(tpch.SMALLEST_SCALE) as files:
            for table, path in files.items():
                ours.must(f"COPY {table} FROM '{path}' (FORMAT csv, HEADER)")
                with theirs.connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                    copy.write(path.read_bytes())
        for statement in *tpch.CREATE_INDEXES, "ANALYZE":
            pair.check(statement)
        yield pair


@pytest.mark.parametrize("workers", ["off", "on"], ids=["default", "workers"])
@pytest.mark.parametrize("number", tpch.QUERY_NUMBERS)
def test_query(warehouse, shared, number, workers):
    with warehouse.rolled_back():
        warehouse.minidb.must(f"SET debug_parallel_query = {workers}; SET debug_expire_batches = {workers}")
        for statement in tpch.query(shared / "data", number):
            answer = warehouse.check(statement)
            if tpch.is_select(statement):
                if number in WIDENED:
                    answer = warehouse.check(statement.replace(*WIDENED[number]))
                assert any(value for row in answer.rows for value in row), "an empty answer shows too little"
