import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parser.lexer import Lexer, tokenize
from minidb.tools.dbapi.lexer import QmarkLexer


def values(sql, lexer_class=Lexer):
    return [token.value.value for token in tokenize(sql, lexer_class=lexer_class)]


STRINGS = {
    "'it''s'": "it's",
    r"'a\n'": "a\\n",
    "'a'\n'b'": "ab",
    "'a''' -- it's\n  -- more\n '''b'": "a''b",
    "$$a'b\\$$": "a'b\\",
    "$é1$ $$ $x$ $é1$": " $$ $x$ ",
    "'/* -- */'": "/* -- */",
}


@pytest.mark.parametrize(("sql", "value"), STRINGS.items())
def test_strings(sql, value):
    assert values(sql) == [value]


def test_postgres_reads_the_strings_alike(postgres):
    assert {sql: postgres.execute(f"SELECT {sql}").fetchone()[0] for sql in STRINGS} == STRINGS


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("x+-1", "x + - 1"),
        ("a<-1", "a < - 1"),
        ("a<=+-b", "a <= + - b"),
        ("a@-b", "a @- b"),
        ("a%-b", "a %- b"),
        ("a!=b", "a <> b"),
        ("a!=-b", "a !=- b"),
        ("a||--c\nb", "a || b"),
        ("a*/*c*/b", "a * b"),
        ("a/*x/*y*/z*/b", "a b"),
        ("a?b", "a ? b"),
        ("1.e2.5::a", "1.e2 .5 :: a"),
        ('ÄB "Ab""c" a$1', 'Äb Ab"c a$1'),
        ("'a' 'b'", "a b"),
    ],
)
def test_where_tokens_end(sql, expected):
    assert values(sql) == expected.split()


def test_only_ascii_letters_make_a_keyword():
    assert [token.type for token in tokenize('\u017felect "select" sElEcT')] == ["WORD", "QUOTED_WORD", "SELECT"]


def test_long_names_are_cut_between_characters():
    assert values(f'{"a" * 70} "{"é" * 40}"') == ["a" * 63, "é" * 31]


def test_question_marks_are_numbered_in_each_statement():
    assert values("a=?||?-? '?'; ?", QmarkLexer) == ["a", "=", "1", "||", "2", "-", "3", "?", ";", "1"]


@pytest.mark.parametrize("quote", ["'{}'", "E'{}'", "$$ {}$$"])
def test_a_huge_literal(quote):
    assert values(quote.format("x" * 10_000_000))[0].count("x") == 10_000_000


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("'a\0'", "22021"),
        ("-- \ud800", "22021"),
        ("$0", "42P02"),
        pytest.param("$" + "9" * 5000, "42P02", id="huge parameter"),
        ("@" * 64, "42601"),
    ],
    ids=ascii,
)
def test_bad_tokens(sql, state):
    with pytest.raises(SqlError) as raised:
        values(sql)
    assert raised.value.state == state
    assert raised.value.span
