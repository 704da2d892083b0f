"""All that the sessions of a server share: its memory, its workers, and a catalog for each CREATE DATABASE.

Transactions and oids are counted for the whole server, so that a MySQL client can use several databases in one.
"""

import re
import threading
from itertools import count

from minidb.features.locales.options import DATABASE_OPTIONS, database_collation
from minidb.features.sequences.sequence import Sequence
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.history import History
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.expressions.limits import allow_deep_recursion
from minidb.kernel.parallel.pool import WorkerPool
from minidb.kernel.parser import ast
from minidb.kernel.storage.heap import Heap
from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.vacuum import Autovacuum
from minidb.kernel.transactions.transactions import TransactionManager
from minidb.kernel.types.collation import STANDARD

DEFAULT_DATABASE = "minidb"
MAINTENANCE_DATABASE = "postgres"
"""Tools such as `createdb` and `psql -l` connect to this one, because every PostgreSQL server has it."""

# The options of CREATE DATABASE, and the values that ask for no more than minidb does.
_OPTIONS = {
    **dict.fromkeys(DATABASE_OPTIONS, "(?s:.*)"),
    "template": "template[01]",
    "tablespace": "pg_default",
    "connection_limit": "-1",
    "allow_connections": "true|on",
    "is_template": "false|off",
    "owner": ".*",
    "strategy": "wal_log|file_copy",
    **dict.fromkeys(["collation_version", "oid"], ""),
}


class Database:
    def __init__(self, max_memory: int | None = None) -> None:
        """`max_memory` is in bytes, for tables and statements together. It defaults to a share of the machine's."""
        allow_deep_recursion()
        self.memory = SharedMemory(limit=max_memory)
        self.workers = WorkerPool(self.memory)
        self.transactions = TransactionManager()
        self.autovacuum = Autovacuum(self.transactions)
        self.new_session_number = count(1).__next__
        self._new_oid = count(16_384).__next__
        self.catalogs = {
            name: History(self.transactions, self._new_oid, STANDARD)
            for name in (MAINTENANCE_DATABASE, DEFAULT_DATABASE)
        }
        self._unused_catalog: Catalog | None = self.catalogs[MAINTENANCE_DATABASE].at()
        self.writing_commits = 0
        self._sessions: dict[object, str] = {}  # and the database that each is connected to
        self._lock = threading.Lock()

    def close(self) -> None:
        self.workers.close()

    def tidy(self, written: list[Heap]) -> None:
        """A transaction has ended, so there may be old catalogs and old rows that nobody sees any more."""
        for history in list(self.catalogs.values()):
            history.forget_old()
        self.autovacuum.visit(written)

    def state(self) -> object:
        """A value that changes whenever a dump would. Databases and sequences change outside transactions."""
        histories = dict(self.catalogs)
        oids = {name: history.oid for name, history in histories.items()}
        items = [item for history in histories.values() for item in history.at().items.values()]
        counters = [(item.counter.last, item.counter.is_called) for item in items if isinstance(item, Sequence)]
        return self.writing_commits, oids, counters

    def has_been_used(self, name: str) -> bool:
        """Whether a database exists for its users' sake. `postgres` does not, until it is created or changed."""
        if (history := self.catalogs.get(name)) is None:
            return False
        return name != MAINTENANCE_DATABASE or history.at() is not self._unused_catalog

    def name_for_login(self, name: str, user: str) -> str:
        """libpq sends the user's name when it was given no database. That means `minidb`, unless it names another."""
        if name == user and not self.has_been_used(name) and DEFAULT_DATABASE in self.catalogs:
            return DEFAULT_DATABASE
        return name

    def history(self, name: str) -> History:
        if (history := self.catalogs.get(name)) is None:
            known = sorted(self.catalogs)
            hint = did_you_mean(name, known) or "The databases are " + ", ".join(f'"{each}"' for each in known) + "."
            raise SqlError(SqlState.INVALID_CATALOG_NAME, f'database "{name}" does not exist', hint=hint)
        return history

    def connect(self, name: str, session: object) -> History:
        with self._lock:
            history = self.history(name)
            self._sessions[session] = name
            return history

    def disconnect(self, session: object) -> None:
        with self._lock:
            self._sessions.pop(session, None)

    def create(self, name: str, options: tuple[ast.Option, ...]) -> None:
        for option in options:
            if option.name not in _OPTIONS:
                raise SqlError(SqlState.SYNTAX_ERROR, f'option "{option.name}" not recognized', option.span)
            if option.value is not None and not re.fullmatch(f"(?i){_OPTIONS[option.name]}|default", str(option.value)):
                raise unsupported(f'a database with {option.name.upper()} "{option.value}"', option.span)
        collation = database_collation(options)
        with self._lock:
            if name in self.catalogs and not self.has_been_used(name):  # a dump creates `postgres` like any other
                if (collation, collation.encoding) == (STANDARD, STANDARD.encoding):
                    self._unused_catalog = None
                    return
                self._check_idle(name)
            else:
                self._check_free(name)
            self.catalogs[name] = History(self.transactions, self._new_oid, collation)

    def drop(self, name: str) -> None:
        with self._lock:
            self._check_idle(name)
            del self.catalogs[name]

    def rename(self, name: str, new_name: str) -> None:
        with self._lock:
            self._check_idle(name)
            self._check_free(new_name)
            self.catalogs[new_name] = self.catalogs.pop(name)

    def _check_free(self, name: str) -> None:
        if name in self.catalogs:
            raise SqlError(SqlState.DUPLICATE_DATABASE, f'database "{name}" already exists')

    def _check_idle(self, name: str) -> None:
        self.history(name)
        if name in self._sessions.values():
            hint = "Every session must leave it first, this one included."
            raise SqlError(SqlState.OBJECT_IN_USE, f'database "{name}" is in use', hint=hint)
