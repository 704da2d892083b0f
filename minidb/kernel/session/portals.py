"""Portals: statements that have their parameters, and whose rows can be read a few at a time.

The protocol's Bind makes one, and so does DECLARE, which calls it a cursor. A portal ends with its transaction, or
when that rolls back to a savepoint that is older than the portal.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from typing import Protocol

from attrs import define

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.protocol.framing import Format
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.state import SessionState
from minidb.kernel.types.base import Field, TypedValue
from minidb.kernel.types.batch import Batch

MOST_PORTALS = 1_000
MOST_BYTES = 2**28  # in the parameters of a session's portals, and again in the text of its prepared statements


@define(eq=False)
class Portal:
    prepared: Prepared | None
    """None if the text held no statement."""
    fields: tuple[Field, ...] | None
    parameters: Sequence[TypedValue] = ()
    formats: tuple[Format, ...] = ()
    """How each column is to be sent."""
    size: int = 0
    result: Result | None = None
    """None until the statement has started."""
    command_id: int = 0
    """The transaction's command id when the portal was made."""
    _unread: Batch | None = None
    """The rest of a batch that a limit has cut. It is borrowed, so it must be sent before another is requested."""

    def take(self, limit: int | None) -> Iterator[Batch]:
        """Return the next rows: as many as `limit`, or all of them."""
        assert self.result is not None
        return iter(self.result) if limit is None and self._unread is None else self._take_some(limit)

    def _take_some(self, limit: int | None) -> Iterator[Batch]:
        assert self.result is not None
        unread, self._unread = self._unread, None
        for batch in self.result if unread is None else chain([unread], self.result):
            if limit is not None and len(batch) > limit:
                self._unread = batch[limit:]
                batch = batch[:limit]
            yield batch
            if limit is not None:
                limit -= len(batch)
                if limit == 0:
                    return


class Portals:
    def __init__(self, state: SessionState) -> None:
        self._state = state
        self._by_name: dict[str, Portal] = {}

    def __getitem__(self, name: str) -> Portal:
        try:
            return self._by_name[name]
        except KeyError:
            raise SqlError(SqlState.INVALID_CURSOR_NAME, f'cursor "{name}" does not exist') from None

    def add(self, name: str, portal: Portal) -> None:
        """The portal without a name is replaced by the next."""
        if not name:
            self.close(name)
        elif name in self._by_name:
            raise SqlError(SqlState.DUPLICATE_CURSOR, f'cursor "{name}" already exists')
        else:
            check_room(self._by_name.values(), portal.size, MOST_PORTALS, "portals")
        portal.command_id = self._state.transaction.command_id if self._state.transaction else 0
        self._by_name[name] = portal

    def close(self, name: str) -> None:
        portal = self._by_name.pop(name, None)
        if portal and portal.result:
            portal.result.close()

    def close_all(self, which: Callable[[Portal], bool] | None = None) -> None:
        for name, portal in list(self._by_name.items()):
            if which is None or which(portal):
                self.close(name)

    def roll_back_to(self, command_id: int) -> None:
        """Close the portals made since a savepoint. An older portal that has failed goes too: it has lost rows."""
        self.close_all(lambda portal: portal.command_id >= command_id or bool(portal.result and portal.result.is_void))


class _Held(Protocol):
    @property
    def size(self) -> int: ...


def check_room(held: Collection[_Held], size: int, most: int, things: str) -> None:
    if len(held) >= most or size + sum(each.size for each in held) > MOST_BYTES:
        hint = f"A connection may keep {most}, of {MOST_BYTES >> 20} MB in all. Close those that you no longer need."
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"too many {things}", hint=hint)
