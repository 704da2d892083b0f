"""The labs, each as the edits that turn a copy of minidb into its starter.

A starter still runs whatever is not its lab's part. So an idea's setting starts off, and where everything depends on
a function, a plain and slow one stands in for it.
"""

from collections.abc import Callable
from pathlib import Path

from examples.labs.editing import Source

_MERGE_JOIN = '''"""Merge Join: read two sorted inputs side by side, and pair their rows as they pass."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class MergeJoin(Join):
    right: Operator
    left_keys: tuple[Expression, ...]
    right_keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        pass

    def explain(self) -> list[str]:
        pass
'''


def merge_join(folder: Path) -> None:
    (operator := Source(folder, "kernel/executor/joins/merge_join.py")).write(_MERGE_JOIN)
    operator.blank("MergeJoin.batches")
    operator.blank("MergeJoin.explain")


_HASH_INDEX = '''"""A hash index, for `CREATE INDEX ... USING hash`. It grows one bucket at a time."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from minidb.extend import index_kind

MOST_LOAD = 4
"""The most entries that a bucket may have on average."""


class Entry(NamedTuple):
    value: Hashable
    row_ids: set[int]


@index_kind
class Hash:
    operators = ("=",)

    def __init__(self) -> None:
        self.buckets: list[list[Entry]] = [[]]

    def add(self, value: Hashable, row_id: int) -> None:
        pass

    def search(self, operator: str, value: Hashable) -> Iterable[int]:
        pass

    def remove(self, value: Hashable, row_id: int) -> None:
        pass
'''


def hash_index(folder: Path) -> None:
    (index := Source(folder, "features/hash_index/index.py")).write(_HASH_INDEX)
    for name in "Hash.add", "Hash.search", "Hash.remove":
        index.blank(name)
    Source(folder, "features/hash_index/__init__.py").write('"""A hash index."""\n')
    Source(folder, "features/__init__.py").before('"pg_catalog",', '"hash_index",')


def grouping_sets(folder: Path) -> None:
    """minidb knows the word SETS just to refuse it. The starter forgets it, so that the lab begins in the lexer."""
    Source(folder, "kernel/parser/keywords.py").replace("SETS", "")
    Source(folder, "features/unsupported/grammar.py").replace("@GROUPING SETS", "@GROUPING WORD")


ADDITIONS: dict[str, Callable[[Path], None]] = {
    "merge-join": merge_join,
    "hash-index": hash_index,
    "grouping-sets": grouping_sets,
}
"""These add what minidb lacks. The solution to each of the others is minidb itself."""
LABS = ("zero-copy", "c-locale", "ascii-weights", "direct-send", "insert-shortcut", "btree", *ADDITIONS)
