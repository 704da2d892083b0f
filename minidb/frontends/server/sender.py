"""Sends a result as DataRow messages, all at once or a few rows at a time."""

from collections.abc import Iterator, Sequence
from itertools import chain

from attrs import define, evolve

from minidb.engine.result import Result
from minidb.frontends.server.channel import Channel
from minidb.protocol import responses
from minidb.protocol.requests import Format
from minidb.protocol.rows import Cells, data_rows
from minidb.protocol.writers import BinaryWriter, TextWriter, localized
from minidb.settings import Settings
from minidb.types.batch import Batch
from minidb.types.writer import Writer


@define
class RowSender:
    """Sends a result, and remembers how far it got."""

    result: Result
    formats: Sequence[Format]
    _unsent: Batch | None = None
    """The rest of a batch that a row limit cut. It is borrowed, so no other is asked for until this has gone."""

    def send(self, channel: Channel, settings: Settings, row_limit: int = 0) -> None:
        text = TextWriter(settings.enable_direct_send)
        writers: list[Writer[Cells]] = [
            text if format is Format.TEXT else BinaryWriter(text) for format in self.formats
        ]
        sent = 0
        for batch in self._batches():
            if 0 < row_limit < sent + len(batch):
                batch, self._unsent = batch[: row_limit - sent], batch[row_limit - sent :]
            for piece in data_rows(localized(batch, settings.timezone), writers):
                channel.write(piece)
            sent += len(batch)
            if 0 < row_limit == sent:
                channel.send(responses.PORTAL_SUSPENDED)
                return
        counts_rows = self.result.fields is not None and self.result.row_count is not None
        channel.send(
            responses.command_complete((evolve(self.result, row_count=sent) if counts_rows else self.result).tag)
        )

    def _batches(self) -> Iterator[Batch]:
        unsent, self._unsent = self._unsent, None
        return chain([] if unsent is None else [unsent], self.result)
