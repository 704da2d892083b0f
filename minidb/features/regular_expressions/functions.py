"""The operators and functions that match a regular expression."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from minidb.features.characters import CHAR
from minidb.features.regular_expressions.translation import Need, compile_pattern, search
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.features.strings.functions import check_size
from minidb.features.strings.like import similar_to_escape
from minidb.kernel.expressions.registry import column_function
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.column import Column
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
    """`substring(text FROM pattern FOR escape)` takes a pattern of SIMILAR TO."""
    return substring(text, similar_to_escape(pattern, escape), collation=collation)


@scalar_function
def regexp_replace(text: str, pattern: str, replacement: str, flags: str = "", *, collation: Collation) -> str:
    r"""In the replacement, `\1` to `\9` are the groups and `\&` is the match. The flag `g` replaces every match."""
    template = re.split(r"\\([1-9&\\])", replacement)
    need = Need.GROUPS if any(map(str.isdigit, template[1::2])) else Need.WHERE
    compiled = compile_pattern(pattern, flags, collation, need)
    pieces, copied, size = [], 0, len(text)
    for match in islice(_matches(compiled, text), None if "g" in flags else 1):
        meanings = {"\\": "\\", "&": match[0]} | {str(number): part for number, part in enumerate(match.groups(), 1)}
        pieces.append(text[copied : match.start()])
        filled = [meanings.get(part) or "" if index % 2 else part for index, part in enumerate(template)]
        check_size(size := size + sum(map(len, filled)) - len(match[0]))
        pieces += filled
        copied = match.end()
    return "".join(pieces) + text[copied:]


def _matches(compiled: regex.Pattern[str], text: str) -> Iterator[regex.Match[str]]:
    start = 0
    while start <= len(text) and (match := search(compiled, text, start)):
        yield match
        start = match.end() + (not match[0])
