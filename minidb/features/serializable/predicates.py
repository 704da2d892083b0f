"""What one transaction has read from one table. It may cover more rows than were really read, but never fewer.

    SELECT ... FROM t WHERE a = $1 AND b > random()      the predicate a = $1, with the value of $1
    SELECT ... FROM s JOIN t ON t.id = s.n               each key that the join has looked up in t's index
    SELECT ... FROM t                                    everything

A condition that cannot be tested again later is left out, which only makes the predicate wider.
"""

from collections.abc import Sequence
from sys import getsizeof
from typing import NamedTuple

from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import passing
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner.access import TableRead
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.logical import Subquery, Variable, by_position
from minidb.kernel.types.base import Column
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.keys import ordered_bytes

MOST_BYTES = 4 * 2**20
"""When the predicates and keys of a table take more memory than this, the whole table counts as read."""
PREDICATE_BYTES, NODE_BYTES, KEY_BYTES = 1000, 200, 80


class Predicate(NamedTuple):
    """The conditions on a scan, with all that is needed to evaluate them after their statement has ended."""

    conditions: list[Expression]
    columns: Sequence[Variable]
    collator: Collator
    context: Context

    def holds_for_any(self, rows: Batch) -> bool:
        """An error counts as true, because the statement would now fail, or at least it might."""
        conditions = [by_position(self.collator.apply(each), self.columns) for each in self.conditions]
        try:
            _, passed = passing(rows, conditions, self.context)
        except SqlError as error:
            if error.state is SqlState.QUERY_CANCELED:
                raise
            return True
        return len(passed) > 0


class TableReads:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.is_everything = False
        self._predicates: list[Predicate] = []
        self._keys: dict[tuple[Index, int], set[bytes]] = {}
        """For an index and a number of its first columns, the normalized keys that were looked up."""
        self._bytes = 0

    def __len__(self) -> int:
        """The number of tests that each changed version has to take."""
        return len(self._predicates) + len(self._keys)

    def add_everything(self) -> None:
        self.is_everything = True
        self._predicates.clear()
        self._keys.clear()

    def add_predicate(self, read: TableRead, context: Context) -> None:
        columns = read.scan.columns[: len(self.table.columns)]  # the system columns are left out
        conditions = [condition for condition in read.conditions if _can_be_tested_later(condition, columns)]
        if self.is_everything or not conditions:
            self.add_everything()
            return
        values = [parameter.value for parameter in context.parameters]
        nodes = [node for condition in conditions for node in condition.walk()]
        values += [node.value for node in nodes if isinstance(node, Constant)]
        if self._has_room(PREDICATE_BYTES + NODE_BYTES * len(nodes) + sum(map(getsizeof, values))):
            later = Context(context.snapshot, context.settings, context.transaction_start, context.memory)
            later.parameters = tuple(context.parameters)
            self._predicates.append(Predicate(conditions, columns, Collator.of(context), later))

    def add_keys(self, index: Index, columns: Sequence[Column]) -> None:
        """Another kind of index may have its own idea of which keys are equal, so its keys are no use here."""
        if self.is_everything or index.kind != "btree" or not columns:
            self.add_everything()
            return
        keys = self._keys.setdefault((index, len(columns)), set())
        new_keys = set(_normalized(index, columns)) - keys
        if self._has_room(KEY_BYTES * len(new_keys) + sum(map(len, new_keys))):
            keys |= new_keys

    def _has_room(self, size: int) -> bool:
        self._bytes += size
        if self._bytes > MOST_BYTES:
            self.add_everything()
        return not self.is_everything

    def covers_any(self, rows: Batch) -> bool:
        """Whether one of the transaction's statements might have read one of these rows."""
        for (index, width), keys in self._keys.items():
            if not keys.isdisjoint(_normalized(index, index.key_columns(rows)[:width])):
                return True
        return self.is_everything or any(predicate.holds_for_any(rows) for predicate in self._predicates)


def _normalized(index: Index, columns: Sequence[Column]) -> list[bytes]:
    keys: list[bytes] = ordered_bytes(index.collated(columns)).tolist()
    return keys


def _can_be_tested_later(condition: Expression, columns: Sequence[Variable]) -> bool:
    """Whether its value depends only on the row, and on its statement's parameters, settings and clock."""
    for node in condition.walk():
        is_outer_column = isinstance(node, Variable) and node not in columns
        reads_session = isinstance(node, FunctionCall) and "session" in node.function.extras
        if is_outer_column or reads_session or isinstance(node, Subquery):
            return False
    return condition.volatility < Volatility.VOLATILE
