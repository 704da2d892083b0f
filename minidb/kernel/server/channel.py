"""A channel sends and receives whole messages over a client's socket.

It also turns a result into messages. The rows of `SELECT 7 AS n` leave as these three:

    RowDescription   one column, named n, of type int4
    DataRow          7
    CommandComplete  SELECT 1
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from minidb.kernel.errors import as_sql_error
from minidb.kernel.protocol import requests, responses
from minidb.kernel.protocol.framing import Decoder, Format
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
    reads_session: bool
    """Whether the text of some column depends on a setting, such as the time zone."""


class Channel:
    def __init__(self, peer: ClientSocket) -> None:
        self.peer = peer
        self.decoder = Decoder()
        self._shapes: dict[tuple[int, tuple[Format, ...]], Shape] = {}
        self.send: Callable[[bytes | memoryview], None] = peer.write
        """Add some whole messages to the socket's buffer."""
        self.write_rows: Callable[[bytes | memoryview], None] = peer.write_rows
        self.follow(Settings())

    def follow(self, settings: Settings) -> None:
        """Read and write as these settings say."""
        self.settings = settings
        self.encoding = encoding_named(settings.client_encoding)
        self.decoders = requests.decoders(self.encoding)
        self._shapes.clear()

    def receive(self, in_statement: bool = False) -> tuple[bytes, bytes]:
        """Wait for the next message, and return its kind and its body."""
        while (frame := self.decoder.next_frame()) is None:
            self.decoder.feed(self.peer.receive(in_statement))
        return frame

    def ask(self, question: bytes) -> bytes:
        """Send a message at once, and return the body of the client's answer."""
        self.send(question)
        self.peer.flush()
        return self.receive()[1]

    def send_fatal(self, error: Exception) -> None:
        """Tell the client why its connection ends."""
        self.send(responses.error_response(as_sql_error(error), "FATAL"))

    def shape(self, fields: tuple[Field, ...], formats: tuple[Format, ...]) -> Shape:
        """A cached plan gives the very same `fields` each time, so its shape is worked out only once."""
        key = id(fields), formats  # the shape keeps `fields` alive, so no other tuple can get this id
        if key not in self._shapes:
            if len(self._shapes) == MOST_SHAPES:
                self._shapes.clear()
            text = TextWriter(self.settings.enable_direct_send, self.encoding)
            writers: list[Writer] = [text if form is Format.TEXT else BinaryWriter(text) for form in formats]
            description = responses.row_description(fields, formats, self.encoding)
            reads_session = any(field.type.format_reads_session for field in fields)
            self._shapes[key] = Shape(fields, description, writers, reads_session)
        return self._shapes[key]

    def send_rows(self, batches: Iterable[Batch], shape: Shape) -> int:
        """Send a DataRow for each row, and return their number."""
        count = 0
        for batch in batches:
            if shape.reads_session:
                batch = in_session(batch, self.settings)
            for messages in data_rows(batch, shape.writers):
                self.write_rows(messages)
                self.peer.drain(in_statement=True)
            count += len(batch)
        return count
