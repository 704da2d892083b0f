"""What SQL can see of a paged table's pool, and do to it.

SELECT new_pool('t', 4, 'clock');   flush the pool, and replace it by an empty one. The counts start from zero.
SELECT flush_pool('t');             write the dirty pages
SELECT * FROM pg_buffer_pools;      the reads, writes and hits of each pool
SELECT * FROM pg_buffer_frames;     what each frame holds
"""

from minidb.features.scalar_functions import scalar_function_named
from minidb.features.system_views import every, system_view
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.registry import Volatility, session_of
from minidb.kernel.session.state import Access
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT

from .ddl import require_administrator
from .heap_file import POLICIES, HeapFile
from .pool import Frame
from .table import PagedTable

MOST_FRAMES = 10_000


def paged_table(name: str, context: Context) -> PagedTable:
    require_administrator(context.settings)
    table = session_of(context).names.relation(name)
    if not isinstance(table, PagedTable):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is not a paged table')
    return table


def file_to_myself(name: str, context: Context) -> HeapFile:
    """Wait until no other transaction is using the table's file."""
    return paged_table(name, context).locked_file(TableLockMode.EXCLUSIVE, context)


@scalar_function_named("new_pool", volatility=Volatility.LEADER_ONLY)
def new_pool(table: str, frames: int, policy: str = "lru", *, context: Context) -> str:
    if not 1 <= frames <= MOST_FRAMES or policy not in POLICIES:
        hint = f"A pool has from 1 to {MOST_FRAMES} frames. The policies are {', '.join(POLICIES)}."
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "there can be no such pool", hint=hint)
    file_to_myself(table, context).replace_pool(frames, policy)
    return f"{frames} empty frames, with {policy}"


@scalar_function_named("flush_pool", volatility=Volatility.LEADER_ONLY)
def flush_pool(table: str, *, context: Context) -> int:
    """Return the number of pages that were written."""
    file = file_to_myself(table, context)
    before = file.disk.writes
    file.flush()
    return file.disk.writes - before


system_view(
    "pg_buffer_pools",
    14_901,
    every(PagedTable),
    name=(TEXT, lambda table: table.name),
    pages=(INTEGER, lambda table: table.file.disk.page_count),
    frames=(INTEGER, lambda table: table.file.frame_count),
    policy=(TEXT, lambda table: table.file.policy_name),
    reads=(BIGINT, lambda table: table.file.disk.reads),
    writes=(BIGINT, lambda table: table.file.disk.writes),
    hits=(BIGINT, lambda table: table.file.pool.hits),
)


def _frames(session: Access) -> list[tuple[str, Frame]]:
    return [
        (table.name, frame) for table in session.names.catalog.every(PagedTable) for frame in table.file.pool.frames
    ]


system_view(
    "pg_buffer_frames",
    14_902,
    _frames,
    name=(TEXT, lambda row: row[0]),
    frame=(INTEGER, lambda row: row[1].number),
    page=(INTEGER, lambda row: row[1].page_number),
    pins=(INTEGER, lambda row: row[1].pins),
    is_dirty=(BOOLEAN, lambda row: row[1].is_dirty),
)
