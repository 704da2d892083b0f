"""Sends and receives whole messages."""

from minidb.kernel.protocol.framing import LOGIN_LIMITS, Decoder, Frame, frames_in
from minidb.kernel.protocol.tracing import show_request, show_response
from minidb.kernel.server.peer import Peer
from minidb.kernel.session.state import encoding_named
from minidb.kernel.types.encodings import UTF8, Encoding


class Channel:
    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.decoder = Decoder(LOGIN_LIMITS)

    @property
    def encoding(self) -> Encoding:
        """That of all the text in the messages."""
        return encoding_named(self.peer.session.settings.client_encoding) if self.peer.session else UTF8

    def receive(self, startup: bool = False, in_statement: bool = False) -> Frame:
        self.peer.drain(in_statement)  # a client that asks and never reads must not pile up answers
        while (frame := self.decoder.next_frame(startup)) is None:
            self.decoder.feed(self.peer.receive(in_statement))
        self.peer.check()
        if self.peer.trace:
            self.peer.trace(">", show_request(frame, self.encoding))
        return frame

    def send(self, frame: Frame) -> None:
        if self.peer.trace:
            self.peer.trace("<", show_response(frame))
        self.peer.write(frame.encode())

    def send_rows(self, messages: bytes | memoryview) -> None:
        if self.peer.trace:
            for frame in frames_in(messages):
                self.peer.trace("<", show_response(frame))
        self.peer.write(messages)
        self.peer.drain(in_statement=True)
