"""Positions in the write-ahead log (WAL), by which the proxy gives a client *read-your-writes consistency*.

The primary appends every change to its log, and a replica replays that log in order. So a replica has a client's writes
once it has replayed up to where the log ended after those writes.
"""

from collections.abc import Callable

from minidb.kernel.protocol.framing import message
from minidb.tools.proxy.link import ERROR
from minidb.tools.proxy.pieces import HEADER_BYTES, Piece
from minidb.tools.proxy.requests import BIND, EXECUTE, PARSE, SYNC_MESSAGE, closing_message

Ask = Callable[[bytes], list[Piece]]

ROW = b"D"
STATEMENT = b"minidb proxy"
PAGE_HEADER_BYTES = 40

# With synchronous_commit off, a commit may so far be only in the log's buffers. The insert position covers those.
_END_OF_LOG = b"""
    SELECT CASE WHEN position %% page <= %d THEN position - position %% page ELSE position END
    FROM pg_catalog.pg_wal_lsn_diff(pg_catalog.pg_current_wal_insert_lsn(), '0/0') AS log (position),
         CAST(pg_catalog.current_setting('wal_block_size') AS integer) AS page"""
_REPLAYED = b"""
    SELECT pg_catalog.pg_wal_lsn_diff(pg_catalog.pg_last_wal_replay_lsn(), '0/0')
    WHERE pg_catalog.pg_is_in_recovery()"""


def end_of_log(ask_primary: Ask) -> int | None:
    """None if the primary cannot tell.

    When the last record fills its page, the primary reports a position past the next page's header. A replica does not
    get there until something more is written. So such a position is rounded down to the start of the page.
    """
    return _number(ask_primary, _END_OF_LOG % PAGE_HEADER_BYTES)


def replayed(ask_replica: Ask) -> int:
    """0 if the replica cannot tell, so that it counts as being behind every write."""
    return _number(ask_replica, _REPLAYED) or 0


def _number(ask: Ask, sql: bytes) -> int | None:
    """Run a query of one value. It is a named statement, since any other would replace the client's unnamed one."""
    messages = [
        message(PARSE, STATEMENT + b"\0" + sql + b"\0" + bytes(2)),  # the zeros are counts of types, formats and values
        message(BIND, b"\0" + STATEMENT + b"\0" + bytes(6)),
        message(EXECUTE, b"\0" + bytes(4)),
    ]
    closing = closing_message(STATEMENT)  # sent first as well, since an error skips the last one
    request = closing + b"".join(messages) + closing + SYNC_MESSAGE
    answer = {piece.kind: piece.data for piece in ask(request)}
    value = answer.get(ROW, b"")[HEADER_BYTES + 6 :]  # after the number of columns and the value's length
    return int(value) if value.isdigit() and ERROR not in answer else None
