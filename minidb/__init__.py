"""minidb: a miniature in-memory SQL engine that speaks PostgreSQL's dialect.

    >>> import minidb
    >>> connection = minidb.connect()
    >>> _ = connection.execute("CREATE TABLE word AS VALUES ('page'), ('heap'), ('a')")
    >>> connection.execute("SELECT column1 FROM word WHERE length(column1) > ? ORDER BY 1", [1]).fetchall()
    [('heap',), ('page',)]

The source has three parts. Start reading at `minidb/kernel/__init__.py`.

kernel/    A whole small database, which runs alone. The book is about this folder.
features/  The rest of SQL, one file or folder for each feature. Each plugs into the kernel.
tools/     The REPL, this Python API, notebooks, dumps, CSV import, MySQL's port and the proxy.

This module gives the names of PEP 249 and `route`, but imports them only when one is first used. Worker processes
import the package too, and have no use for a parser.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from minidb.version import VERSION

__version__ = VERSION

# ruff: noqa: F405 (only type checkers see the import of these names)
__all__ = [
    "BINARY", "DATETIME", "NUMBER", "ROWID", "STRING",
    "Binary", "Connection", "Cursor", "DataError", "DatabaseError", "Date", "DateFromTicks", "Error", "IntegrityError",
    "InterfaceError", "InternalError", "NotSupportedError", "OperationalError", "ProgrammingError", "Time",
    "TimeFromTicks", "Timestamp", "TimestampFromTicks", "Warning",
    "apilevel", "connect", "paramstyle", "route", "threadsafety",
]  # fmt: skip

if TYPE_CHECKING:
    from minidb.tools.dbapi import *  # noqa: F403
    from minidb.tools.routing import route
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("minidb.tools.routing" if name == "route" else "minidb.tools.dbapi"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]


def load_ipython_extension(ipython: object) -> None:
    """IPython calls this for `%load_ext minidb`."""
    import_module("minidb.tools.notebook.magic").register(ipython)
