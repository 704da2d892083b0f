"""The base class of a plan's nodes, and the context that a plan runs in.

The planner builds a tree of `Operator`s. The batch executor runs that tree by calling `batches` on its root, and the
row executor first translates it into row operators. Every operator keeps this contract:

1. `batches` is a generator. It pulls batches from the operator's children, and it never yields an empty batch.
2. A batch is only borrowed. It is valid until the next one is requested. To keep rows, use `materialized_batches`.
3. The operator itself never changes. The state of a run is in the generator's variables, or in the context. So a plan
   can be cached, or be sent to several workers and run by all of them at once.

This is a complete operator. It passes on every second row of each batch:

    @frozen(eq=False)
    class Halve(Operator):
        child: Operator

        def batches(self, context):
            for batch in self.child.batches(context):
                yield batch[::2]
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from attrs import Factory, define, evolve, field, frozen

from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.expressions.registry import SessionAccess
from minidb.kernel.expressions.trees import Tree
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import Array, TypedValue
from minidb.kernel.types.batch import Batch, stacked

_EMPTY: Mapping[Any, Any] = MappingProxyType({})


class Estimate(NamedTuple):
    """What the planner expects of an operator. It is noted only for EXPLAIN."""

    rows: float
    width: int
    """The bytes of one row."""
    cost: float | None = None
    """The operator's own cost, if that does not follow from its kind and its rows."""


@frozen(eq=False)
class Operator(Tree):
    estimate: Estimate | None = field(default=None, kw_only=True)

    keeps_input_rows: ClassVar[bool] = False
    """Whether it materializes most rows of its input. If so, the planner puts no Gather just above a scan under it."""

    @abstractmethod
    def batches(self, context: Context) -> Iterator[Batch]: ...

    def explain(self) -> list[str]:
        """Return the operator's title in EXPLAIN, followed by any lines of detail."""
        return [type(self).__name__]

    @cached_property
    def reuses_memory(self) -> bool:
        """Whether its batches really are overwritten when they expire. That happens only above a Gather."""
        return any(child.reuses_memory for child in self.children)

    def materialized_batches(self, context: Context) -> Iterator[Batch]:
        """Run the operator, and make each batch stay valid. The batches count against the statement's memory."""
        return map(Batch.copy if self.reuses_memory else Batch.materialize, self.batches(context))

    def collect(self, context: Context) -> Batch | None:
        """Materialize all the operator's rows as one batch. Return None if there are no rows."""
        batches = list(self.materialized_batches(context))
        return stacked(batches) if batches else None


@frozen(eq=False)
class TableParameter(Record):
    """A parameter whose value is a set of rows. One operator sets it, and a ParameterScan further down reads it.

    A correlated subquery gets the outer row's values in this way, and so do the readers of a WITH query.
    """

    title: str


@frozen(eq=False)
class RowMark(Record):
    """Identifies a scan whose rows will be locked. With it, LockRows can tell that scan to read other versions."""

    title: str


@define
class Measurement(Record):
    """What one operator did in one process. The reads and the times include those of its children."""

    rows: int = 0
    loops: int = 0
    pages: int = 0
    index_nodes: int = 0
    seconds: float = 0
    seconds_to_first_row: float | None = None


@define(eq=False)
class Observations(Record):
    """What EXPLAIN ANALYZE has seen while the plan ran."""

    measurements: dict[int, Measurement] = Factory(dict)
    """This process's measurements, by the operator's number."""
    workers: list[dict[int, Measurement]] = Factory(list)
    """The same for each parallel worker."""
    notes: dict[Operator, list[str]] = Factory(dict)
    """Extra lines to print under an operator."""
    shows_buffers: bool = False


@define(eq=False)
class Context(Record):
    """Everything that belongs to one run of a plan."""

    snapshot: Snapshot
    settings: Settings
    transaction_start: float
    memory: SharedMemory

    # A parallel worker has None for these four.
    transaction: Transaction | None = None
    names: Namespace | None = None
    session: SessionAccess | None = None
    worker_pool: object = None
    """The database's WorkerPool. Only Gather looks inside it, so the executor need not import `parallel`."""

    parameters: Sequence[TypedValue] = ()
    """The values of `$1`, `$2` and so on."""
    table_parameters: Mapping[TableParameter, Iterable[Batch]] = _EMPTY
    pages: Iterator[Page] | None = None
    """Under a Gather, this process's share of the table's pages."""
    recheck: Mapping[RowMark, Array] = _EMPTY
    """During a recheck by LockRows, the tuple ids of the only versions that each marked scan reads."""
    lost: set[object] = Factory(set)
    """The LockRows operators that skipped a row because another transaction had deleted it."""
    cache: dict[object, Any] = Factory(dict)
    """What is kept for the whole run, such as the results of the subqueries that need to run only once."""
    observations: Observations = Factory(Observations)
    postponed: list[Callable[[], None]] | None = None
    """If a statement has several writes, the last step of each waits here until all have been made."""

    def at_end(self, step: Callable[[], None]) -> None:
        if self.postponed is None:
            step()
        else:
            self.postponed.append(step)

    def rechecking(self, row_mark: RowMark, tuple_id: int) -> Context:
        """Return a context in which the scan with this row mark reads only one version."""
        return evolve(self, recheck={**self.recheck, row_mark: np.array([tuple_id], np.int64)})

    def with_rows(self, parameter: TableParameter, rows: Iterable[Batch]) -> Context:
        """Return a context in which a table parameter has these rows as its value."""
        return evolve(self, table_parameters={**self.table_parameters, parameter: rows})
