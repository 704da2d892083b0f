"""Results stay here as batches. Only the rows that the page is showing are turned into text and sent to it."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.base import Column, Field
from minidb.kernel.types.batch import Batch

PAGE_ROWS = 50
LONGEST_VALUE = 2000
KEPT_RESULTS = 100
LARGE_ROWS = 1000


class Rows(NamedTuple):
    fields: Sequence[Field]
    batches: list[Batch]

    @property
    def row_count(self) -> int:
        return sum(map(len, self.batches))

    def page(self, start: int) -> list[tuple[str | None, ...]]:
        """Return a page of rows as text, beginning with row number `start`."""
        rows: list[tuple[str | None, ...]] = []
        for batch in self.batches:
            if start < len(batch) and len(rows) < PAGE_ROWS:
                part = batch[start : start + PAGE_ROWS - len(rows)]
                rows += zip(*map(_texts, part.columns), strict=True)
            start = max(start - len(batch), 0)
        return rows


class Results:
    """The latest results of one session, each under a number."""

    def __init__(self) -> None:
        self._kept: dict[int, Rows] = {}
        self._numbers = count()

    def add(self, rows: Rows) -> int:
        number = next(self._numbers)
        self._kept[number] = rows
        self._kept.pop(number - KEPT_RESULTS, None)
        return number

    def get(self, number: int) -> Rows:
        if number not in self._kept:
            message = "These rows have been dropped to save memory. Run the query again."
            raise SqlError(SqlState.INVALID_CURSOR_NAME, message)
        return self._kept[number]

    def drop_large(self) -> None:
        """Results count against the database's memory, which the next statement may need."""
        self._kept = {number: rows for number, rows in self._kept.items() if rows.row_count <= LARGE_ROWS}


def _texts(column: Column) -> list[str | None]:
    texts = (value.decode() for value in column.type.format_all(column).tolist())
    shortened = (text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…" for text in texts)
    return [None if is_null else text for text, is_null in zip(shortened, column.null_mask(), strict=True)]
