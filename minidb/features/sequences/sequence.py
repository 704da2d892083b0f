"""A sequence: a counter that hands out numbers.

Its definition is in the catalog and rolls back. The counter does not, so nobody waits to learn whether a number
will be used, and a failed INSERT leaves a gap.
"""

import threading
from collections.abc import Callable
from typing import Literal

import numpy as np
from attrs import define, field, frozen

from minidb.features.dependencies.graph import Dependency, dependencies_of, required_by
from minidb.features.session_functions.names import named_by
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import ColumnProperty, Relation, Table, TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.records import Record
from minidb.kernel.types.base import Array
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT, IntegerType


@define(eq=False)
class Counter(Record):
    last: int
    is_called: bool = False
    """Whether `last` has been handed out. If not, it comes next."""
    lock: threading.Lock = field(factory=threading.Lock, init=False)
    on_change: Callable[[], None] = field(default=lambda: None, init=False)

    def save(self) -> list[int]:
        with self.lock:
            return [self.last, int(self.is_called)]

    def restore(self, numbers: list[int]) -> None:
        last, is_called = numbers
        self.last, self.is_called = last, bool(is_called)

    def move(self, last: int, is_called: bool) -> None:
        """The caller must hold the lock."""
        self.last, self.is_called = last, is_called
        self.on_change()


_COLUMNS = (
    TableColumn(1, "last_value", BIGINT, not_null=True),
    TableColumn(2, "log_cnt", BIGINT, not_null=True),
    TableColumn(3, "is_called", BOOLEAN, not_null=True),
)


@frozen(eq=False)
class Sequence(Relation):
    kind = "sequence"

    columns: tuple[TableColumn, ...] = field(default=_COLUMNS, kw_only=True)
    type: IntegerType
    increment: int
    low: int
    high: int
    start: int
    counter: Counter
    cycles: bool = False
    owner: Address | None = None
    """The column that it is dropped with."""
    is_identity: bool = False
    """Whether its owner is an identity column, which cannot be without it."""

    def take(self, count: int) -> Array:
        """Hand out the next `count` numbers. They are one run, unless the sequence cycles back to its start."""
        runs, counter, step = [], self.counter, self.increment
        origin, limit = (self.low, self.high) if step > 0 else (self.high, self.low)
        with counter.lock:
            while count:
                first = counter.last + step * counter.is_called
                if not self.low <= first <= self.high:
                    if not self.cycles:
                        end = "maximum" if step > 0 else "minimum"
                        message = f'nextval: reached {end} value of sequence "{self.name}" ({limit})'
                        raise SqlError(SqlState.SEQUENCE_GENERATOR_LIMIT_EXCEEDED, message)
                    first = origin
                length = min(count, (limit - first) // step + 1)
                runs.append(first + step * np.arange(length, dtype=np.int64))
                counter.move(first + step * (length - 1), True)
                count -= length
        return np.concatenate(runs)

    def skip(self, value: int) -> None:
        """Hand out nothing up to `value` from now on."""
        with self.counter.lock:
            if self.increment > 0 and value >= self.counter.last:
                self.counter.move(min(value, self.high), True)

    def set(self, value: int, is_called: bool) -> None:
        if not self.low <= value <= self.high:
            message = f'setval: value {value} is out of bounds for sequence "{self.name}" ({self.low}..{self.high})'
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message)
        with self.counter.lock:
            self.counter.move(value, is_called)


@dependencies_of.register
def _dependencies(sequence: Sequence) -> list[Dependency]:
    return [Dependency(sequence.address, sequence.owner, is_automatic=True)] if sequence.owner else []


@required_by.register
def _identity_column(sequence: Sequence) -> Address | None:
    return sequence.owner if sequence.is_identity else None


@frozen(slots=False)
class SequenceName(Constant):
    """A name that was looked up while binding. Its value is the oid, so a default still works after a rename."""

    name: str = field(eq=False)

    @property
    def oid(self) -> int:
        return int(self.value)

    def __str__(self) -> str:
        return "'" + self.name.replace("'", "''") + "'::regclass"


@frozen
class Identity(ColumnProperty):
    """Marks an identity column. Its default draws from a sequence that it owns."""

    kind = "identity"
    generates_values = True

    always: bool


def identity_of(column: TableColumn) -> Literal["always", "by default"] | None:
    if identity := column.get(Identity):
        return "always" if identity.always else "by default"
    return None


def find_sequence(text: str, names: Namespace) -> Sequence:
    """Look up the sequence that a string names, or gives the oid of."""
    found = names.by_oid(named_by(text, names).oid)
    if not isinstance(found, Sequence):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{text}" is not a sequence')
    return found


def owned_sequences(owner: Address, catalog: Catalog) -> list[Sequence]:
    """Return the sequences that a column owns, or those of all the columns of a table."""
    sequences = [user for user in catalog.users(owner.oid) if isinstance(user, Sequence)]
    return [each for each in sequences if each.owner and owner in (each.owner, each.owner.whole)]


def identity_sequence(table: Table, column: TableColumn, catalog: Catalog) -> Sequence:
    owned = owned_sequences(Address(table.oid, "column", column.number), catalog)
    return next(sequence for sequence in owned if sequence.is_identity)
