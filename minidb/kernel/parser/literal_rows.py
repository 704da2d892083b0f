"""Rows of plain literals go from the text into columns, without a token or a tree node for each value (idea 5).

One regular expression finds how far such rows go on. The text is then known to be regular, so a few array operations
can cut it up. Whatever the expression does not match is left for the lexer and the grammar, as if this were not here.

>>> rows = scan_rows(", ".join(["(1, 'a'), (-2.5, 'it''s, (b)'), (NULL, true)"] * 3), 0)
>>> [cells[:3].tolist() for cells in rows.columns]
[[b'1', b'-2.5', b'NULL'], [b"'a'", b"'it''s, (b)'", b'true']]
"""

import re
from functools import lru_cache

import numpy as np

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast, scripts
from minidb.kernel.parser.limits import MAX_TOKENS
from minidb.kernel.protocol.rows import windows
from minidb.kernel.types.column import MAX_PACKED_BYTES, Array, bytes_array

FEWEST_ROWS = 8  # the grammar is quicker for fewer
WINDOW = 2**18
"""The characters that one run may take. So a huge literal is hardly looked at here."""

_LITERAL = r"(?:'[^']*+')++|-?[0-9]++(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|(?ai:NULL|TRUE|FALSE)"
_BLANK = rf"[{scripts.WHITE_SPACE}]*+"
_CELL = rf"{_BLANK}(?:{_LITERAL}){_BLANK}"


class RowFinder:
    """Follows the lexer's tokens, to know where a row of an INSERT's VALUES may begin."""

    def __init__(self, is_on: bool) -> None:
        self._depth = 0
        self._is_insert = self.in_values = self._expects_row = False
        self._literals_left = MAX_TOKENS if is_on else 0  # the grammar gets the rest, and refuses a text of that size

    def follow(self, kind: str) -> None:
        self._depth += (kind == "(") - (kind == ")")
        if kind == "," and self._expects_row:  # no row came, so that VALUES was a name
            self.in_values = False
        if not self._depth and kind not in (",", ")", "LITERAL_ROWS"):
            self._is_insert = kind == "INSERT" or (self._is_insert and kind != ";")
            self.in_values = kind == "VALUES" and self._is_insert
        self._expects_row = self.in_values and not self._depth and kind in ("VALUES", ",")

    def scan(self, sql: str, start: int) -> ast.LiteralRows | None:
        rows = scan_rows(sql, start) if self._expects_row and self._literals_left > 0 else None
        self._literals_left -= sum(map(len, rows.columns)) if rows else 0
        return rows


def scan_rows(sql: str, start: int) -> ast.LiteralRows | None:
    """The run of rows whose first parenthesis is at `start`, if there are enough of them and all of one length."""
    # In the insert-shortcut lab, students write the rest of this block.
    if not (first := re.compile(rf"\({_CELL}(?:,{_CELL})*+\)").match(sql, start, start + WINDOW // FEWEST_ROWS)):
        return None
    width = len(re.findall(_LITERAL, first[0]))
    if not (run := _run_of(width).match(sql, start, start + WINDOW)):
        return None
    return ast.LiteralRows(tuple(_cut(run[0].encode(), width)), run[0], span=Span(*run.span()))


def spelled_out(rows: ast.LiteralRows) -> list[ast.Cells]:
    """The nodes that the grammar would have made of them."""

    def node(literal: re.Match[str]) -> ast.Expression:
        text, span = literal[0], Span(*(rows.span.start + place for place in literal.span()))
        if text[0] == "'":
            return ast.String(text[1:-1].replace("''", "'"), span=span)
        if text.isalpha():
            return ast.Keyword({"null": None, "true": True, "false": False}[text.lower()], span=span)
        return ast.Number(text, span=span)

    nodes = map(node, re.finditer(_LITERAL, rows.text))
    return list(zip(*[nodes] * len(rows.columns), strict=True))


def each_row(values: ast.Values) -> list[ast.Cells]:
    return [row for part in values.rows for row in ([part] if isinstance(part, tuple) else spelled_out(part))]


@lru_cache(64)
def _run_of(width: int) -> re.Pattern[str]:
    row = rf"\({_CELL}(?:,{_CELL}){{{width - 1}}}+\)"
    return re.compile(rf"{row}(?:{_BLANK},{_BLANK}{row}){{{FEWEST_ROWS - 1},}}+")


def _cut(text: bytes, width: int) -> list[Array]:
    """Each row has its opening parenthesis, a mark after each cell, and a comma. Those inside quotes do not count."""
    data = np.frombuffer(text + b"," + bytes(MAX_PACKED_BYTES), np.uint8)
    marks = np.flatnonzero((data == ord("(")) | (data == ord(")")) | (data == ord(",")))
    quotes_before = np.flatnonzero(data == ord("'")).searchsorted(marks)
    marks = marks[quotes_before % 2 == 0].reshape(-1, width + 2)
    return [_cells(text, data, marks[:, column] + 1, marks[:, column + 1]) for column in range(width)]


def _cells(text: bytes, data: Array, starts: Array, stops: Array) -> Array:
    if (longest := int((stops - starts).max())) > MAX_PACKED_BYTES:
        return bytes_array([text[start:stop].strip() for start, stop in zip(starts, stops, strict=True)])
    cells = windows(data, np.dtype(f"S{longest}"))[starts]
    return np.strings.strip(np.strings.slice(cells, stops - starts))
