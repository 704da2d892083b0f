import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parser.parser import parse


def error_of(sql):
    with pytest.raises(SqlError) as raised:
        parse(sql)
    return raised.value


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELEC 1", 'Did you mean "SELECT"?'),
        ("SELECT * FORM t", 'Did you mean "FROM"?'),
        ("SELECT a FORM t", 'Did you mean "FROM"?'),
        ("SELECT a FROM t ORDER a", "Expected BY."),
        ("INSERT INTO t VALUES 1", 'Expected "(".'),
        ("SELECT a, FROM t", "Remove the comma before this, or add the item that should follow it."),
        ("CREATE TABLE user (a int)", 'USER is a keyword. To use it as a name, write "user".'),
        ("SELECT a FROM orders 5", None),
        ("USE shop", None),
    ],
)
def test_hints(sql, hint):
    assert error_of(sql).hint == hint


def test_curly_quotes_are_named():
    with pytest.raises(SqlError) as raised:
        parse("SELECT ‘a’")
    assert "‘ is a curly quote" in raised.value.hint


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELECT 5 \N{EN DASH} 1", "long dash"),
        ("SELECT \N{MINUS SIGN}1", "long dash"),
        ("SELECT 1; \ufeffSELECT 2", "byte order mark"),
    ],
)
def test_other_pasted_characters_are_named(sql, hint):
    with pytest.raises(SqlError) as raised:
        parse(sql)
    assert hint in raised.value.hint
