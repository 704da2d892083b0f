"""COPY over a connection of the server. The other front ends implement `CopyClient` themselves."""

from collections.abc import Iterable, Iterator

from minidb.features.copy.clients import CopyClient, CopyShape
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol.framing import UINT16, FatalError, message
from minidb.kernel.protocol.requests import COPY_DATA, COPY_DONE, COPY_FAIL, FLUSH, SYNC
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.state import Client


def copy_client(client: Client) -> CopyClient:
    channel = getattr(client, "channel", None)  # a connection of the server has one
    if isinstance(channel, Channel):
        return SocketCopy(channel)
    if isinstance(client, CopyClient):
        return client
    raise unsupported("COPY for this client")


COPY_IN_RESPONSE, COPY_OUT_RESPONSE = b"G", b"H"


class SocketCopy:
    """COPY in PostgreSQL's protocol, where the data travels in CopyData messages."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel

    def copy_in(self, path: str | None, shape: CopyShape) -> Iterator[bytes]:
        _refuse_file(path)
        self._channel.send(message(COPY_IN_RESPONSE, _described(shape)))
        self._channel.peer.flush(in_statement=True)
        return self._incoming()

    def _incoming(self) -> Iterator[bytes]:
        while True:
            kind, body = self._channel.receive(in_statement=True)
            fields = self._channel.decoders[kind](body)
            if kind == COPY_DATA:
                yield body
            elif kind == COPY_DONE:
                return
            elif kind == COPY_FAIL:
                raise SqlError(SqlState.QUERY_CANCELED, f"COPY from stdin failed: {fields[0]}")
            elif kind not in (FLUSH, SYNC):  # a driver sends these after every Execute, before it knows of the COPY
                problem = f"unexpected message type 0x{kind[0]:02X} during COPY from stdin"
                raise FatalError(SqlState.PROTOCOL_VIOLATION, problem)

    def copy_out(self, path: str | None, shape: CopyShape, pieces: Iterable[bytes]) -> None:
        _refuse_file(path)
        self._channel.send(message(COPY_OUT_RESPONSE, _described(shape)))
        for piece in pieces:
            self._channel.send(message(COPY_DATA, piece))
            self._channel.peer.drain(in_statement=True)
        self._channel.send(message(COPY_DONE))


def _described(shape: CopyShape) -> bytes:
    """Return the format of the whole copy, the number of its columns, and the format of each."""
    return bytes([shape.is_binary]) + UINT16.pack(shape.columns) + UINT16.pack(shape.is_binary) * shape.columns


def _refuse_file(path: str | None) -> None:
    """A client must not gain the files of whoever started the server."""
    if path is not None:
        hint = "Use STDIN or STDOUT, as psql's \\copy does."
        raise SqlError(
            SqlState.INSUFFICIENT_PRIVILEGE, "permission denied to COPY with a file on the server", hint=hint
        )
