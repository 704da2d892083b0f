"""The Chinook database loads unchanged, and answers the questions in chinook.sql as it does on PostgreSQL."""

from pathlib import Path

import pytest

from tests.differential.engines import difference

QUESTIONS = Path(__file__).with_name("chinook.sql").read_text(encoding="utf-8").split("\n\n")
TABLES = [
    "album", "artist", "customer", "employee", "genre", "invoice", "invoice_line", "media_type", "playlist",
    "playlist_track", "track",
]  # fmt: skip


@pytest.fixture(scope="module")
def chinook(shared, loaded):
    with loaded(shared / "data" / "chinook" / "Chinook_PostgreSql.sql", "chinook") as pair:
        yield pair


def test_every_row_is_loaded(chinook):
    assert sum(len(chinook.check(f"SELECT * FROM {table} ORDER BY 1, 2").rows) for table in TABLES) == 15_607


@pytest.mark.parametrize("sql", QUESTIONS, ids=lambda sql: sql.partition("\n")[0].removeprefix("-- "))
def test_question(chinook, sql):
    assert chinook.check(sql).rows


@pytest.mark.parametrize(
    "sql",
    [
        "INSERT INTO genre VALUES (100, 'Polka'), (1, 'Rock')",
        "INSERT INTO album VALUES (1000, 'Nobody''s', 1000)",
        "INSERT INTO playlist_track SELECT 1, max(track_id) FROM track",
        "UPDATE track SET media_type_id = NULL WHERE track_id = 7",
        "UPDATE employee SET employee_id = 20 WHERE employee_id = 2",
        "DELETE FROM artist WHERE name LIKE 'A%'",
        "DROP TABLE genre",
    ],
)
def test_constraints_hold(chinook, sql):
    with chinook.rolled_back():
        expected, got = chinook.postgres.run(sql), chinook.minidb.run(sql)
    assert difference(expected, got) is None
    assert got.message == expected.message
