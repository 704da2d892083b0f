"""Pagila, PostgreSQL's sample database, loads through psql and then gives PostgreSQL's answers.

Its table `payment` is partitioned, so minidb has neither that table nor the views of it.
"""

import gzip
import re
import subprocess

import pytest

from examples.minidb_server import minidb_server
from tests.corpus.pairs import Pair
from tests.differential.engines import connected, new_postgres

pytestmark = pytest.mark.slow
NEEDS_PARTITIONING = r"public\.(payment|sales_by_store|sales_by_film_category|rental_by_category)\b"
NEEDS_TEXT_SEARCH = r"USING gist \(fulltext\)|tsvector_update_trigger"


@pytest.fixture(scope="module")
def pagila(shared, postgres_address, psql_program):
    """Both databases, and the statements that minidb refused."""
    folder = shared / "data" / "pagila"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data/pagila")
    script = (folder / "pagila-schema.sql").read_bytes() + gzip.decompress((folder / "pagila-data.sql.gz").read_bytes())

    def load(address):
        command = [psql_program, "--no-psqlrc", "--quiet", "--echo-errors", "--file=-", address]
        errors = subprocess.run(command, input=script, capture_output=True, check=True).stderr.decode()
        return re.findall(r"(?s)STATEMENT: (.*?)(?=\npsql:|\Z)", errors)

    with minidb_server() as (address, _), new_postgres(postgres_address) as theirs:
        assert load(f"{postgres_address} dbname={theirs.connection.info.dbname}") == []
        refused = load(f"{address} user=postgres dbname=minidb")
        with connected(address, user="postgres", dbname="minidb") as ours:
            yield Pair(ours, theirs), refused


@pytest.fixture
def pair(pagila):
    with pagila[0].rolled_back():
        yield pagila[0]


def test_only_partitioning_and_text_search_are_refused(pagila):
    refused = pagila[1]
    assert refused
    assert [sql for sql in refused if not re.search(f"{NEEDS_PARTITIONING}|{NEEDS_TEXT_SEARCH}", sql)] == []


def test_tables(pair):
    names = pair.check("SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'payment'", False)
    assert sum(len(pair.check(f"TABLE {name}", ordered=False).rows) for (name,) in names.rows) > 40_000


@pytest.mark.parametrize(
    "view", ["actor_info", "customer_list", "film_list", "nicer_but_slower_film_list", "staff_list"]
)
def test_views(pair, view):
    def rows(engine):
        """The views do not say in which order `group_concat` takes its values."""
        answer = engine.must(f"TABLE {view}")
        return answer.columns, sorted([sorted(re.split("[,:] ", str(cell))) for cell in row] for row in answer.rows)

    assert rows(pair.minidb) == rows(pair.postgres)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT film_id, s.* FROM film, film_in_stock(film_id, 1) AS s WHERE film_id < 20",
        "SELECT film_id, film_not_in_stock(film_id, 2) FROM film WHERE film_id < 20",
        "SELECT n, inventory_in_stock(n), inventory_held_by_customer(n) FROM generate_series(1, 100) AS n",
        "SELECT last_day(rental_date) FROM rental WHERE rental_id % 500 = 0",
        "SELECT rating, group_concat(title ORDER BY title) FROM film WHERE release_year > 2000 GROUP BY rating",
        "SELECT title FROM film WHERE rating > 'PG' AND 'Trailers' = ANY (special_features)",
        "UPDATE actor SET first_name = 'X' WHERE actor_id < 4 RETURNING actor_id, last_update = now()",
        "UPDATE film SET length = 1 WHERE film_id = 1 RETURNING title, last_update = now()",
        "INSERT INTO actor (first_name, last_name) VALUES ('A', 'B') RETURNING actor_id",
    ],
)
def test_functions_and_triggers(pair, sql):
    assert pair.check(sql, ordered=False).rows


@pytest.mark.parametrize("sql", ["SELECT * FROM rewards_report(0, 1)", "UPDATE film SET release_year = 1900"])
def test_errors(pair, sql):
    assert pair.minidb.run(sql) == pair.postgres.run(sql)
