"""The contract of an operator, and the context that a plan runs in.

An operator is a generator of batches that pulls batches from its children. It yields no empty batch. Each batch
is borrowed: it is valid until the next one is requested. An operator holds no state of its own between runs, so a
plan can be sent to workers and run by all of them at once.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from attrs import Factory, define, evolve, field, frozen

from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.expressions.context import SessionAccess
from minidb.kernel.expressions.trees import Tree
from minidb.kernel.settings import Settings
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.page import Page
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.batch import Batch, stacked
from minidb.kernel.types.column import Array


@define
class Measurement:
    """What one operator did in one process. The times include its children's."""

    rows: int = 0
    loops: int = 0
    seconds: float = 0
    seconds_to_first_row: float | None = None


@define
class Observations:
    """What EXPLAIN ANALYZE reports."""

    measurements: dict[int, Measurement] = Factory(dict)
    """By the operator's number."""
    workers: list[dict[int, Measurement]] = Factory(list)
    notes: dict[Operator, list[str]] = Factory(dict)


@frozen(eq=False)
class RowMark:
    """Identifies a scan whose rows may be locked."""

    title: str


@frozen(eq=False)
class TableParameter:
    """Names rows that an operator hands down to a plan below it, such as those of a WITH query."""

    title: str


@define
class Context:
    snapshot: Snapshot
    settings: Settings
    transaction_start: float
    memory: SharedMemory
    transaction: Transaction | None = None
    """None in a worker, as are the next three."""
    names: Namespace | None = None
    session: SessionAccess | None = None
    worker_pool: object = None
    parameters: Sequence[TypedValue] = ()
    """The values of `$1` and its like."""
    pages: Iterator[Page] | None = None
    """Under a Gather, this process's share of the scan."""
    observations: Observations = Factory(Observations)
    lost: set[object] = Factory(set)
    """Those that came to lock a row and found it gone."""
    table_parameters: Mapping[TableParameter, Iterable[Batch]] = Factory(dict)
    recheck: Mapping[RowMark, Array] = Factory(dict)
    """During a recheck by LockRows, the only versions that the scan with each row mark reads."""
    cache: dict[Operator, Any] = Factory(dict)
    """The results of subqueries that need to run only once."""

    def rechecking(self, row_mark: RowMark, tuple_id: int) -> Context:
        """Return a context in which the scan with this row mark reads only one version."""
        return evolve(self, recheck={**self.recheck, row_mark: np.array([tuple_id])})

    def with_rows(self, table_parameter: TableParameter, rows: Iterable[Batch]) -> Context:
        return evolve(self, table_parameters={**self.table_parameters, table_parameter: rows})


@frozen(eq=False)
class Operator(Tree):
    estimated_rows: float | None = field(default=None, kw_only=True)

    keeps_input_rows: ClassVar[bool] = False
    """Whether it holds on to most rows of its input. If so, the planner puts no Gather just above a scan under it."""

    @abstractmethod
    def batches(self, context: Context) -> Iterator[Batch]: ...

    def explain(self) -> list[str]:
        """The operator's title in EXPLAIN, then any lines of detail."""
        return [type(self).__name__]

    @cached_property
    def reuses_memory(self) -> bool:
        """Whether its batches really are overwritten when they expire. If not, whoever keeps them needs no copy."""
        return any(child.reuses_memory for child in self.children)

    def materialized_batches(self, context: Context) -> Iterator[Batch]:
        """Its batches, in a form that lasts as long as the statement."""
        return map(Batch.copy if self.reuses_memory else Batch.materialize, self.batches(context))

    def collect(self, context: Context) -> Batch | None:
        """All the rows in one lasting batch, or None if there are none."""
        batches = list(self.materialized_batches(context))
        return stacked(batches) if batches else None
