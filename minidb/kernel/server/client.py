"""What a running statement asks of a client at the far end of a socket."""

from collections.abc import Callable

from minidb.kernel.errors import Notice
from minidb.kernel.protocol import responses
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.state import Client


class RemoteClient(Client):
    transcodes = True

    def __init__(self, channel: Channel, deallocate: Callable[[str | None], None]) -> None:
        self.channel = channel
        self._deallocate = deallocate

    def notify(self, notice: Notice) -> None:
        self.channel.send(responses.notice_response(notice, self.channel.encoding))

    def deallocate(self, name: str | None) -> None:
        self._deallocate(name)
