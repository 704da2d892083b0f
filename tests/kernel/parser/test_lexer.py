import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parser.lexer import tokenize


def values(sql, qmark=False):
    return [token.value.value for token in tokenize(sql, qmark)]


STRINGS = {
    "'it''s'": "it's",
    r"'a\n'": "a\\n",
    "'a'\n'b'": "ab",
    "'a''' -- it's\n  -- more\n '''b'": "a''b",
    r"E'\b\f\n\r\t\q\\\'''\xg'": "\b\f\n\r\tq\\''xg",
    r"e'\101\x41\u0041\U00000041\1011\501'": "AAAAA1A",
    r"E'\ud83d\ude00 \U0001F600 \303\251 \é'": "😀 😀 é é",
    "E'\\x4'\n'1\\''": "\x041'",
    "E'a\\\nb'": "a\nb",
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
    assert values("a=?||?-? '?'; ?", qmark=True) == ["a", "=", "1", "||", "2", "-", "3", "?", ";", "1"]


@pytest.mark.parametrize("quote", ["'{}'", "E'{}'", "$$ {}$$"])
def test_a_huge_literal(quote):
    assert values(quote.format("x" * 10_000_000))[0].count("x") == 10_000_000


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("'a\0'", "22021"),
        ("-- \ud800", "22021"),
        (r"E'\0'", "22021"),
        (r"E'\xff'", "22021"),
        (r"E'\u12'", "22025"),
        (r"E'\udc00'", "42601"),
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


def test_curly_quotes_are_named():
    with pytest.raises(SqlError) as raised:
        values("SELECT ‘a’")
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
        values(sql)
    assert hint in raised.value.hint
