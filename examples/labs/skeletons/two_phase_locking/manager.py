"""A lock manager. It never sleeps: it only records who holds each lock and who waits. LAB.md has the rules."""

from collections.abc import Hashable
from enum import Enum
from typing import TypeAlias

Resource: TypeAlias = tuple[Hashable, ...]
"""A path from the top of the hierarchy. The ancestors of ("db", "t", 7) are ("db",) and ("db", "t")."""


class Mode(Enum):
    IS = "intention shared"
    IX = "intention exclusive"
    S = "shared"
    SIX = "shared and intention exclusive"
    X = "exclusive"


def compatible(one: Mode, other: Mode) -> bool:
    """Whether two transactions may hold these modes on one resource at the same time."""
    raise _unwritten("compatible")


def combined(one: Mode, other: Mode) -> Mode:
    """Return the weakest mode that covers both."""
    raise _unwritten("combined")


class LockManager:
    """A transaction is a number. A younger transaction has a higher one."""

    def __init__(self) -> None:
        """Make your lock table here."""

    def held(self, transaction: int, resource: Resource) -> Mode | None:
        """Return the mode that the transaction has been granted on this very resource, if any."""
        raise _unwritten("LockManager.held")

    def request(self, transaction: int, resource: Resource, mode: Mode) -> bool:
        """Ask for one lock, and ignore the hierarchy. Return True if it is held now, and False if the request waits."""
        raise _unwritten("LockManager.request")

    def cancel(self, transaction: int) -> None:
        """Withdraw the transaction's waiting request, if it has one. It keeps the locks that it holds."""
        raise _unwritten("LockManager.cancel")

    def release_all(self, transaction: int) -> None:
        """The transaction has ended. Withdraw its request, and release its locks."""
        raise _unwritten("LockManager.release_all")

    def lock(self, transaction: int, resource: Resource, mode: Mode) -> bool:
        """Get S or X on a resource, after intention locks on its ancestors. Return False if a request has to wait."""
        raise _unwritten("LockManager.lock")

    def waits_for(self, transaction: int) -> set[int]:
        """Return the transactions that this one has an edge to in the wait-for graph."""
        raise _unwritten("LockManager.waits_for")

    def victim(self, transaction: int) -> int | None:
        """If the transaction is in a deadlock, return the transaction to abort. This changes nothing."""
        raise _unwritten("LockManager.victim")


def _unwritten(name: str) -> NotImplementedError:
    return NotImplementedError(f"{name} in minidb/features/two_phase_locking/manager.py is yours to write: see LAB.md")
