"""From a file's bytes to its text. It is UTF-8, unless the user or a byte order mark names another encoding."""

from minidb.kernel.errors import SqlError, SqlState
from minidb.tools.csv_import.options import unclear
from minidb.tools.files import marked_encoding

_HINT = "Add the file's encoding, such as encoding=windows-1252, windows-1250, mac-roman, shift-jis or utf-16-le."


def decode(data: bytes, encoding: str | None) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise unclear("the file is a workbook or an archive, and not text", "Unpack it, or save it as CSV.")
    encoding = encoding or marked_encoding(data) or "UTF-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace")
        raise unclear(f"line {_line_after(before)} is not valid {encoding}", _HINT) from None
    except (LookupError, ValueError):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'there is no encoding "{encoding}"', hint=_HINT) from None
    if "\0" in text:
        before = text[: text.index("\0")]
        raise unclear(f"line {_line_after(before)} has a zero byte, which text cannot hold", _HINT)
    return text, encoding


def _line_after(text: str) -> int:
    """The number of the line that the next character is on. Lines may end in LF, CRLF or CR."""
    return text.count("\n") + text.count("\r") - text.count("\r\n") + 1
