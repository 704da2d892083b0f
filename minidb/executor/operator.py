"""The contract of an operator, and the context that a plan runs in.

An operator is a generator of batches that pulls batches from its children. It yields no empty batch. Each batch
is borrowed: it is valid until the next one is requested. An operator holds no state of its own between runs, so a
plan can be sent to workers and run by all of them at once.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from attrs import Factory, define, evolve, field, fields, frozen

from minidb.catalog.namespace import Namespace
from minidb.errors import SqlError, SqlState
from minidb.expressions.context import SessionAccess
from minidb.expressions.nodes import Expression
from minidb.settings import Settings
from minidb.storage.memory import SharedMemory
from minidb.storage.page import Page
from minidb.storage.transactions import Snapshot, Transaction
from minidb.types.batch import Batch, combine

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
    seconds: float = 0
    seconds_to_first_row: float | None = None


@define
class Observations:
    """What EXPLAIN ANALYZE reports."""

    measurements: dict[int, Measurement] = Factory(dict)
    """By the operator's number."""
    workers: list[dict[int, Measurement]] = Factory(list)
    notes: dict[Operator, list[str]] = Factory(dict)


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


@frozen(eq=False)
class Operator(ABC):
    estimated_rows: float | None = field(default=None, kw_only=True)

    @abstractmethod
    def batches(self, context: Context) -> Iterator[Batch]: ...

    def explain(self) -> list[str]:
        """The operator's title in EXPLAIN, then any lines of detail."""
        return [type(self).__name__]

    @property
    def children(self) -> dict[str, Operator]:
        values = ((part.name, getattr(self, part.name)) for part in fields(type(self)))
        return {name: value for name, value in values if isinstance(value, Operator)}

    @property
    def reuses_memory(self) -> bool:
        """Whether its batches really are overwritten when they expire. If not, `collect` can spare a copy."""
        return any(child.reuses_memory for child in self.children.values())

    @property
    def evaluates(self) -> list[Expression]:
        """The expressions in its fields."""
        values = (getattr(self, part.name) for part in fields(type(self)))
        items = (item for value in values for item in (value if isinstance(value, tuple) else [value]))
        return [item for item in items if isinstance(item, Expression)]

    def map_children(self, change: Callable[[Operator], Operator]) -> Operator:
        return evolve(self, **{name: change(child) for name, child in self.children.items()})

    def collect(self, context: Context) -> Batch | None:
        """All the rows, in one batch that lasts as long as the statement. None if there are none."""
        expire = self.reuses_memory
        batches = [batch.copy() if expire else batch for batch in self.batches(context)]
        return combine(batches) if len(batches) > 1 else next(iter(batches), None)
