"""The contract of an operator, and the context that a plan runs in.

An operator is a generator of batches that pulls batches from its children. It yields no empty batch. Each batch
is borrowed: it is valid until the next one is requested. An operator holds no state of its own between runs, so a
plan can be sent to workers and run by all of them at once.
"""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from attrs import Factory, define, evolve, field, frozen

from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import CANCELED_BY_USER, SqlError, SqlState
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

if TYPE_CHECKING:
    from minidb.kernel.parallel.pool import WorkerPool

PAUSE_SECONDS = 0.01
"""How long a statement runs before it makes way for other threads."""


@define
class Interrupts:
    """Why a statement should stop early. Operators look between batches."""

    deadline: float = float("inf")
    canceled: bool = False
    _next_pause: float = float("inf")

    def restart(self, timeout_milliseconds: int) -> None:
        now = time.monotonic()
        self.canceled, self._next_pause = False, now + PAUSE_SECONDS
        self.deadline = now + timeout_milliseconds / 1000 if timeout_milliseconds else float("inf")

    def check(self) -> None:
        if self.canceled:
            raise SqlError(SqlState.QUERY_CANCELED, CANCELED_BY_USER)
        if (now := time.monotonic()) > self.deadline:
            raise SqlError(SqlState.QUERY_CANCELED, "canceling statement due to statement timeout")
        if now > self._next_pause:
            self._pause(now)

    def _pause(self, now: float) -> None:
        """Python takes the interpreter only from a thread that never lets go of it. One that calls NumPy often lets
        go for an instant, has it back before any other has woken, and so could keep the others out for seconds.
        """
        self._next_pause = now + PAUSE_SECONDS
        time.sleep(1e-6)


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


@define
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
    parameters: Sequence[TypedValue] = ()
    """The values of `$1` and its like."""
    pages: Iterator[Page] | None = None
    """Under a Gather, this process's share of the scan."""
    observations: Observations = Factory(Observations)
    lost: set[object] = Factory(set)
    """Those that came to lock a row and found it gone."""
    given: Mapping[Slot, Iterable[Batch]] = Factory(dict)
    recheck: Mapping[Slot, Array] = Factory(dict)
    """During a recheck by LockRows, the only versions that the scan with each row mark reads."""
    cache: dict[Operator, Any] = Factory(dict)
    """The results of subqueries that need to run only once."""

    def rechecking(self, row_mark: Slot, tuple_id: int) -> Context:
        """Return a context in which the scan with this row mark reads only one version."""
        return evolve(self, recheck={**self.recheck, row_mark: np.array([tuple_id])})

    def giving(self, slot: Slot, rows: Iterable[Batch]) -> Context:
        return evolve(self, given={**self.given, slot: rows})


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

    def lasting_batches(self, context: Context) -> Iterator[Batch]:
        """Its batches, in a form that lasts as long as the statement."""
        return map(Batch.copy if self.reuses_memory else Batch.kept, self.batches(context))

    def collect(self, context: Context) -> Batch | None:
        """All the rows in one lasting batch, or None if there are none."""
        batches = list(self.lasting_batches(context))
        return stacked(batches) if batches else None
