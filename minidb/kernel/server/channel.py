"""A channel sends and receives whole messages over a client's socket.

It also turns a result into messages. The rows of `SELECT 7 AS n` leave as these three:

    RowDescription   one column, named n, of type int4
    DataRow          7
    CommandComplete  SELECT 1
"""

from collections.abc import Iterable
from typing import NamedTuple

from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import LOGIN_LIMITS, Decoder, Format, Frame
from minidb.kernel.protocol.rows import data_rows
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, Writer
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch, in_session
from minidb.kernel.types.encodings import encoding_named

MOST_SHAPES = 64


class Shape(NamedTuple):
    """How the rows of one result are sent."""

    fields: tuple[Field, ...]
    description: bytes
    writers: list[Writer]


class Channel:
    def __init__(self, peer: ClientSocket) -> None:
        self.peer = peer
        self.decoder = Decoder(LOGIN_LIMITS)
        self._shapes: dict[tuple[int, tuple[Format, ...]], Shape] = {}
        self.send = self._send_traced if peer.trace else peer.write
        """Add some whole messages to the socket's buffer."""
        self.follow(Settings())

    def follow(self, settings: Settings) -> None:
        """Read and write as these settings say."""
        self.settings = settings
        self.encoding = encoding_named(settings.client_encoding)
        self._shapes.clear()

    def receive(self, startup: bool = False, in_statement: bool = False) -> Frame:
        """Wait for the next message."""
        peer = self.peer
        peer.drain(in_statement)  # a client that asks and never reads must not pile up answers
        while (frame := self.decoder.next_frame(startup)) is None:
            self.decoder.feed(peer.receive(in_statement))
        if peer.ending:
            raise peer.ending
        if peer.trace:
            peer.trace(">", (frame, self.encoding))
        return frame

    def _send_traced(self, data: bytes | memoryview) -> None:
        assert self.peer.trace
        self.peer.trace("<", data)
        self.peer.write(data)

    def shape(self, fields: tuple[Field, ...], formats: tuple[Format, ...]) -> Shape:
        """A cached plan gives the very same `fields` each time, so its shape is worked out only once."""
        key = id(fields), formats  # the shape keeps `fields` alive, so no other tuple can get this id
        if key not in self._shapes:
            if len(self._shapes) == MOST_SHAPES:
                self._shapes.clear()
            text = TextWriter(self.settings.enable_direct_send, self.encoding)
            writers: list[Writer] = [text if form is Format.TEXT else BinaryWriter(text) for form in formats]
            self._shapes[key] = Shape(fields, responses.row_description(fields, formats, self.encoding), writers)
        return self._shapes[key]

    def send_rows(self, batches: Iterable[Batch], shape: Shape) -> int:
        """Send a DataRow for each row, and return their number."""
        count = 0
        for batch in batches:
            for messages in data_rows(in_session(batch, self.settings), shape.writers):
                self.send(messages)
                self.peer.drain(in_statement=True)
            count += len(batch)
        return count
