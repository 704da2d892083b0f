"""An index kind, for LIKE '%anywhere%', where a B+tree is no help: CREATE INDEX ON book USING trigram (title)

A title that contains "heap" has the three-letter pieces "hea" and "eap". So the index lists the rows that have each
piece. It also finds "cheat leap", which does no harm: minidb tests the condition again.
"""

import re
from collections import defaultdict

from minidb.extend import index_kind


def pieces(text: str) -> set[str]:
    return {text[start : start + 3] for start in range(len(text) - 2)}


@index_kind
class Trigram:
    operators = ("LIKE",)

    def __init__(self) -> None:
        self.rows: defaultdict[str, set[int]] = defaultdict(set)

    def add(self, value: str, row_id: int) -> None:
        for piece in pieces(value):
            self.rows[piece].add(row_id)

    def remove(self, value: str, row_id: int) -> None:
        for piece in pieces(value):
            self.rows[piece].remove(row_id)

    def search(self, operator: str, pattern: str) -> set[int] | None:
        wanted = [piece for literal in re.split(r"[%_\\]", pattern) for piece in pieces(literal)]
        if not wanted:
            return None  # any row may match
        return set.intersection(*(self.rows.get(piece, set()) for piece in wanted))
