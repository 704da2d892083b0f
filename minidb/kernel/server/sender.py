"""Sends a portal's rows as DataRow messages, all at once or a few at a time."""

from minidb.kernel.protocol import responses
from minidb.kernel.protocol.framing import Frame
from minidb.kernel.protocol.requests import Format
from minidb.kernel.protocol.rows import WireWriter, data_rows
from minidb.kernel.protocol.writers import BinaryWriter, TextWriter, localized
from minidb.kernel.server.channel import Channel
from minidb.kernel.session.portals import Portal
from minidb.kernel.session.result import command_tag
from minidb.kernel.settings import Settings


def send_rows(portal: Portal, channel: Channel, settings: Settings, limit: int | None = None) -> Frame:
    """Return the message that is to follow the rows."""
    result, sent = portal.result, 0
    assert result is not None
    row_count = result.row_count
    if result.fields is not None:
        text = TextWriter(settings.enable_direct_send, channel.encoding)
        writers: list[WireWriter] = [text if form is Format.TEXT else BinaryWriter(text) for form in portal.formats]
        for batch in portal.take(limit):
            for piece in data_rows(localized(batch, settings.timezone), writers):
                channel.send_rows(piece)
            sent += len(batch)
        if sent == limit:
            return responses.PORTAL_SUSPENDED
        if row_count is not None:  # the tag counts only the rows of this Execute
            row_count = sent
    channel.peer.drain(in_statement=True)
    return responses.command_complete(command_tag(result.command, row_count))
