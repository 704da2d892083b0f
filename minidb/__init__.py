"""minidb: a miniature in-memory SQL engine that speaks PostgreSQL's dialect.

    >>> import minidb
    >>> connection = minidb.connect()
    >>> _ = connection.execute("CREATE TABLE word AS VALUES ('page'), ('heap'), ('a')")
    >>> connection.execute("SELECT column1 FROM word WHERE length(column1) > ? ORDER BY 1", [1]).fetchall()
    [('heap',), ('page',)]

The packages are the stages that this query goes through, so following it is a tour of the source.

1. `minidb.tools` takes the text from the user: here through the Python API, otherwise from the REPL or a socket.
   Each front end hands it to a session of `minidb.kernel.session`, which keeps the transaction and the settings.
2. `minidb.kernel.parser` turns the text into a syntax tree. It knows the grammar, and nothing of what any name means.
3. `minidb.kernel.planner` looks up `word` and `column1` in `minidb.kernel.catalog`, and gives every expression one of the types
   in `minidb.kernel.types`. Then it chooses operators: a scan that feeds a filter that feeds a sort.
4. `minidb.kernel.executor` runs them. Each operator pulls batches of rows from the one below, and a batch holds a NumPy
   array for each column. Were the table large, worker processes would scan it and a Gather would collect their rows.
5. `minidb.kernel.storage` gives the scan its pages, which are in shared memory, and says which versions of their rows this
   transaction can see.
6. `minidb.kernel.expressions` works out `length(column1) > 1` for a whole batch in one step.
7. `minidb.kernel.protocol` turns each column of the result into what the front end wants: Python objects here, and
   PostgreSQL's text or binary values for a socket.

This module gives the names of PEP 249 and `route`, but imports them only when one is first used. Worker processes
import the package too, and have no use for a parser.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from minidb.kernel.on_demand import offer
from minidb.version import VERSION

__version__ = VERSION

offer("minidb.features.pg_catalog")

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
