"""What the real pg_dump writes loads unchanged, and then behaves as the database that was dumped."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from examples.minidb_server import minidb_server
from examples.postgres import find_program
from tests.corpus.pairs import Pair
from tests.differential.engines import connected, difference

STYLES = ["", "--inserts", "--column-inserts", "--clean --if-exists", "--create", "--create --clean --if-exists"]
RELATIONS = """
    SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables
    WHERE table_schema NOT IN ('pg_catalog', 'information_schema')
"""
ALLOWED = [
    """INSERT INTO student ("Full Name") VALUES ('New') RETURNING *""",
    "INSERT INTO course (title) VALUES ('New'), ('Newer') RETURNING *",
    "INSERT INTO archive.appeal DEFAULT VALUES RETURNING *",
    "INSERT INTO archive.student DEFAULT VALUES RETURNING *",
    "INSERT INTO department VALUES ('LAW', 'Law') RETURNING *",
    "SELECT nextval('archive.unused')",
    "SELECT name FROM department ORDER BY name",
    "UPDATE department SET code = 'IT' WHERE code = 'CS'; SELECT id, department FROM student ORDER BY id",
    "DELETE FROM student WHERE id = 2; SELECT student, course FROM takes ORDER BY 1, 2",
]
REFUSED = [
    "INSERT INTO department VALUES ('CS', 'Again')",
    "INSERT INTO department VALUES ('NONE', 'None')",
    "INSERT INTO department VALUES ('law', 'Law')",
    "UPDATE department SET name = ' Art' WHERE code = 'ART'",
    "UPDATE department SET name = 'Same'",
    "UPDATE department SET budget = -1000.01",
    "UPDATE student SET level = 'wizard'",
    "UPDATE student SET email = 'a@b.com' WHERE id = 2",
    "UPDATE student SET email = 'ada@kth.se' WHERE id = 2",
    "UPDATE student SET born = current_date",
    "UPDATE student SET mentor = id",
    "UPDATE student SET active = NULL",
    "UPDATE course SET credits = 6",
    "UPDATE takes SET grade = 0.5",
    "INSERT INTO takes VALUES (9, 10)",
    "UPDATE archive.appeal SET course = NULL",
    "DELETE FROM course",
    "ALTER TABLE takes DROP grade",
    "DROP SEQUENCE ticket",
]


@pytest.fixture
def restored(postgres_address, psql_program, tmp_path):
    """Run a script on PostgreSQL, dump the database that it makes, and load the dump into minidb."""
    pg_dump = find_program("pg_dump") or pytest.skip("needs pg_dump")

    @contextmanager
    def restored(script, database, style=""):
        dump, options = tmp_path / "dump.sql", ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1"]
        with connected(postgres_address) as owner:
            try:
                subprocess.run([psql_program, *options, f"--file={script}", postgres_address], check=True)
                source = f"{postgres_address} dbname='{database}'"
                subprocess.run([pg_dump, *style.split(), f"--file={dump}", source], check=True)
                loads = 2 if style.startswith("--clean") else 1  # so that there is something to clean
                with (
                    minidb_server(*[f"--file={dump}"] * loads) as (address, _),
                    connected(address, dbname=database if "--create" in style else "minidb") as ours,
                    connected(source) as theirs,
                ):
                    yield Pair(ours, theirs)
            finally:
                owner.must(f'DROP DATABASE IF EXISTS "{database}" WITH (FORCE)')

    return restored


def compare_relations(pair):
    """Compare every table and view, and count their rows."""
    names = [name for (name,) in pair.postgres.must(RELATIONS).rows]
    return sum(len(pair.check(f"SELECT * FROM {name}", ordered=False).rows) for name in names)


@pytest.mark.parametrize("style", STYLES)
def test_a_rich_schema(restored, style):
    with restored(Path(__file__).with_name("university.sql"), "The University", style) as pair:
        assert compare_relations(pair) > 50
        for sql in ALLOWED:
            with pair.rolled_back():
                pair.check(sql)
        for sql in REFUSED:
            expected, got = pair.postgres.run(sql), pair.minidb.run(sql)
            assert difference(expected, got) is None, sql
            assert got.message == expected.message


@pytest.mark.parametrize(
    ("script", "database", "rows"),
    [("chinook/Chinook_PostgreSql.sql", "chinook", 15_607), ("pgexercises/clubdata.sql", "exercises", 4084)],
)
def test_sample_databases(restored, shared, script, database, rows):
    with restored(shared / "data" / script, database) as pair:
        assert compare_relations(pair) == rows
