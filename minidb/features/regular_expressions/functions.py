"""The operators and functions that match a regular expression."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from minidb.features.characters import CHAR
from minidb.features.regular_expressions.translation import Need, compile_pattern, search
from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.features.strings.functions import check_size
from minidb.features.strings.like import similar_parts
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.base import Column
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.text import TEXT

if TYPE_CHECKING:
    import regex


def _register_match(name: str, flags: str, wanted: bool) -> None:
    @column_function(name, (TEXT, CHAR), TEXT, returns=BOOLEAN)
    def matches(texts: Column, patterns: Column, *, collation: Collation) -> Column:
        rows = zip(texts.to_list(), patterns.to_list(), strict=True)
        found = [search(compile_pattern(pattern, flags, collation, Need.WHETHER), text) for text, pattern in rows]
        return BOOLEAN.encode([bool(match) == wanted for match in found])


_register_match("~", "", wanted=True)
_register_match("~*", "i", wanted=True)
_register_match("!~", "", wanted=False)
_register_match("!~*", "i", wanted=False)


@scalar_function
def substring(text: str, pattern: str, *, collation: Collation) -> str | None:
    """What the first group matches, or the whole pattern if it has no groups."""
    compiled = compile_pattern(pattern, "", collation, Need.GROUPS)
    match = search(compiled, text)
    return match[min(compiled.groups, 1)] if match else None


@scalar_function_named("substring")
def substring_similar(text: str, pattern: str, escape: str, *, collation: Collation) -> str | None:
    """`substring(text FROM pattern FOR escape)` takes a pattern of SIMILAR TO, which may mark a part to return.

    What comes before that part is as short as it can be, and the part itself is then as long as it can be.
    """

    def is_like(piece: str, *parts: str) -> bool:
        whole = "^" + "".join(f"(?:{part})" for part in parts) + "$"
        return bool(search(compile_pattern(whole, "", collation, Need.WHETHER), piece))

    parts = similar_parts(pattern, escape)
    if not is_like(text, *parts):
        return None
    if len(parts) == 1:
        return text
    before, marked, *after = parts
    places = range(len(text) + 1)
    rest = next(text[at:] for at in places if is_like(text[:at], before) and is_like(text[at:], marked, *after))
    return next(rest[:at] for at in reversed(places) if is_like(rest[at:], *after) and is_like(rest[:at], marked))


@scalar_function
def regexp_like(text: str, pattern: str, flags: str = "", *, collation: Collation) -> bool:
    return bool(search(compile_pattern(pattern, without_global(flags), collation, Need.WHETHER), text))


@scalar_function
def regexp_count(text: str, pattern: str, start: Integer = 1, flags: str = "", *, collation: Collation) -> Integer:
    _check_at_least(1, start=start)
    compiled = compile_pattern(pattern, without_global(flags), collation, Need.WHERE)
    return sum(1 for _ in each_match(compiled, text, start - 1))


@scalar_function
def regexp_instr(
    text: str,
    pattern: str,
    start: Integer = 1,
    n: Integer = 1,
    endoption: Integer = 0,
    flags: str = "",
    group: Integer = 0,
    *,
    collation: Collation,
) -> Integer:
    """The position at which the nth match starts, or with `endoption` the one after its end. It is 0 without one."""
    if endoption not in (0, 1):
        raise _invalid_value("endoption", endoption)
    span = _nth_span(text, pattern, start, n, flags, group, collation)
    return span[endoption] + 1 if span else 0


@scalar_function
def regexp_substr(
    text: str,
    pattern: str,
    start: Integer = 1,
    n: Integer = 1,
    flags: str = "",
    group: Integer = 0,
    *,
    collation: Collation,
) -> str | None:
    span = _nth_span(text, pattern, start, n, flags, group, collation)
    return text[slice(*span)] if span else None


def _nth_span(
    text: str, pattern: str, start: int, n: int, flags: str, group: int, collation: Collation
) -> tuple[int, int] | None:
    """Where a group of the nth match lies. Group 0 is the whole match, and so is group 1 of a pattern that has none."""
    _check_at_least(1, start=start, n=n)
    _check_at_least(0, subexpr=group)
    compiled = compile_pattern(pattern, without_global(flags), collation, Need.GROUPS if group else Need.WHERE)
    match = next(islice(each_match(compiled, text, start - 1), n - 1, None), None)
    if not match or group > max(compiled.groups, 1):
        return None
    span = match.span(min(group, compiled.groups))
    return span if span[0] >= 0 else None


@scalar_function_named("regexp_replace")
def replace_by_flags(text: str, pattern: str, replacement: str, flags: str, *, collation: Collation) -> str:
    """The flag `g` replaces every match."""
    return regexp_replace(text, pattern, replacement, 1, 0 if "g" in flags else 1, flags, collation=collation)


@scalar_function
def regexp_replace(
    text: str,
    pattern: str,
    replacement: str,
    start: Integer = 1,
    n: Integer = 1,
    flags: str = "",
    *,
    collation: Collation,
) -> str:
    r"""Replace the nth match, or all if n is 0. In the replacement, `\1` to `\9` are groups and `\&` is the match."""
    _check_at_least(1, start=start)
    _check_at_least(0, n=n)
    template = re.split(r"\\([1-9&\\])", replacement)
    need = Need.GROUPS if any(map(str.isdigit, template[1::2])) else Need.WHERE
    matches = each_match(compile_pattern(pattern, flags, collation, need), text, start - 1)
    pieces, copied, size = [], 0, len(text)
    for match in islice(matches, n - 1, n) if n else matches:
        meanings = {"\\": "\\", "&": match[0]} | {str(number): part for number, part in enumerate(match.groups(), 1)}
        pieces.append(text[copied : match.start()])
        filled = [meanings.get(part) or "" if index % 2 else part for index, part in enumerate(template)]
        check_size(size := size + sum(map(len, filled)) - len(match[0]))
        pieces += filled
        copied = match.end()
    return "".join(pieces) + text[copied:]


def each_match(compiled: regex.Pattern[str], text: str, start: int = 0) -> Iterator[regex.Match[str]]:
    while start <= len(text) and (match := search(compiled, text, start)):
        yield match
        start = match.end() + (not match[0])


def without_global(flags: str) -> str:
    if "g" in flags:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, 'this function does not support the "global" option')
    return flags


def _check_at_least(least: int, **parameters: int) -> None:
    for name, value in parameters.items():
        if value < least:
            raise _invalid_value(name, value)


def _invalid_value(name: str, value: int) -> SqlError:
    return SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid value for parameter "{name}": {value}')
