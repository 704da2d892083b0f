"""The labs, each as the edits that turn a copy of minidb into its starter.

A starter still runs whatever is not its lab's part. So an idea's setting starts off, and where everything depends on
a function, a plain and slow one stands in for it.
"""

from collections.abc import Callable
from pathlib import Path

from examples.labs.editing import Source


def zero_copy(folder: Path) -> None:
    Source(folder, "kernel/storage/tuples.py").blank("TupleBatch.copy_into")
    queue = Source(folder, "kernel/parallel/tuple_queue.py")
    for name in "Sender._write_tuples", "Sender._reserve", "Receiver.read":
        queue.blank(name)
    _set_default(folder, "max_parallel_workers_per_gather: int", "2", "0")


def c_locale(folder: Path) -> None:
    general_road = """
        if not self.settings.enable_c_locale_shortcut:
            return CollatedText.of(texts[0].type, self.collation(texts), self.settings.enable_ascii_weights)
    """
    Source(folder, "kernel/planner/collations.py").blank("Collator.order_type", keep=1, meanwhile=general_road)
    word_by_word = r"""
        # Yours to rewrite: this takes a step for each string. See LAB.md.
        padded, places = [item.ljust(strings.itemsize + 8, b"\0") for item in strings], range(0, strings.itemsize, 8)
        return [np.array([int.from_bytes(item[at : at + 8]) for item in padded], np.uint64) for at in places]
    """
    Source(folder, "kernel/types/keys.py").rewrite("bytes_as_words", word_by_word)
    every_word = """
        # Yours to rewrite: this reads every word of every row. See LAB.md.
        return np.lexsort([np.arange(count), *reversed([word.of(slice(None)) for word in words])])
    """
    sorting = Source(folder, "kernel/types/sorting.py")
    sorting.rewrite("order_by_words", every_word)
    sorting.remove("_then_position", "_order_within_runs", "_ties")
    _set_default(folder, "enable_c_locale_shortcut: bool", "True", "False")


def ascii_weights(folder: Path) -> None:
    weights = Source(folder, "kernel/types/ascii_weights.py")
    weights.blank("AsciiWeights.comparable")
    weights.blank("_derived")
    weights.rewrite("AsciiWeights.words", "return words_of(self.comparable(texts))")
    steps = "_translate", "_weighed", "_with_others", "_merge", "_place"
    weights.remove(*(f"AsciiWeights.{name}" for name in steps), "_table", "_uncovered", "_steps")
    Source(folder, "kernel/types/collated.py").replace("may_use_weights: bool = True", "may_use_weights: bool = False")
    _set_default(folder, "enable_ascii_weights: bool", "True", "False")


def direct_send(folder: Path) -> None:
    writers = Source(folder, "kernel/protocol/writers.py")
    for name in "TextWriter.write_text", "TextWriter._write_ascii":
        writers.blank(name, meanwhile="if not self.direct:\n    return self._converted(column)")
    writers.blank("BinaryWriter._write_packed")
    writers.remove("TextWriter._as_formatted")
    value_by_value = """
        # Yours to rewrite: this makes a string of each value. See LAB.md.
        return np.array([f"{Decimal(value).scaleb(-scale):f}" for value in values.tolist()], "S")
    """
    digits = Source(folder, "kernel/types/digits.py")
    digits.rewrite("format_digits", value_by_value)
    digits.before("from functools import", "from decimal import Decimal")
    digits.remove("_digit_grid", "_four_digits", "_shift_left")
    _set_default(folder, "enable_direct_send: bool", "True", "False")


def insert_shortcut(folder: Path) -> None:
    routing = Source(folder, "tools/routing.py")
    routing.blank("inserted_table")
    routing.blank("route", keep=1)
    rows = Source(folder, "kernel/parser/literal_rows.py")
    rows.blank("scan_rows")
    rows.remove("_run_of", "_cut", "_cells")
    _set_default(folder, "enable_insert_shortcut: bool", "True", "False")


def btree(folder: Path) -> None:
    """A tree of one leaf still works, and that is enough for a small table."""
    tree = Source(folder, "kernel/storage/btree.py")
    one_leaf = "if len(nodes) <= 1:\n    self.root = nodes[0] if nodes else None\n    return"
    tree.blank("BTree.insert", keep=1, meanwhile=one_leaf)
    tree.blank("BTree.remove", keep=1, meanwhile="if not isinstance(self.root, Inner):" + one_leaf.partition(":")[2])
    tree.blank("BTree._insert", keep=1)
    tree.blank("BTree._remove", keep=1)
    tree.blank("BTree._as_parents")
    leaf = "if isinstance(node, Leaf):\n    yield {}\nif not isinstance(node, Inner):\n    return"
    tree.blank("_descend", meanwhile=leaf.format("node, slice(first, first + len(lows))"))
    tree.blank("_leaves_between", meanwhile=leaf.format("node"))
    tree.remove("_shares")


_MERGE_JOIN = '''"""Merge Join: read two sorted inputs side by side, and pair their rows as they pass."""

from collections.abc import Iterator

from attrs import frozen

from minidb.kernel.executor.joins.join import Join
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


LABS: dict[str, Callable[[Path], None]] = {
    starter.__name__.replace("_", "-"): starter
    for starter in (
        zero_copy,
        c_locale,
        ascii_weights,
        direct_send,
        insert_shortcut,
        btree,
        merge_join,
        hash_index,
        grouping_sets,
    )
}
ADDITIONS = ("merge-join", "hash-index", "grouping-sets")
"""These add what minidb lacks. The solution to each of the others is minidb itself."""


def explain_blanks(folder: Path) -> None:
    """Without this, a query that reaches a blank would be told of a bug in minidb."""
    case = "case NotImplementedError():\n    return SqlError(SqlState.FEATURE_NOT_SUPPORTED, str(error))"
    Source(folder, "kernel/errors.py").before("case MemoryError()", case, within="as_sql_error")


def _set_default(folder: Path, setting: str, old: str, new: str) -> None:
    Source(folder, "kernel/settings.py").replace(f"{setting} = _setting({old}", f"{setting} = _setting({new}")
