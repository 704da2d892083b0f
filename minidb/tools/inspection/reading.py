"""Reading stored rows without running a statement, so that no transaction is changed by being looked at."""

from minidb.kernel.session.session import Session
from minidb.kernel.settings import Settings
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.types.batch import Batch, in_session

LONGEST_VALUE = 100


def next_snapshot(session: Session) -> Snapshot:
    """Return what the session's next statement would see. Asking fixes nothing, and holds nothing back from VACUUM."""
    now, transaction = session.database.transactions.snapshot(), session.transaction
    return transaction.with_own_writes(transaction.transaction_snapshot or now) if transaction else now


def first_values(rows: Batch, settings: Settings) -> tuple[str | None, ...]:
    """Return the first row's values as text. None stands for NULL."""
    cells = [(column.type, column.to_list()[0]) for column in in_session(rows[:1], settings).columns]
    return tuple(None if value is None else _shortened(sql_type.format(value)) for sql_type, value in cells)


def listed(values: tuple[str | None, ...]) -> str:
    """
    >>> listed(("3", None, "Rex"))
    '3, NULL, Rex'
    """
    return ", ".join("NULL" if value is None else value for value in values)


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 3] + "..."
