"""The catalog: every object of one database, by number and by name.

A `Catalog` is a value, and a change makes a new one. `History` stamps each value as a heap stamps a row version, and
the same snapshots read it. So CREATE, ALTER and DROP are hidden until they commit, and roll back like any write.
"""

import gc
import threading
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple, Self, TypeAlias

from attrs import Factory, evolve, frozen

from minidb.catalog.sequence import Sequence
from minidb.catalog.table import Table
from minidb.catalog.view import View
from minidb.errors import SqlError, SqlState
from minidb.storage.transactions import Snapshot, Transaction, TransactionManager

WORTH_COLLECTING = 2**20  # bytes
NO_SCHEMA = ""
"""What a schema itself is in."""


@frozen
class Schema:
    oid: int
    name: str
    schema: str = NO_SCHEMA


Item: TypeAlias = Schema | Table | View | Sequence


class Address(NamedTuple):
    """An item, or a part of one. A column and its default go by the column's number, and the rest by name."""

    oid: int
    part: Literal["column", "default", "index", "constraint"] | None = None
    key: int | str | None = None

    def covers(self, other: "Address") -> bool:
        return self in (other, Address(other.oid))


DATABASE = Address(0)


@frozen(eq=False)
class Catalog:
    items: Mapping[int, Item] = Factory(dict)
    addresses: Mapping[tuple[str, str], Address] = Factory(dict)
    """By schema and name. Tables, views, sequences and indexes all compete for the same names."""
    comments: Mapping[Address, str] = Factory(dict)

    def without(self, oid: int) -> Self:
        items, addresses = {**self.items}, {**self.addresses}
        for name, _ in _names(items.pop(oid)) if oid in items else ():
            del addresses[name]
        return evolve(self, items=items, addresses=addresses)

    def with_item(self, item: Item) -> Self:
        """Add an item, or replace the one that has its oid."""
        addresses = {**self.without(item.oid).addresses}
        for (schema, name), address in _names(item):
            if (schema, name) in addresses:
                raise SqlError(SqlState.DUPLICATE_TABLE, f'relation "{name}" already exists')
            addresses[schema, name] = address
        return evolve(self, items={**self.items, item.oid: item}, addresses=addresses)

    def kind(self, address: Address) -> str:
        return address.part or type(self.items[address.oid]).__name__.lower()

    def table(self, oid: int) -> Table:
        table = self.items[oid]
        assert isinstance(table, Table)
        return table

    @cached_property
    def tables(self) -> list[Table]:
        return [item for item in self.items.values() if isinstance(item, Table)]

    @cached_property
    def referencing(self) -> Mapping[int, list[Table]]:
        """For a table's oid, the tables that have a foreign key to it."""
        children = defaultdict(list)
        for table in self.tables:
            for parent in {key.parent_oid for key in table.foreign_keys}:
                children[parent].append(table)
        return children

    def owned_sequences(self, oid: int, number: int | None = None) -> list[Sequence]:
        """Those of one column of a table, or of all."""
        sequences = [item for item in self.items.values() if isinstance(item, Sequence)]
        return [item for item in sequences if item.owner and item.owner[0] == oid and number in (None, item.owner[1])]


def _names(item: Item) -> list[tuple[tuple[str, str], Address]]:
    indexes = item.indexes if isinstance(item, Table) else ()
    parts = [((item.schema, index.name), Address(item.oid, "index", index.name)) for index in indexes]
    return [((item.schema, item.name), Address(item.oid)), *parts]


class History:
    """The catalogs of one database that some snapshot may still see, and the transactions that make them."""

    def __init__(self) -> None:
        self.transactions = TransactionManager()
        self.new_oid = count(16_384).__next__
        self._versions = {-1: Catalog().with_item(Schema(self.new_oid(), "public"))}  # by stamp
        self._lock = threading.Lock()

    def at(self, snapshot: Snapshot | None = None) -> Catalog:
        """Without a snapshot, the last one committed."""
        with self._lock:
            return self._versions[self._stamp_seen(snapshot or self.transactions.committed)]

    def publish(self, catalog: Catalog, transaction: Transaction) -> None:
        """A transaction has one version, however often it changes the catalog. Its statements keep their own."""
        with self._lock:
            if (stamp := max(self._versions)) < self.transactions.committed.horizon:
                stamp = transaction.stamp
                transaction.on_rollback(lambda: self._withdraw(stamp))
            self._versions[stamp] = catalog

    def forget_old(self) -> None:
        """Let go of the versions that no snapshot sees any more, which frees the pages of dropped tables."""
        with self._lock:
            if len(self._versions) == 1:
                return
            oldest, held = self._stamp_seen(self.transactions.oldest_snapshot()), self._heap_bytes()
            self._versions = {stamp: catalog for stamp, catalog in self._versions.items() if stamp >= oldest}
            freed = held - self._heap_bytes()
        if freed >= WORTH_COLLECTING:
            gc.collect()  # finished plans may hold the pages in reference cycles, and Python cannot tell their size

    def _heap_bytes(self) -> int:
        heaps = {table.heap for catalog in self._versions.values() for table in catalog.tables}
        return sum(heap.size for heap in heaps)

    def _stamp_seen(self, snapshot: Snapshot) -> int:
        return next(stamp for stamp in reversed(self._versions) if stamp < snapshot.horizon)

    def _withdraw(self, stamp: int) -> None:
        with self._lock:
            self._versions.pop(stamp, None)
