"""Functions about the session and its database, such as `version()`, `current_user` and `current_setting(name)`.

A function learns about its statement through a keyword-only parameter, `context`. This feature uses the registry of
functions, and adds to the grammar those functions that SQL calls without parentheses.
"""

import time
from typing import TYPE_CHECKING

from minidb.features.scalar_functions import Integer, scalar_function, scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import ANY, Context, Volatility, column_function, session_of
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import STEP_SECONDS
from minidb.kernel.types.base import Column
from minidb.kernel.types.text import TEXT
from minidb.version import VERSION

NEEDS = ("scalar_functions",)
IN_WORKERS = True


# The functions. Those that need the session or the catalog are `LEADER_ONLY`, because a worker has neither.


if TYPE_CHECKING:  # workers import this module too, and have no use for a session
    from minidb.kernel.session.state import SessionState


@scalar_function
def version(*, context: Context) -> str:
    return f"PostgreSQL {context.settings.server_version.split()[0]} (minidb {VERSION})"


@scalar_function
def current_setting(name: str, *, context: Context) -> str:
    return context.settings.show(name)


@scalar_function_named("current_user", "current_role", "user")
def current_user(*, context: Context) -> str:
    return context.settings.current_user


@scalar_function
def session_user(*, context: Context) -> str:
    return context.settings.session_user


@scalar_function_named("set_config", volatility=Volatility.LEADER_ONLY)
def set_config(name: str | None, value: str | None, is_local: bool | None, *, context: Context) -> str:
    if name is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "SET requires parameter name")
    state = _state_of(context)
    state.set(name, value, bool(is_local))
    return state.settings.show(name)


@scalar_function_named("current_database", "current_catalog", volatility=Volatility.LEADER_ONLY)
def current_database(*, context: Context) -> str:
    return _state_of(context).database_name


@scalar_function_named("pg_backend_pid", volatility=Volatility.LEADER_ONLY)
def backend_pid(*, context: Context) -> Integer:
    return _state_of(context).number


@scalar_function_named("current_schema", volatility=Volatility.LEADER_ONLY)
def current_schema(*, context: Context) -> str | None:
    schema: str | None = session_of(context).names.current_schema
    return schema


@scalar_function_named("pg_sleep", volatility=Volatility.VOLATILE)
def sleep(seconds: float) -> str:
    """PostgreSQL gives a `void`, which prints as this empty text does."""
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, STEP_SECONDS))
        check_interrupts()
    return ""


@scalar_function_named("pg_advisory_unlock_all", volatility=Volatility.VOLATILE)
def advisory_unlock_all() -> str:
    """Connection pools call this. Nothing can take an advisory lock, so the session is sure to hold none."""
    return ""


@column_function("pg_typeof", ANY, returns=TEXT, strict=False)
def pg_typeof(value: Column) -> Column:
    return TEXT.column([value.type.name]).repeat(len(value))


@scalar_function_named("txid_current", "pg_current_xact_id", volatility=Volatility.LEADER_ONLY)
def transaction_id(*, context: Context) -> int:
    transaction = _state_of(context).transaction
    assert transaction is not None
    return transaction.ensure_id()


def _state_of(context: Context) -> "SessionState":
    state: SessionState = session_of(context).state
    return state
