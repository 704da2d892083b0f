"""A server: all that its sessions share. That is its memory, its workers, its transactions and its databases.

Each database has a catalog of its own, and a session is connected to one of them. Transactions and oids are counted
for the whole server, as they are in PostgreSQL.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from itertools import count

from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.expressions.trees import allow_deep_recursion
from minidb.kernel.parallel.pool import WorkerPool
from minidb.kernel.settings import Settings
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.transactions.transactions import Participant, Transaction, TransactionManager
from minidb.kernel.types.collation import STANDARD, Collation

DEFAULT_DATABASE = "minidb"
FIRST_OID = 16_384
"""As in PostgreSQL, the lower numbers are for built-in objects."""

AT_START: list[Callable[[Database], None]] = []
"""Extension point: these are called for each new server, to add to its `maintenance` or its `placeholders`."""


class Database:
    """Extension point: a subclass can keep the data in a file, as the feature `durability` does."""

    has_file = False

    def __init__(self, max_memory: int | None = None) -> None:
        """`max_memory` is in bytes, for tables and statements together. It defaults to a share of the machine's."""
        allow_deep_recursion()
        self.memory = SharedMemory(limit=max_memory)
        self.workers = WorkerPool(self.memory)
        self.transactions = TransactionManager()
        self.maintenance: list[Callable[[Iterable[Participant]], None]] = []
        """These are given what a transaction has changed, before each of its later statements and after its end."""
        self.new_session_number = count(1).__next__
        self.writing_commits = 0
        """With this count, a front end can tell whether anything has changed since it last saved the data."""
        self.lock = threading.Lock()
        """Guards `catalogs` and `sessions`, so that no database is dropped while a session is connecting to it."""
        self.sessions: dict[object, str] = {}
        """Each session, and the database that it is connected to."""
        self.catalogs: dict[str, CatalogVersions] = {}
        self._new_oid = count(FIRST_OID).__next__
        self.placeholders: dict[str, object] = {}
        """The first catalog of each database that is there only because clients expect to find it."""
        for hook in AT_START:
            hook(self)
        self.add(DEFAULT_DATABASE, STANDARD)

    def add(self, name: str, collation: Collation) -> None:
        self.catalogs[name] = CatalogVersions(self.transactions, self._new_oid, collation)

    def changing_catalogs(self) -> AbstractContextManager[object]:
        """A database is created, renamed or dropped inside this."""
        return self.lock

    def versions_of(self, name: str) -> CatalogVersions:
        versions = self.catalogs.get(name)
        if versions is None:
            known = sorted(self.catalogs)
            hint = did_you_mean(name, known) or "The databases are " + ", ".join(f'"{each}"' for each in known) + "."
            raise SqlError(SqlState.INVALID_CATALOG_NAME, f'database "{name}" does not exist', hint=hint)
        return versions

    def has_been_used(self, name: str) -> bool:
        """Return whether a database exists, and is not a placeholder that still has its first catalog."""
        versions = self.catalogs.get(name)
        return versions is not None and versions.permanent is not self.placeholders.get(name)

    def name_for_login(self, name: str, user: str) -> str:
        """libpq sends the user's name when it was given no database. That means `minidb`, unless it names another."""
        if name == user and not self.has_been_used(name) and DEFAULT_DATABASE in self.catalogs:
            return DEFAULT_DATABASE
        return name

    def connect(self, name: str, session: object) -> CatalogVersions:
        with self.lock:
            versions = self.versions_of(name)
            self.sessions[session] = name
            return versions

    def disconnect(self, session: object) -> None:
        with self.lock:
            self.sessions.pop(session, None)

    def commit(self, transaction: Transaction, settings: Settings, stand_aside: Callable[[], None]) -> None:
        """A commit that has to wait for a disk calls `stand_aside` first, so that other connections can run."""
        transaction.commit()

    def checkpoint(self) -> None:
        """Write all that is committed to the file, if there is one."""

    def clean_up(self, changed: Iterable[Participant]) -> None:
        """A transaction has ended, so there may be old catalogs and old rows that nobody sees any more."""
        for versions in list(self.catalogs.values()):
            versions.forget_old()
        for maintain in self.maintenance:
            maintain(changed)

    def close(self) -> None:
        self.workers.close()
