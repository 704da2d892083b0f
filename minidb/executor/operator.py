"""The contract of an operator, and the context that a plan runs in.

An operator is a generator of batches that pulls batches from its children. It yields no empty batch. Each batch
is borrowed: it is valid until the next one is requested. An operator holds no state of its own between runs, so a
plan can be sent to workers and run by all of them at once.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from attrs import Factory, define, evolve, field, frozen

from minidb.catalog.namespace import Namespace
from minidb.errors import SqlError, SqlState
from minidb.expressions.context import SessionAccess
from minidb.expressions.trees import Tree
from minidb.settings import Settings
from minidb.storage.memory import SharedMemory
from minidb.storage.page import Page
from minidb.storage.transactions import Snapshot, Transaction
from minidb.types.batch import Batch, Stacked

if TYPE_CHECKING:
    from minidb.executor.parallel.pool import WorkerPool


@define
class Interrupts:
    """Why a statement should stop early. Operators look between batches."""

    deadline: float = float("inf")
    canceled: bool = False

    def restart(self, timeout_milliseconds: int) -> None:
        self.canceled = False
        self.deadline = time.monotonic() + timeout_milliseconds / 1000 if timeout_milliseconds else float("inf")

    def check(self) -> None:
        if self.canceled:
            raise SqlError(SqlState.QUERY_CANCELED, "canceling statement due to user request")
        if time.monotonic() > self.deadline:
            raise SqlError(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout")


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
class Slot:
    """Names rows that an operator hands down to a plan below it, such as those of a WITH query."""

    title: str


@frozen
class Context:
    snapshot: Snapshot
    settings: Settings
    transaction_start: float
    memory: SharedMemory
    check_interrupts: Callable[[], None]
    transaction: Transaction | None = None
    """None in a worker, as are the next three."""
    names: Namespace | None = None
    session: SessionAccess | None = None
    workers: WorkerPool | None = None
    pages: Iterator[Page] | None = None
    """Under a Gather, this process's share of the scan."""
    observations: Observations = Factory(Observations)
    given: Mapping[Slot, Iterable[Batch]] = Factory(dict)
    cache: dict[Operator, Any] = Factory(dict)
    """The results of subqueries that need to run only once."""

    def giving(self, slot: Slot, rows: Iterable[Batch]) -> Context:
        return evolve(self, given={**self.given, slot: rows})


@frozen(eq=False)
class Operator(Tree, ABC):
    estimated_rows: float | None = field(default=None, kw_only=True)

    @abstractmethod
    def batches(self, context: Context) -> Iterator[Batch]: ...

    def explain(self) -> list[str]:
        """The operator's title in EXPLAIN, then any lines of detail."""
        return [type(self).__name__]

    @property
    def reuses_memory(self) -> bool:
        """Whether its batches really are overwritten when they expire. If not, whoever keeps them needs no copy."""
        return any(child.reuses_memory for child in self.children)

    def lasting_batches(self, context: Context) -> Iterator[Batch]:
        """Its batches, in a form that lasts as long as the statement."""
        batches = self.batches(context)
        return (batch.copy() for batch in batches) if self.reuses_memory else batches

    def collect(self, context: Context) -> Batch | None:
        """All the rows in one lasting batch, or None if there are none."""
        batches = list(self.lasting_batches(context))
        return Stacked(batches) if batches else None
