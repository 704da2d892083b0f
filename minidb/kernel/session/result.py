"""What a statement gives back."""

from collections.abc import Callable, Generator, Iterator

from attrs import define

from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import Batch


@define(eq=False)
class Result:
    """Iterate over it for the rows, in borrowed batches.

    A query runs only as its rows are asked for, so iterating can raise `SqlError`. Any other statement has
    already done its work.
    """

    command: str
    """SELECT, INSERT, CREATE TABLE and so on."""
    row_count: int | None = None
    """The rows written, or read so far. None for a command that has no count."""
    fields: tuple[Field, ...] | None = None
    """None if the statement returns no rows."""
    batches: Generator[Batch, None, None] | None = None
    is_void: bool = False
    """Whether its rows ended early, because it failed or its transaction ended or rolled back."""
    on_close: Callable[[], None] | None = None
    lost_rows: bool = False
    """Whether a write found rows that were gone by the time that it could lock them."""

    def __iter__(self) -> Iterator[Batch]:
        return self.batches or iter(())

    def close(self) -> None:
        """Stop a query whose other rows are not wanted, and free its workers and its snapshot."""
        on_close, self.on_close = self.on_close, None
        if on_close:
            on_close()

    def abandon(self) -> None:
        """Close it in a way that leaves nobody thinking that they have read all its rows."""
        self.is_void = True
        self.close()

    @property
    def tag(self) -> str:
        """How PostgreSQL reports that the statement is done. INSERT's zero once was a row's object id."""
        if self.row_count is None:
            return self.command
        return f"INSERT 0 {self.row_count}" if self.command == "INSERT" else f"{self.command} {self.row_count}"
