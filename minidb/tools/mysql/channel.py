"""Sends and receives whole messages, and keeps count of the packets. Each command starts the count again."""

from minidb.kernel.protocol.framing import SMALL_LIMIT
from minidb.kernel.server.client_socket import ClientSocket
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.encodings import UTF8
from minidb.tools.mysql.errors import MysqlError
from minidb.tools.mysql.packets import Decoder, packets
from minidb.tools.mysql.responses import Response
from minidb.tools.mysql.rows import RowFormat
from minidb.tools.server.tracing import Trace


class Channel:
    def __init__(self, peer: ClientSocket, trace: Trace | None = None) -> None:
        self.peer = peer
        self.trace = trace
        self.decoder = Decoder(SMALL_LIMIT)
        self.sequence = 0
        self.encoding = UTF8

    def receive(self) -> bytes:
        self.peer.flush()
        try:
            while (message := self.decoder.next_message(self.sequence)) is None:
                self.decoder.feed(self.peer.receive())
        except MysqlError:
            self.sequence += 1  # the error is the answer to that packet
            raise
        self.peer.check()
        self.sequence = message.next_sequence
        return message.payload

    def trace_received(self, message: object) -> None:
        if self.trace:
            self.trace(">", str(message))

    def send(self, *responses: Response) -> None:
        for response in responses:
            if self.trace:
                self.trace("<", str(response))
            for packet in packets(response.encode(self.encoding), self.sequence):
                self.peer.write(packet)
                self.sequence += 1

    def send_rows(self, batch: Batch, row_format: RowFormat) -> None:
        """The buffer is drained before a piece and not after, so a result of one piece leaves in one call."""
        for piece in row_format.pieces(batch, self.sequence):
            self.peer.drain(in_statement=True)
            self.peer.write_rows(piece.data)
            self.sequence += piece.packets
        if self.trace:
            self.trace("<", f"{len(batch)} {'binary' if row_format.is_binary else 'text'} rows")
