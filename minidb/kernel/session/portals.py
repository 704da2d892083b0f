"""Portals: statements that have their parameters, and whose rows can be read a few at a time.

The protocol's Bind makes one, and so does DECLARE, which calls it a cursor. A portal ends with its transaction, or
when that rolls back to a savepoint that is older than the portal. Only a *holdable* one outlives a commit.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from attrs import define

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.protocol.framing import Format
from minidb.kernel.records import Record
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.state import SessionState
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.batch import Batch

MOST_PORTALS = 1_000
MOST_BYTES = 2**28  # in the parameters of a session's portals, and again in the text of its prepared statements
COMMITTED = -1


@define(eq=False)
class Portal(Record):
    prepared: Prepared
    parameters: Sequence[TypedValue] = ()
    formats: tuple[Format, ...] = ()
    """How each column is to be sent."""
    size: int = 0
    result: Result | None = None
    """None until the statement has started."""
    command_id: int = 0
    """The transaction's command id when the portal was made, or `COMMITTED`."""
    is_holdable: bool = False
    _unread: Batch | None = None
    """The rest of a batch that a limit has cut. It is borrowed, so it must be sent before another is requested."""

    def take(self, limit: int | None) -> Iterator[Batch]:
        """Return the next rows: as many as `limit`, or all of them."""
        assert self.result is not None
        unread, self._unread = self._unread, None
        batches = iter(self.result) if unread is None else chain([unread], self.result)
        return batches if limit is None else self._first_rows(batches, limit)

    def _first_rows(self, batches: Iterator[Batch], count: int) -> Iterator[Batch]:
        for batch in batches:
            if len(batch) > count:
                self._unread = batch[count:]
                batch = batch[:count]
            yield batch
            count -= len(batch)
            if count == 0:
                return


class Portals(dict[str, Portal]):
    """The portals of a session, by name."""

    def __init__(self, state: SessionState) -> None:
        self._state = state

    def __missing__(self, name: str) -> Portal:
        raise SqlError(SqlState.INVALID_CURSOR_NAME, f'cursor "{name}" does not exist')

    def add(self, name: str, portal: Portal) -> None:
        """The portal without a name is replaced by the next."""
        if not name:
            self.close(name)
        elif name in self:
            raise SqlError(SqlState.DUPLICATE_CURSOR, f'cursor "{name}" already exists')
        else:
            check_room([each.size for each in self.values()], portal.size, MOST_PORTALS, "portals")
        portal.command_id = self._state.transaction.command_id if self._state.transaction else 0
        self[name] = portal

    def close(self, name: str) -> None:
        portal = self.pop(name, None)
        if portal and portal.result:
            portal.result.close()

    def close_all(self, which: Callable[[Portal], bool] | None = None) -> None:
        for name, portal in list(self.items()):
            if which is None or which(portal):
                self.close(name)

    def end_transaction(self, commit: bool) -> None:
        for portal in self.values():
            if portal.is_holdable and commit:
                portal.command_id = COMMITTED
        self.close_all(lambda portal: portal.command_id != COMMITTED)

    def roll_back_to(self, command_id: int) -> None:
        """Close the portals made since a savepoint. An older portal that has failed goes too: it has lost rows."""
        self.close_all(lambda portal: portal.command_id >= command_id or bool(portal.result and portal.result.is_void))


def check_room(sizes: list[int], new_size: int, most: int, things: str) -> None:
    """Refuse to keep one more portal or prepared statement, if there would be too many or they would be too large."""
    if len(sizes) >= most or sum(sizes) + new_size > MOST_BYTES:
        hint = f"A connection may keep {most}, of {MOST_BYTES >> 20} MB in all. Close those that you no longer need."
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"too many {things}", hint=hint)
