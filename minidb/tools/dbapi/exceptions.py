"""PEP 249's exceptions, which sort errors by who is to blame."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from minidb.kernel.errors import SqlError


class Warning(Exception):  # noqa: N818 (PEP 249 names it)
    """Never raised. A statement's warnings are in `Connection.notices`."""


class Error(Exception):
    sqlstate: str | None = None


class InterfaceError(Error):
    """A connection or cursor was used after it was closed."""


class DatabaseError(Error):
    """A statement failed. The first two characters of its SQLSTATE choose the subclass."""


class DataError(DatabaseError): ...


class OperationalError(DatabaseError): ...


class IntegrityError(DatabaseError): ...


class InternalError(DatabaseError): ...


class ProgrammingError(DatabaseError): ...


class NotSupportedError(DatabaseError): ...


_ERROR_CLASSES: dict[type[DatabaseError], tuple[str, ...]] = {
    DataError: ("22",),
    OperationalError: ("08", "28", "38", "40", "53", "54", "55", "57", "58"),
    IntegrityError: ("23",),
    InternalError: ("25", "XX"),
    ProgrammingError: ("26", "34", "3D", "3F", "42"),
    NotSupportedError: ("0A",),
}


def translated(error: SqlError, sql: str = "") -> BaseException:
    """Return the exception that a program gets for an error of the engine."""
    if isinstance(error.__context__, KeyboardInterrupt):  # Ctrl-C should stop the program, not just a statement
        return error.__context__
    kind = next((kind for kind, classes in _ERROR_CLASSES.items() if error.state[:2] in classes), DatabaseError)
    exception = kind(error.render(sql))
    exception.sqlstate = error.state.value
    return exception


@contextmanager
def translating_errors() -> Iterator[None]:
    try:
        yield
    except SqlError as error:
        raise translated(error) from None
