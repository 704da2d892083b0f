"""The text of a JSON document. There are two ways to read it, and Python's own parser does the work of both.

`members` reads only the top level, and leaves each member as the text that it is. That keeps a json's own spelling.
`load` reads all of it, as dictionaries and lists. Numbers become decimals, so that no digit is lost.

>>> members('{"a": [1,  2], "b": null}')
[('a', '[1,  2]'), ('b', 'null')]
>>> dump(load('{"bb": 1e2, "c": [1.50]}'))
'{"c": [1.50], "bb": 100}'
"""

import json
import re
from decimal import Decimal
from typing import Any, NoReturn

from minidb.features.numeric.type import NUMERIC
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import STEP_BYTES, check_room
from minidb.kernel.platform.browser_stack import json_decoder


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f'Token "{word}" is invalid')  # Python would accept NaN and Infinity


_SKIPPER = json_decoder(parse_float=len, parse_int=len, parse_constant=_refuse_constant)
"""It only checks a value and finds its end, so it does not convert numbers."""
_LOADER = json_decoder(parse_float=NUMERIC.parse, parse_int=NUMERIC.parse, parse_constant=_refuse_constant)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_KINDS = {"{": "object", "[": "array", '"': "string", "t": "boolean", "f": "boolean", "n": "null"}
_BYTES_FOR_CHARACTER = 30  # what the Python objects of a document may take

quoted = json.JSONEncoder(ensure_ascii=False).encode


def load(text: str, decoder: json.JSONDecoder = _LOADER) -> Any:
    if len(text) * _BYTES_FOR_CHARACTER > STEP_BYTES:
        check_room(len(text) * _BYTES_FOR_CHARACTER)
    try:
        return decoder.decode(text)
    except ValueError as error:
        message = "invalid input syntax for type json"
        raise SqlError(SqlState.INVALID_TEXT_REPRESENTATION, message, detail=f"{error}.") from None


def check(text: str) -> None:
    load(text, _SKIPPER)


def dump(value: Any, indent: str | None = None) -> str:
    """Return the text of a jsonb. With an `indent`, each member has a line of its own."""
    if isinstance(value, Decimal):
        return NUMERIC.format(value)
    if not isinstance(value, dict | list):
        return _scalar_text(value)
    check_interrupts()
    inner = None if indent is None else indent + "    "
    if isinstance(value, dict):
        start, end, parts = "{", "}", [f"{_scalar_text(key)}: {dump(value[key], inner)}" for key in sorted_keys(value)]
    else:
        start, end, parts = "[", "]", [dump(item, inner) for item in value]
    if indent is None:
        return start + ", ".join(parts) + end
    return start + ",".join(f"\n{inner}{part}" for part in parts) + f"\n{indent}{end}"


def _scalar_text(value: str | bool | None) -> str:
    """An escape such as `\\u0000` can spell a character that no text of SQL may have."""
    if isinstance(value, str) and (bad := re.search("[\0\ud800-\udfff]", value)):
        state = SqlState.UNTRANSLATABLE_CHARACTER if bad[0] == "\0" else SqlState.INVALID_TEXT_REPRESENTATION
        raise SqlError(state, f"unsupported Unicode escape sequence \\u{ord(bad[0]):04x}")
    return quoted(value)


def sorted_keys(pairs: dict[str, Any]) -> list[str]:
    """As in PostgreSQL, shorter keys come first."""
    return sorted(pairs, key=lambda key: (len(key.encode(errors="replace")), key))


def kind_of(text: str) -> str:
    return _KINDS.get(text.lstrip()[0], "number")


def members(text: str) -> list[tuple[Any, str]]:
    """Return the keys and values of an object, or the indexes and items of an array. The text must be valid."""

    def next_value(end: int) -> int:
        return _BETWEEN_VALUES.match(text, end).end()  # type: ignore[union-attr]

    kind = kind_of(text)
    found: list[tuple[Any, str]] = []
    start = next_value(next_value(0) + 1)
    while kind in ("object", "array") and text[start] not in "]}":
        check_interrupts()
        key = len(found)
        if kind == "object":
            key, end = _SKIPPER.raw_decode(text, start)
            start = next_value(end)
        _, end = _SKIPPER.raw_decode(text, start)
        found.append((key, text[start:end]))
        start = next_value(end)
    return found


def as_text(text: str | None) -> str | None:
    """Return a value as SQL's text. A string loses its quotes, and null becomes NULL."""
    return text and (load(text) if kind_of(text) in ("string", "null") else text.strip())
