"""The expected answers are MariaDB's, under utf8mb4_general_ci."""

import pytest


@pytest.mark.parametrize(
    ("left", "sign", "right"),
    [
        ("Åre", "=", "are"),
        ("ß", "=", "s"),
        ("ß", "<", "ss"),
        ("Z", "<", "_"),
        ("z", "<", "ø"),
        ("9", "<", "?"),
        ("и", "<", "Й"),
        ("ё", "=", "Е"),  # noqa: RUF001
        ("か", "<", "が"),
        ("😀", "=", "🍣"),
    ],
)
def test_order_and_equality(db, left, sign, right):
    assert db.execute(f"SELECT '{left}' {sign} '{right}' COLLATE utf8mb4_general_ci_mariadb").fetchall() == [(True,)]


def test_the_ascii_table_gives_the_same_order(db, plan_of):
    words = "SELECT chr(32 + i % 95) || CASE WHEN i % 500 = 0 THEN 'é' ELSE chr(32 + i % 91) END AS w, i"
    db.execute(f"CREATE TABLE t AS {words} FROM generate_series(1, 2000) i")
    query = "SELECT i FROM t ORDER BY w COLLATE utf8mb4_general_ci_mariadb, i"
    assert "MySQL's weights, or a table" in plan_of(query)
    with_table = db.execute(query).fetchall()
    db.execute("SET enable_ascii_weights = off")
    assert db.execute(query).fetchall() == with_table
