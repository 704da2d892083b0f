"""The catalog: tables by name.

An entry has the same two stamps as a row version, and the same snapshots read it. So CREATE and DROP are hidden
until they commit, and roll back like any other change.
"""

import threading
from functools import partial
from itertools import count

from attrs import define

from minidb.catalog.table import Table
from minidb.storage.transactions import NEVER, Snapshot, Transaction


@define(eq=False)
class _Entry:
    table: Table
    created: int
    deleted: int = NEVER


class Catalog:
    def __init__(self) -> None:
        self._versions: dict[str, list[_Entry]] = {}
        self._dropped: set[_Entry] = set()
        self._lock = threading.Lock()
        self.new_oid = count(16_384).__next__

    def find(self, name: str, snapshot: Snapshot) -> Table | None:
        entry = self._entry(name, snapshot)
        return entry.table if entry else None

    def tables(self, snapshot: Snapshot) -> list[Table]:
        with self._lock:
            names = sorted(self._versions)
        return [table for name in names if (table := self.find(name, snapshot))]

    def create(self, table: Table, transaction: Transaction) -> None:
        entry = _Entry(table, transaction.stamp)
        transaction.on_rollback(partial(self._remove, entry))
        with self._lock:
            self._versions.setdefault(table.name, []).append(entry)

    def drop(self, name: str, transaction: Transaction) -> None:
        if entry := self._entry(name, transaction.snapshot):
            transaction.on_rollback(partial(self._set_deleted, entry, NEVER))
            self._set_deleted(entry, transaction.stamp)

    def forget_dropped(self, oldest: Snapshot) -> None:
        """Let go of the tables that no snapshot sees any more, which frees their pages."""
        with self._lock:
            gone = {entry for entry in self._dropped if entry.deleted < oldest.horizon}
            self._dropped -= gone
        for entry in gone:
            self._remove(entry)

    def _entry(self, name: str, snapshot: Snapshot) -> _Entry | None:
        with self._lock:
            return next((e for e in self._versions.get(name, ()) if snapshot.sees(e.created, e.deleted)), None)

    def _set_deleted(self, entry: _Entry, stamp: int) -> None:
        with self._lock:
            entry.deleted = stamp
            if stamp == NEVER:
                self._dropped.discard(entry)
            else:
                self._dropped.add(entry)

    def _remove(self, entry: _Entry) -> None:
        with self._lock:
            if others := [other for other in self._versions.pop(entry.table.name, ()) if other is not entry]:
                self._versions[entry.table.name] = others
