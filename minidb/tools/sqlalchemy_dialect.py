"""SQLAlchemy's dialect for minidb in this process: PostgreSQL's SQL, sent through the Python API.

    minidb://                 a database in memory, which lasts as long as the engine
    minidb://?demo=true       the same, with the sample tables
    minidb:///school.db       a database file

An entry point in pyproject.toml tells SQLAlchemy of this module, so minidb itself never imports it.
"""

import threading
from typing import Any

from sqlalchemy import URL, exc, util
from sqlalchemy.dialects.postgresql.base import PGDialect

from minidb.tools import dbapi
from minidb.tools.opening import IN_MEMORY

_OPTIONS: dict[str, Any] = {"demo": util.asbool, "dbname": str, "max_memory": int}


class MinidbDialect(PGDialect):
    driver = "minidb"
    supports_statement_cache = True
    supports_native_decimal = True

    def __init__(self, **options: Any) -> None:
        super().__init__(json_deserializer=lambda value: value, **options)  # the Python API has parsed it already
        self._first: dbapi.Connection | None = None
        self._opening = threading.Lock()

    @classmethod
    def import_dbapi(cls) -> Any:
        return dbapi

    def create_connect_args(self, url: URL) -> Any:
        if url.host or url.port or url.username or url.query.keys() - _OPTIONS.keys():
            forms = f"minidb:// or minidb:///FILE, and its options are {', '.join(_OPTIONS)}"
            raise exc.ArgumentError(f"A minidb URL is {forms}. For a server, use postgresql://.")
        return [url.database or IN_MEMORY], {name: _OPTIONS[name](value) for name, value in url.query.items()}

    def connect(self, *arguments: Any, **options: Any) -> Any:
        """All the connections of an engine must see one database, also when the pool has closed every one of them."""
        if arguments != (IN_MEMORY,):
            return dbapi.connect(*arguments, **options)
        with self._opening:
            self._first = self._first or dbapi.connect(**options)
        return self._first.new_session()

    def get_isolation_level_values(self, dbapi_connection: Any) -> Any:
        return [*super().get_isolation_level_values(dbapi_connection), "AUTOCOMMIT"]

    def set_isolation_level(self, dbapi_connection: Any, level: Any) -> None:
        dbapi_connection.autocommit = level == "AUTOCOMMIT"
        if not dbapi_connection.autocommit:
            super().set_isolation_level(dbapi_connection, level)
