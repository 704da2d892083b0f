"""Generated queries run on minidb and on MariaDB. minidb may refuse one, but it may not give another answer."""

import math
import unicodedata
from collections import Counter
from decimal import Decimal

import pymysql
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tools.mysql.generated import EXPRESSIONS, QUERIES, SETUP, filled


def answer(cursor, sql):
    """The rows, or the error."""
    try:
        cursor.execute(sql)
    except pymysql.Error as error:
        return error
    return cursor.fetchall()


def is_same(ours, theirs, may_respell):
    """A decimal must have the same places. Of strings that the collation holds equal, a group may show any."""
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-12)
    if isinstance(ours, str) and isinstance(theirs, str) and may_respell:
        return folded(ours) == folded(theirs)
    if isinstance(ours, int | Decimal) and isinstance(theirs, int | Decimal):
        return ours == theirs and Decimal(ours).same_quantum(theirs)
    return ours == theirs


def folded(text):
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").lower().rstrip(b" ")


def outcome(ours, theirs, sql):
    """Compare the two servers on one query, and say what became of it."""
    found, expected = answer(ours, sql), answer(theirs, sql)
    if isinstance(found, pymysql.Error):
        assert "internal" not in str(found), (sql, found)
        return "invalid" if isinstance(expected, pymysql.Error) else "refused"
    if isinstance(expected, pymysql.Error):
        assert expected.args[0] == 1064, (sql, found, expected)  # minidb needs fewer parentheses in a few places
        return "invalid"
    may_respell = any(word in sql for word in ("GROUP BY", "DISTINCT", "UNION", "MIN(", "MAX("))
    assert len(found) == len(expected), (sql, found, expected)
    for row, expected_row in zip(found, expected, strict=True):
        assert all(is_same(*pair, may_respell) for pair in zip(row, expected_row, strict=True)), (
            sql,
            row,
            expected_row,
        )
    return "answered"


@pytest.mark.parametrize(
    ("templates", "depth", "count"), [(EXPRESSIONS, 2, 600), (QUERIES, 1, 200)], ids=["values", "clauses"]
)
def test_an_answer_is_mariadbs(connect, mariadb_port, templates, depth, count):
    ours, theirs, outcomes = connect(), connect(port=mariadb_port), Counter()
    for sql in "DROP DATABASE IF EXISTS generated", "CREATE DATABASE generated", "USE generated":
        theirs.execute(sql)
    for sql in SETUP:
        ours.execute(sql)
        theirs.execute(sql)

    @settings(max_examples=count * settings().max_examples // 100)
    @given(st.randoms(use_true_random=True))
    def check(random):
        outcomes[outcome(ours, theirs, filled(random.choice(templates), random, depth))] += 1

    check()
    assert outcomes["answered"] >= 0.85 * outcomes.total(), outcomes
