"""A socket that sends and receives whole messages.

Output waits in a buffer until the client needs it, so a short answer is one packet. A long one leaves as it is
made, and since sending blocks while the client is not reading, a query runs no faster than its rows are taken.
"""

import socket

from minidb.errors import SqlState
from minidb.protocol.framing import Decoder, FatalError, Frame

RECEIVE_BYTES = 2**16
BUFFER_BYTES = 2**15


class Channel:
    def __init__(self, peer: socket.socket) -> None:
        self._peer = peer
        self._decoder = Decoder()
        self._output = bytearray()

    def receive(self, startup: bool = False) -> Frame:
        while (frame := self._decoder.next_frame(startup)) is None:
            try:
                data = self._peer.recv(RECEIVE_BYTES)
            except OSError:
                raise _lost() from None
            if not data:
                raise _lost()
            self._decoder.feed(data)
        return frame

    def send(self, frame: Frame) -> None:
        self.write(frame.encode())

    def write(self, data: bytes | memoryview) -> None:
        if len(data) >= BUFFER_BYTES:  # not worth copying into the buffer
            self.flush()
            self._transmit(data)
            return
        self._output += data
        if len(self._output) >= BUFFER_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._output:
            output, self._output = self._output, bytearray()
            self._transmit(output)

    def _transmit(self, data: bytes | bytearray | memoryview) -> None:
        try:
            self._peer.sendall(data)
        except OSError:
            raise _lost() from None


def _lost() -> FatalError:
    return FatalError(SqlState.CONNECTION_FAILURE, "connection to client lost")
