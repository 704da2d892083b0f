"""Functions on text. SQL counts characters from 1.

Text is stored as UTF-8, where ASCII has one byte for each character. So the hot functions work on the packed bytes
whenever that gives the same answer, and decode only when it does not.
"""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import takewhile
from typing import Any, AnyStr

import numpy as np
from attrs import evolve

from minidb.features.bytea import BYTEA
from minidb.features.characters import CHAR
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.registry import ANY, Context, Function, column_function, polymorphic, to_text
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import check_room, interruptible_list
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, Column, SqlType, bytes_array
from minidb.kernel.types.collation import OTHER_COLLATORS, Collation, load_icu
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

STRINGS = (TEXT, BYTEA)

MAX_VALUE_BYTES = 2**30 - 5
"""PostgreSQL's limit: a value and its four-byte header stay under a gigabyte."""
GIANT_VALUE_BYTES = 2**27
"""No other thread runs while Python copies a value, so one this large must leave most of max_query_memory free."""


def _is_packed_ascii(column: Column) -> bool:
    return column.is_packed and column.values.tobytes().isascii()


def check_size(size: int) -> None:
    """Refuse a value before it is made. On its way into a column it is copied twice."""
    if size > MAX_VALUE_BYTES:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "requested length too large")
    check_room(size * (3 if size < GIANT_VALUE_BYTES else 16))


# Lengths


@column_function("length", BYTEA, returns=INTEGER)
@column_function("octet_length", (*STRINGS, CHAR), returns=INTEGER)
def octet_length(strings: Column) -> Column:
    if strings.is_packed:
        return Column(INTEGER, np.strings.str_len(strings.values).astype(INTEGER.dtype))
    return INTEGER.encode([len(string) for string in strings.values.tolist()])


@column_function("bit_length", STRINGS, returns=INTEGER)
def bit_length(strings: Column) -> Column:
    return INTEGER.narrow(octet_length(strings).values.astype(np.int64) * 8)


@column_function(("length", "char_length", "character_length"), TEXT, returns=INTEGER)
def length(texts: Column) -> Column:
    if _is_packed_ascii(texts):
        return octet_length(texts)
    return INTEGER.encode([len(text) for text in texts.to_list()])


# Case


@column_function("upper", TEXT, returns=TEXT)
def upper(texts: Column, *, collation: Collation) -> Column:
    if _ascii_rules_suffice(texts, collation):
        return _map_bytes(texts, bytes.upper)
    return _map_in_locale(texts, "toUpper", collation)


@column_function("lower", TEXT, returns=TEXT)
def lower(texts: Column, *, collation: Collation) -> Column:
    if _ascii_rules_suffice(texts, collation):
        return _map_bytes(texts, bytes.lower)
    return _map_in_locale(texts, "toLower", collation)


@column_function("initcap", TEXT, returns=TEXT)
def initcap(texts: Column, *, collation: Collation) -> Column:
    if _ascii_rules_suffice(texts, collation):
        return _map_bytes(texts, lambda data: re.sub(rb"[A-Za-z0-9]+", _capitalized, data))
    return _map_in_locale(texts, "toTitle", collation)


def has_only_ascii_letters(collation: Collation) -> bool:
    """In the C collation, no character beyond ASCII is a letter or has a case."""
    return collation.is_c and not collation.is_c_utf8


def _ascii_rules_suffice(texts: Column, collation: Collation) -> bool:
    return has_only_ascii_letters(collation) or (collation.is_c_utf8 and _is_packed_ascii(texts))


def _capitalized(word: re.Match[bytes]) -> bytes:
    check_interrupts()
    return word[0].capitalize()


def _map_bytes(texts: Column, change: Callable[[bytes], bytes]) -> Column:
    """Apply a change that keeps lengths and zero bytes. Packed values go through it as one string, zeros between.

    >>> _map_bytes(TEXT.column(["heap", "ring"]), bytes.title).to_list()
    ['Heap', 'Ring']
    """
    if not texts.is_packed:
        return Column(TEXT, bytes_array([change(text) for text in texts.values.tolist()]))
    spaced = texts.values.astype(f"S{texts.values.itemsize + 1}")
    return Column(TEXT, np.frombuffer(change(spaced.tobytes()), spaced.dtype).astype(texts.values.dtype))


def simple_upper(text: str) -> str:
    """Unicode's *simple* case mapping changes each character alone, and never into several.

    >>> simple_upper("straße é ᾳ")
    'STRAßE É ᾼ'
    """
    if len(whole := text.upper()) == len(text):
        return whole
    forms = ((character.upper(), character.title(), character) for character in interruptible(text))
    return "".join(min(each, key=len) for each in forms)


def simple_lower(text: str) -> str:
    """Python's own `lower` makes two characters of `İ`, and has a special `Σ` for the end of a word."""
    return text.replace("İ", "i").replace("Σ", "σ").lower()  # noqa: RUF001


def _simple_initcap(text: str) -> str:
    import regex  # slow to import, and most sessions never need it

    def capitalized(word: regex.Match[str]) -> str:
        check_interrupts()
        return simple_upper(word[0][0]) + simple_lower(word[0][1:])

    return regex.sub(r"[\p{Alphabetic}\p{Nd}]+", capitalized, text)


_WITHOUT_ICU = {"toUpper": simple_upper, "toLower": simple_lower, "toTitle": _simple_initcap}


def _map_in_locale(texts: Column, method: str, collation: Collation) -> Column:
    if collation.is_c_utf8 or collation.locale in OTHER_COLLATORS:
        return TEXT.encode([_WITHOUT_ICU[method](text) for text in texts.to_list()])
    icu = load_icu()
    change, locale = getattr(icu.UnicodeString, method), icu.Locale.forLanguageTag(collation.locale)
    return TEXT.encode([str(change(icu.UnicodeString(text), locale)) for text in texts.to_list()])


@column_function("collation_key", TEXT, returns=BYTEA)
def collation_key(text: Column, *, collation: Collation) -> Column:
    return Column(BYTEA, collation.sort_keys(text.values).astype(object))


# Joining


@column_function("||", TEXT, TEXT, returns=TEXT)
def join(left: Column, right: Column) -> Column:
    if left.is_packed and right.is_packed and left.values.itemsize + right.values.itemsize <= MAX_PACKED_BYTES:
        return Column(TEXT, np.strings.add(left.values, right.values))
    check_size(int((octet_length(left).values + octet_length(right).values).max(initial=0)))
    return Column(TEXT, bytes_array([a + b for a, b in zip(left.values.tolist(), right.values.tolist(), strict=True)]))


def join_as_text(left: Column, right: Column, *, context: Context) -> Column:
    return join(*(to_text(evolve(side, type=side.type.in_session(context.settings)), TEXT) for side in (left, right)))


def _beside_text(join_them: Function, types: tuple[SqlType, ...]) -> Function | None:
    """Any value but an array can be joined to text. Beside an array, `||` adds an item."""
    return None if any(each.element for each in types) else join_them


for _sides in (TEXT, ANY), (ANY, TEXT):
    polymorphic("||", partial(_beside_text, Function.of("||", _sides, TEXT, join_as_text, True, None)))


@column_function("concat", ANY, returns=TEXT, strict=False)
def concat(*columns: Column, context: Context) -> Column:
    return concat_ws(TEXT.column([""]).repeat(len(columns[0])), *columns, context=context)


@column_function("concat_ws", TEXT, ANY, returns=TEXT, strict=False)
def concat_ws(separators: Column, *columns: Column, context: Context) -> Column:
    """NULLs are left out, and only a NULL separator makes the result NULL."""
    texts = [
        column.with_none(column.type.in_session(context.settings).format_all(column).tolist()) for column in columns
    ]
    rows = zip(separators.values.tolist(), *texts, strict=True)
    joined = [_joined(separator, [text for text in row if text is not None]) for separator, *row in rows]
    return Column(TEXT, bytes_array(joined), separators.nulls)


def _joined(separator: bytes, texts: list[bytes]) -> bytes:
    if len(separator) > MAX_PACKED_BYTES:
        check_size(len(separator) * (len(texts) - 1))
    return separator.join(texts)


@column_function("format", TEXT, returns=TEXT, strict=False)
@column_function("format", TEXT, ANY, returns=TEXT, strict=False)
def format_(*columns: Column, context: Context) -> Column:
    texts = [
        Column(TEXT, column.type.in_session(context.settings).format_all(column), column.nulls) for column in columns
    ]
    rows = zip(*(column.to_list() for column in texts), strict=True)
    return TEXT.column(interruptible_list(template and _format(template, arguments) for template, *arguments in rows))


@column_function("quote_literal", ANY, returns=TEXT)
@column_function("quote_nullable", ANY, returns=TEXT, strict=False)
def quote_nullable(column: Column, *, context: Context) -> Column:
    texts = Column(TEXT, column.type.in_session(context.settings).cast_to_text(column), column.nulls)
    return TEXT.column(interruptible_list(_written_as("L", text) for text in texts.to_list()))


def _written_as(kind: str, text: str | None) -> str:
    if kind == "s":
        return text or ""
    if text is None:
        if kind == "I":
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "null values cannot be formatted as an SQL identifier")
        return "NULL"
    if kind == "I":
        return quote_identifier(text)
    prefix = "E" if "\\" in text else ""
    return prefix + "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _format(template: str, arguments: list[str | None]) -> str:
    """Each `%s` takes the next argument. `%2$-10s` takes the second, and pads it to ten characters.

    `%I` writes its argument as a name of SQL, and `%L` as a literal.
    """
    position = size = 0

    def fill_in(specifier: re.Match[str]) -> str:
        nonlocal position, size
        check_interrupts()
        number, to_left, width, kind = specifier.groups("")
        if specifier[0] == "%%":
            return "%"
        if kind == "*":
            raise unsupported(f"{specifier[0]} in format()")
        if kind not in ("s", "I", "L"):
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'unrecognized format() type specifier "{kind}"')
        if not 0 < (position := int(number or position + 1)) <= len(arguments):
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "too few arguments for format()")
        text = _written_as(kind, arguments[position - 1])
        length = max(int(width or 0), len(text))
        check_size(size := size + length)
        return (rpad if to_left else lpad)(text, length)

    return re.sub(r"(?sa)%(?:(\d{1,9})\$)?(-*)(\d{0,9})(.?)", fill_in, template)


@scalar_function
def repeat(text: str, count: Integer) -> str:
    check_size(len(text.encode()) * count)
    return text * count


@scalar_function
def lpad(text: str, width: Integer, fill: str = " ") -> str:
    return _padding(text, width, fill) + text[: max(width, 0)]


@scalar_function
def rpad(text: str, width: Integer, fill: str = " ") -> str:
    return text[: max(width, 0)] + _padding(text, width, fill)


def _padding(text: str, width: int, fill: str) -> str:
    if not fill:
        return ""
    check_size(width * 4)  # a character may take four bytes
    whole, part = divmod(max(width - len(text), 0), len(fill))
    return fill * whole + fill[:part]


# Cutting


@column_function(("substr", "substring"), STRINGS, INTEGER, INTEGER, returns=STRINGS)
@column_function(("substr", "substring"), STRINGS, INTEGER, returns=STRINGS)
def substring(strings: Column, starts: Column, counts: Column | None = None) -> Column:
    """A start before the first character still uses up some of the count."""
    if counts is not None and (counts.values < 0).any():
        raise _negative_length()
    if counts is not None and starts.is_constant and counts.is_constant and strings.is_packed:
        begin = int(starts.values[0]) - 1
        end = min(begin + int(counts.values[0]), strings.values.itemsize)
        if 0 <= begin < end and (heads := strings.values.astype(f"S{end}")).tobytes().isascii():
            return Column(TEXT, np.ndarray(len(heads), f"S{end - begin}", heads, begin, heads.strides))
    offsets: Array = starts.values.astype(np.int64) - 1
    begins = np.maximum(offsets, 0)
    ends = np.full(len(strings), MAX_VALUE_BYTES) if counts is None else np.maximum(offsets + counts.values, 0)
    if _is_packed_ascii(strings):
        return Column(TEXT, np.strings.slice(strings.values, begins, ends))
    rows: zip[tuple[Any, int, int]] = zip(strings.to_list(), begins.tolist(), ends.tolist(), strict=True)
    return (BYTEA if strings.type == BYTEA else TEXT).encode([string[begin:end] for string, begin, end in rows])


def _negative_length() -> SqlError:
    return SqlError(SqlState.SUBSTRING_ERROR, "negative substring length not allowed")


@scalar_function
def left(text: str, count: Integer) -> str:
    return text[:count]


@scalar_function
def right(text: str, count: Integer) -> str:
    return text[-count:] if count else ""


def _register_trim(name: str, method: str) -> None:
    @scalar_function_named(name)
    def trim(string: AnyStr, unwanted: AnyStr) -> AnyStr:
        if len(unwanted) > MAX_PACKED_BYTES:  # Python would search all of it for each character that it strips
            return _trim_many(string, set(unwanted), method)
        trimmed: AnyStr = getattr(string, method)(unwanted)
        return trimmed

    @scalar_function_named(name)
    def trim_spaces(text: str) -> str:
        return trim(text, " ")


def _trim_many(string: AnyStr, unwanted: set[object], method: str) -> AnyStr:
    def leading(items: Iterable[object]) -> int:
        return sum(1 for _ in takewhile(unwanted.__contains__, interruptible(items)))

    start = 0 if method == "rstrip" else leading(string)
    return string[start : len(string) - (0 if method == "lstrip" else leading(reversed(string)))]


_register_trim("btrim", "strip")
_register_trim("ltrim", "lstrip")
_register_trim("rtrim", "rstrip")


@scalar_function
def split_part(text: str, delimiter: str, number: Integer) -> str:
    """A negative number counts from the end."""
    if number == 0:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "field position must not be zero")
    check_room(64 * text.count(delimiter) if delimiter else 0)  # each part is an object
    parts = text.split(delimiter) if delimiter else [text]
    return "" if abs(number) > len(parts) else parts[number - 1 if number > 0 else number]


# Searching and replacing


@scalar_function
def position(string: AnyStr, part: AnyStr) -> Integer:
    return string.find(part) + 1


@scalar_function
def strpos(text: str, part: str) -> Integer:
    return position(text, part)


@scalar_function
def starts_with(text: str, prefix: str) -> bool:
    return text.startswith(prefix)


@scalar_function
def replace(text: str, old: str, new: str) -> str:
    if not old:
        return text
    check_size(len(text) + text.count(old) * (len(new) - len(old)))
    return text.replace(old, new)


@scalar_function
def translate(text: str, old: str, new: str) -> str:
    """A character of `old` with no partner in `new` is deleted. If one is listed twice, the first counts."""
    return text.translate(
        {ord(old[index]): new[index : index + 1] for index in interruptible(reversed(range(len(old))))}
    )


@scalar_function_named("overlay")
def overwrite(string: AnyStr, new: AnyStr, start: Integer) -> AnyStr:
    return overlay(string, new, start, len(new))


@scalar_function
def overlay(string: AnyStr, new: AnyStr, start: Integer, count: Integer) -> AnyStr:
    """Put `new` in place of `count` items from `start` on."""
    if start < 1:
        raise _negative_length()
    resume = start + count
    if resume >= 2**31:
        raise INTEGER.out_of_range()
    return string[: start - 1] + new + string[max(resume - 1, 0) :]


@scalar_function
def reverse(text: str) -> str:
    return text[::-1]


# Characters and numbers


@scalar_function
def ascii_(text: str) -> Integer:
    return ord(text[0]) if text else 0


@scalar_function
def chr_(code: Integer) -> str:
    if code < 0:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "character number must be positive")
    if code == 0:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, "null character not permitted")
    if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        fault = "too large" if code > 0x10FFFF else "not valid"
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"requested character {fault} for encoding: {code}")
    return chr(code)


@scalar_function_named("to_hex")
def integer_to_hex(number: Integer) -> str:
    return f"{number % 2**32:x}"


@scalar_function_named("to_hex")
def bigint_to_hex(number: int) -> str:
    return f"{number % 2**64:x}"
