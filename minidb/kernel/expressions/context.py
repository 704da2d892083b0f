"""What a function may know about the statement that calls it."""

from collections.abc import Sequence
from typing import Protocol

from minidb.kernel.settings import Settings
from minidb.kernel.types.base import TypedValue


class SessionAccess(Protocol):
    """The catalog and the session. A function that takes it as `session`, or is `LEADER_ONLY`, stays out of workers."""

    @property
    def database_name(self) -> str: ...

    def session_number(self) -> int: ...

    def current_schema(self) -> str | None: ...

    def set_config(self, name: str, value: str | None, local: bool) -> str: ...

    def transaction_id(self) -> int: ...


class Context(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def transaction_start(self) -> float:
        """In seconds since 1970."""

    @property
    def parameters(self) -> Sequence[TypedValue]: ...

    @property
    def session(self) -> SessionAccess | None:
        """None in a worker."""


def session_of(context: Context) -> SessionAccess:
    assert context.session is not None, "only the leader has a session"
    return context.session
