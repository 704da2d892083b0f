import pytest

from minidb.kernel.errors import SqlError
from minidb.kernel.parser.parser import parse

STRINGS = {
    r"E'\b\f\n\r\t\q\\\'''\xg'": "\b\f\n\r\tq\\''xg",
    r"e'\101\x41\u0041\U00000041\1011\501'": "AAAAA1A",
    r"E'\ud83d\ude00 \U0001F600 \303\251 \é'": "😀 😀 é é",
    "E'\\x4'\n'1\\''": "\x041'",
    "E'a\\\nb'": "a\nb",
}


@pytest.mark.parametrize(("sql", "value"), STRINGS.items())
def test_escapes(sql, value):
    assert parse(f"SELECT {sql}")[0].body.targets[0].expression.value == value


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        (r"E'\0'", "22021"),
        (r"E'\xff'", "22021"),
        (r"E'\u12'", "22025"),
        (r"E'\udc00'", "42601"),
    ],
)
def test_wrong_escapes(sql, state):
    with pytest.raises(SqlError) as raised:
        parse(f"SELECT {sql}")
    assert raised.value.state == state
    assert raised.value.span
