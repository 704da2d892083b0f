"""From a file's bytes to its text. A byte order mark or valid UTF-8 speaks for itself; nothing else does."""

import re

from minidb.kernel.errors import SqlError, SqlState
from minidb.tools.csv_import.options import shown, unclear
from minidb.tools.files import marked_encoding

_HINT = "Add an option such as encoding=windows-1252, windows-1250, windows-1251, mac-roman or shift-jis."
_NOT_WESTERN = re.compile(
    rb"""[\x81\x8d\x8f\x90\x9d]                             # Windows-1252 has no such characters
    | \xc3[\x80-\xbf] | \xe2\x80[\x80-\xbf]                 # part of the file is UTF-8
    | [\xc0-\xff]{4}                                        # a word of nothing but accents
    | [\x80\x82-\x84\x86-\x89\x8b\x8e\x98\x9b\x9f\xa1\xa3-\xa9\xac\xaf\xb1\xb3\xb6\xb8\xb9\xbc-\xbf](?<=[a-zA-Z].)[a-z]
    """,  # the last is a symbol in the middle of a word
    re.VERBOSE,
)


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and what to say of its encoding.

    >>> decode(b"name\\nZo\\xeb", None)[1]
    'Windows-1252, as it is not UTF-8. If "Zoë" on line 2 is misspelt, give an encoding='
    """
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise unclear("the file is a workbook or an archive, and not text", "Unpack it, or save it as CSV.")
    encoding = encoding or marked_encoding(data)
    try:
        text, said = data.decode(encoding or "UTF-8").removeprefix("\ufeff"), encoding or "UTF-8"
    except UnicodeDecodeError as error:
        if encoding or b"\0" in data:
            line = data[: error.start].decode(encoding or "UTF-8", "replace").count("\n") + 1
            raise unclear(f"line {line} is not valid {encoding or 'UTF-8'}", _hint(data)) from None
        if odd := _NOT_WESTERN.search(data):
            detail = f"As Windows-1252, it would have {_word_at(data, odd.start())}."
            raise unclear("the file is not UTF-8, and does not say what it is", _HINT, detail) from None
        text = data.decode("windows-1252")
        said = f"Windows-1252, as it is not UTF-8. If {_word_at(data, error.start)} is misspelt, give an encoding="
    except (LookupError, ValueError):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'there is no encoding "{encoding}"', hint=_HINT) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise unclear(f"line {line} has a zero byte, which text cannot hold", _hint(data))
    return text, said


def _hint(data: bytes) -> str:
    order = "be" if data.startswith(b"\0") else "le"
    return f"If the file is UTF-16, add encoding=utf-16-{order}." if b"\0" in data else _HINT


def _word_at(data: bytes, place: int) -> str:
    before = re.split(rb'[ \t\r\n,;"]', data[max(place - 30, 0) : place])[-1]
    after = re.split(rb'[ \t\r\n,;"]', data[place : place + 30])[0]
    line = data.count(b"\n", 0, place) + 1
    return f"{shown((before + after).decode('windows-1252', 'replace'))} on line {line}"
