"""The INSERT shortcut: rows of plain literals go from the text straight into columns (idea 5).

A long INSERT is nearly all literals. Making a token and a syntax node for each would take most of its time. So where a
row may begin, the lexer calls `scan_rows`. One regular expression finds how far the plain rows go on, and a few array
operations cut that text into columns. The whole run of rows becomes one token, LITERAL_ROWS. Whatever the regular
expression does not match is left to the lexer and the grammar, so the shortcut never changes what a statement means.

>>> rows = scan_rows(", ".join(["(1, 'a'), (-2.5, 'it''s, (b)'), (NULL, true)"] * 3), 0)
>>> [cells[:3].tolist() for cells in rows.columns]
[[b'1', b'-2.5', b'NULL'], [b"'a'", b"'it''s, (b)'", b'true']]
"""

import re
from functools import lru_cache

import numpy as np

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast, scripts
from minidb.kernel.protocol.rows import windows
from minidb.kernel.types.base import MAX_PACKED_BYTES, Array, bytes_array

FEWEST_ROWS = 8  # the grammar is quicker for fewer
WINDOW = 2**18
"""The most characters that one run of rows may have. This keeps the scan short when a literal is huge."""

_LITERAL = r"(?:'[^']*+')++|-?[0-9]++(?:\.[0-9]*+)?+(?:[eE][-+]?[0-9]++)?+|(?ai:NULL|TRUE|FALSE)"
_BLANK = rf"[{scripts.WHITE_SPACE}]*+"
_CELL = rf"{_BLANK}(?:{_LITERAL}){_BLANK}"


class RowFinder:
    """Follows the lexer's tokens, to know where a row of an INSERT's VALUES may begin."""

    def __init__(self, most_literals: int) -> None:
        self._depth = 0  # of parentheses
        self._is_insert = self._in_values = self._expects_row = False
        self._literals_left = most_literals  # any more become tokens, and so count toward the limit on tokens

    def follow(self, kind: str) -> None:
        """Note the type of the next token. A row may begin after VALUES or a comma, outside all parentheses."""
        self._depth += (kind == "(") - (kind == ")")
        if kind == "," and self._expects_row:  # no row came, so that VALUES was a name
            self._in_values = False
        if not self._depth and kind not in (",", ")", "LITERAL_ROWS"):
            self._is_insert = kind == "INSERT" or (self._is_insert and kind != ";")
            self._in_values = kind == "VALUES" and self._is_insert
        self._expects_row = self._in_values and not self._depth and kind in ("VALUES", ",")

    def scan(self, sql: str, start: int) -> ast.LiteralRows | None:
        if not self._expects_row or self._literals_left <= 0:
            return None
        rows = scan_rows(sql, start)
        if rows:
            self._literals_left -= sum(map(len, rows.columns))
        return rows


def scan_rows(sql: str, start: int) -> ast.LiteralRows | None:
    """Read the run of rows whose first parenthesis is at `start`, if there are enough of them and all of one length."""
    # In the insert-shortcut lab, students write the rest of this block.
    first = re.compile(rf"\({_CELL}(?:,{_CELL})*+\)").match(sql, start, start + WINDOW // FEWEST_ROWS)
    if not first:
        return None
    width = len(re.findall(_LITERAL, first[0]))
    run = _run_of(width).match(sql, start, start + WINDOW)
    if not run:
        return None
    return ast.LiteralRows(tuple(_cut(run[0].encode(), width)), run[0], span=Span(*run.span()))


def spelled_out(rows: ast.LiteralRows) -> list[ast.Cells]:
    """Return the nodes that the grammar would have made of these rows, for code that needs one for each value."""

    def node(literal: re.Match[str]) -> ast.Expression:
        text, span = literal[0], Span(*(rows.span.start + place for place in literal.span()))
        if text[0] == "'":
            return ast.String(text[1:-1].replace("''", "'"), span=span)
        if text.isalpha():
            return ast.Keyword({"null": None, "true": True, "false": False}[text.lower()], span=span)
        return ast.Number(text, span=span)

    nodes = map(node, re.finditer(_LITERAL, rows.text))
    return list(zip(*[nodes] * len(rows.columns), strict=True))  # each row takes the next few nodes


def each_row(values: ast.Values) -> list[ast.Cells]:
    """Return all the rows of a VALUES as nodes, whichever way they were read."""
    return [row for part in values.rows for row in ([part] if isinstance(part, tuple) else spelled_out(part))]


@lru_cache(64)
def _run_of(width: int) -> re.Pattern[str]:
    """Return the pattern for enough rows that each have `width` literals."""
    row = rf"\({_CELL}(?:,{_CELL}){{{width - 1}}}+\)"
    return re.compile(rf"{row}(?:{_BLANK},{_BLANK}{row}){{{FEWEST_ROWS - 1},}}+")


def _cut(text: bytes, width: int) -> list[Array]:
    """Cut a run of rows into columns, by finding its parentheses and commas.

    A mark is inside a string, and does not count, if an odd number of quotes come before it. With a comma added at the
    end, every row has `width + 2` marks, so they form a grid. Each cell lies between two neighbours in that grid.

        (1, 'a,b'), (2, 'c'),
        ^ ^      ^^ ^ ^    ^^
    """
    data = np.frombuffer(text + b"," + bytes(MAX_PACKED_BYTES), np.uint8)
    marks = np.flatnonzero((data == ord("(")) | (data == ord(")")) | (data == ord(",")))
    quotes_before = np.flatnonzero(data == ord("'")).searchsorted(marks)
    marks = marks[quotes_before % 2 == 0].reshape(-1, width + 2)
    return [_cells(text, data, marks[:, column] + 1, marks[:, column + 1]) for column in range(width)]


def _cells(text: bytes, data: Array, starts: Array, stops: Array) -> Array:
    """Copy one column's cells. Take equally many bytes from each start, and then cut each cell to its own length."""
    longest = int((stops - starts).max())
    if longest > MAX_PACKED_BYTES:
        return bytes_array([text[start:stop].strip() for start, stop in zip(starts, stops, strict=True)])
    cells = windows(data, np.dtype(f"S{longest}"))[starts]
    return np.strings.strip(np.strings.slice(cells, stops - starts))
