"""All that the sessions of a server share: its memory, its workers, and a catalog for each CREATE DATABASE.

A session stays with the catalog that it connected to, and no transaction reaches into another.
"""

import re
import threading

from minidb.catalog.catalog import History
from minidb.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.executor.parallel.pool import WorkerPool
from minidb.sql import ast
from minidb.storage.memory import SharedMemory

DEFAULT_DATABASE = "minidb"

_BYTE_ORDER = r"C|POSIX|C\.UTF-?8"
# The options of CREATE DATABASE, and the values that ask for no more than minidb does.
_OPTIONS = {
    "encoding": r"UTF-?8|UNICODE",
    "locale": _BYTE_ORDER,
    "lc_collate": _BYTE_ORDER,
    "lc_ctype": _BYTE_ORDER,
    "locale_provider": "libc",
    "template": "template[01]",
    "tablespace": "pg_default",
    "connection_limit": "-1",
    "allow_connections": "true|on",
    "is_template": "false|off",
    "owner": ".*",
    "strategy": "wal_log|file_copy",
    **dict.fromkeys(["icu_locale", "collation_version", "oid"], ""),
}


class Database:
    def __init__(self) -> None:
        self.memory = SharedMemory()
        self.workers = WorkerPool(self.memory)
        self.catalogs = {DEFAULT_DATABASE: History()}
        self._sessions: dict[object, str] = {}  # and the database that each is connected to
        self._lock = threading.Lock()

    def close(self) -> None:
        self.workers.close()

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
                hint = 'Every database is UTF8 and orders text as "C" does. A column can have a COLLATE of its own.'
                raise unsupported(f'a database with {option.name.upper()} "{option.value}"', option.span, hint)
        with self._lock:
            self._check_free(name)
            self.catalogs[name] = History()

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
