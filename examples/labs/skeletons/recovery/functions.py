"""Crashes and recovery, from SQL.

SELECT crash('t');              cut the power now
SELECT crash('t', 3);           let three more writes succeed, of pages or of log records, and then cut it
SELECT recover('t');            restart from the two files, and run recovery
SELECT recover('t', 3);         the same, but cut the power again after three writes
SELECT take_checkpoint('t');
SELECT * FROM pg_log_records;
"""

from minidb.features.scalar_functions import scalar_function_named
from minidb.features.system_views import system_view
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

from ..buffer_pool.functions import file_to_myself, paged_table
from ..buffer_pool.heap_file import HeapFile
from ..buffer_pool.table import PagedTable
from .log import Kind, LogRecord
from .logged_file import LoggedFile


def _logged(file: HeapFile) -> LoggedFile:
    if not isinstance(file, LoggedFile):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "the table has no log", hint="Create it with the option log.")
    return file


@scalar_function_named("crash", volatility=Volatility.LEADER_ONLY)
def crash(table: str, writes: int = -1, *, context: Context) -> str:
    power = _logged(paged_table(table, context).file).power
    if writes < 0:
        power.is_on = False
        return "the power is off"
    power.writes_left = writes
    return f"the power will fail after {writes} more writes"


@scalar_function_named("recover", volatility=Volatility.LEADER_ONLY)
def recover(table: str, writes: int = -1, *, context: Context) -> str:
    file = _logged(file_to_myself(table, context))
    file.restart(writes if writes >= 0 else None)
    survived = file.log.last_lsn
    file.recover()
    added = file.log.last_lsn - survived
    return f"log records: {survived} survived, {file.log.reads} read, {added} added. pages: {file.disk.reads} read"


@scalar_function_named("take_checkpoint", volatility=Volatility.LEADER_ONLY)
def take_checkpoint(table: str, *, context: Context) -> int:
    """Return the checkpoint's LSN."""
    file = _logged(paged_table(table, context).file)
    with file.latch:
        file.power.check()
        file.manager.checkpoint()
    return file.log.checkpoint_lsn


def _records(session: Access) -> list[tuple[str, LogRecord, bool]]:
    """Only the administrator sees any, since they hold the rows of the table."""
    tables = [] if session.state.settings.role_oid else session.names.catalog.every(PagedTable)
    logs = {table.name: table.file.log for table in tables if isinstance(table.file, LoggedFile)}
    return [(name, record, record.lsn <= log.flushed_lsn) for name, log in logs.items() for record in log.records]


def _detail(record: LogRecord) -> str | None:
    place = f"page {record.page}, slot {record.slot}"
    before, after = ("nothing" if value is None else value.decode() for value in (record.before, record.after))
    return {
        Kind.CHANGE: f"{place}: {before} -> {after}",
        Kind.COMPENSATION: f"{place}: back to {after}, undo_next {record.undo_next}",
        Kind.CHECKPOINT: f"transactions {record.transactions}, dirty pages {record.dirty_pages}",
    }.get(record.kind)


system_view(
    "pg_log_records",
    14_903,
    _records,
    name=(TEXT, lambda row: row[0]),
    lsn=(BIGINT, lambda row: row[1].lsn),
    kind=(TEXT, lambda row: row[1].kind.name),
    transaction=(BIGINT, lambda row: row[1].transaction),
    previous=(BIGINT, lambda row: row[1].previous),
    detail=(TEXT, lambda row: _detail(row[1])),
    is_flushed=(BOOLEAN, lambda row: row[2]),
)
