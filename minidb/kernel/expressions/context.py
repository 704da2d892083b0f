"""What a function may know about the statement that calls it."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

from minidb.kernel.settings import Settings
from minidb.kernel.types.base import TypedValue

SessionAccess: TypeAlias = Any
"""An `Access`, from session/state.py. A function that takes `session`, or is `LEADER_ONLY`, stays out of workers."""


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
