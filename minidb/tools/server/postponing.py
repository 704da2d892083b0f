from time import monotonic

from minidb.kernel.executor.rows.planning import RowPlan
from minidb.kernel.protocol import requests
from minidb.kernel.protocol.framing import message
from minidb.kernel.server.connection import Connection
from minidb.kernel.session.session import Session

POSTPONE_SECONDS = 0.02


class Postponed(BaseException):
    """This carries a request out of the engine. It is no `Exception`, so it fails no transaction on its way."""

    def __init__(self, connection: Connection, earlier: "Postponed | None") -> None:
        """`earlier` is given if the request has been postponed before."""
        transaction = connection.session.block.open()
        self._releases_before = transaction.manager.releases
        self._holders = transaction.locks.waiting_for.copy()  # there are none if the lock has just been released
        self.deadline: float = earlier.deadline if earlier else monotonic() + POSTPONE_SECONDS

        unread = connection.channel.decoder.buffer
        self.request = message(*connection.current_message) + unread
        """The message that was being answered, and all that had arrived after it."""
        unread.clear()

    def is_due(self) -> bool:
        """Return whether it is time to start again."""
        is_released = any(holder.last_release > self._releases_before for holder in self._holders)
        return is_released or not self._holders or monotonic() > self.deadline


def postpone(session: Session, earlier: Postponed | None) -> None:
    """A statement is about to wait for a lock. Raise `Postponed` if it can start again later instead."""
    connection = session.client
    is_in_time = earlier is None or monotonic() < earlier.deadline
    if is_in_time and isinstance(connection, Connection) and _is_one_statement(connection) and _has_no_trace(session):
        raise Postponed(connection, earlier)


def _is_one_statement(connection: Connection) -> bool:
    """To answer a Query of several statements again would repeat those that are finished."""
    kind, body = connection.current_message
    return kind == requests.EXECUTE or (kind == requests.QUERY and b";" not in body.rstrip(b"\0; \n"))


def _has_no_trace(session: Session) -> bool:
    """Return whether the statement has done nothing yet but read rows and lock them. Its clock must not matter."""
    work, settings = session.work, session.settings
    if settings.statement_timeout or settings.lock_timeout:
        return False
    if work is None or not isinstance(work.write, RowPlan) or work.write.has_side_effects:
        return False
    is_part_of_command = work.outer or not work.statement.has_plan  # such as EXECUTE, which has computed arguments
    return not is_part_of_command and not session.block.open().recently_changed
