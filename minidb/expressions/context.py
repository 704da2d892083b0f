"""What a function may know about the statement that calls it."""

from typing import Protocol

from minidb.settings import Settings


class SessionAccess(Protocol):
    """The catalog and the session. Only functions that are `Volatility.LEADER_ONLY` may reach for it."""

    def relation_size(self, name: str) -> int: ...


class Context(Protocol):
    @property
    def settings(self) -> Settings: ...

    @property
    def transaction_start(self) -> float:
        """In seconds since 1970."""

    @property
    def session(self) -> SessionAccess | None:
        """None in a worker."""
