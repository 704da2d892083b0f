"""What a statement gives back: a command tag such as `INSERT 0 2`, and perhaps rows."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.text import TEXT


class Result:
    """Iterate over a result for its rows. Each batch is borrowed: it is valid until the next one is requested.

    A query runs only as its rows are read, so iterating can raise `SqlError`. Any other statement has already done
    its work.
    """

    is_last = True
    """Whether no other statement follows it in the same text."""
    is_void = False
    """Whether its rows ended early, because it failed or because its transaction ended or rolled back."""
    lost_rows = False
    """Whether a write skipped rows because another transaction had deleted them while it waited for their locks."""

    def __init__(
        self,
        command: str,
        row_count: int | None = None,
        fields: tuple[Field, ...] | None = None,
        batches: Iterator[Batch] | None = None,
    ) -> None:
        self.command = command
        """SELECT, INSERT, CREATE TABLE and so on."""
        self.row_count = row_count
        """The rows written, or the rows read so far. It is None for a command that has no count."""
        self.fields = fields
        """The columns, or None if the statement returns no rows."""
        self._batches = batches

    def __iter__(self) -> Iterator[Batch]:
        return self._batches or iter(())

    def close(self) -> None:
        """Say that the remaining rows are not wanted."""

    def abandon(self) -> None:
        """Close the result so that a reader gets an error, and cannot think that it has seen all the rows."""
        self.is_void = True
        self.close()

    @property
    def tag(self) -> str:
        return command_tag(self.command, self.row_count)


@lru_cache(256)
def command_tag(command: str, row_count: int | None) -> str:
    """Return the words with which PostgreSQL reports that a statement is done. INSERT's zero once was a row's id.

    >>> command_tag("BEGIN", None), command_tag("SELECT", 3), command_tag("INSERT", 2)
    ('BEGIN', 'SELECT 3', 'INSERT 0 2')
    """
    if row_count is None:
        return command
    return f"INSERT 0 {row_count}" if command == "INSERT" else f"{command} {row_count}"


def text_result(command: str, fields: tuple[Field, ...], rows: Sequence[Sequence[str]]) -> Result:
    """Make a result from some rows of strings."""
    batch = Columns([TEXT.column(column) for column in zip(*rows, strict=True)], len(rows))
    return Result(command, None, fields, iter(batch.split()))
