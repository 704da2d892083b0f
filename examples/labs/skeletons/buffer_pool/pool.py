"""The buffer pool: a fixed number of frames, each of which can hold one page of a file.

Keep the names that are here, and add whatever fields and methods you need.
"""

from attrs import Factory, define

from minidb.kernel.errors import SqlError, SqlState

from .disk import PAGE_BYTES, Disk
from .policies import Policy


@define(eq=False)
class Frame:
    """Room for one page. The view `pg_buffer_frames` shows these fields."""

    number: int
    page_number: int | None = None
    """None while the frame is empty."""
    data: bytearray = Factory(lambda: bytearray(PAGE_BYTES))
    pins: int = 0
    """How many users the page has now. It may be evicted only if it has none."""
    is_dirty: bool = False
    """Whether the page has changed since it was last read or written."""


class PoolFullError(SqlError):
    def __init__(self) -> None:
        super().__init__(SqlState.OUT_OF_MEMORY, "no unpinned buffers available")


class BufferPool:
    def __init__(self, disk: Disk, frame_count: int, policy: Policy) -> None:
        self.disk = disk
        self.policy = policy
        self.frames = [Frame(number) for number in range(frame_count)]
        self.hits = 0
        """How many calls of `pin` have found their page in the pool."""

    def pin(self, page_number: int) -> bytearray:
        """Return the page's bytes, which stay in their frame until it is unpinned. The caller may change them."""
        raise NotImplementedError("BufferPool.pin in minidb/features/buffer_pool/pool.py is yours to write: see LAB.md")

    def pin_new(self) -> tuple[int, bytearray]:
        """Add a page to the file and pin it, without reading it. Return its number and its bytes, which are zeros."""
        raise NotImplementedError(
            "BufferPool.pin_new in minidb/features/buffer_pool/pool.py is yours to write: see LAB.md"
        )

    def unpin(self, page_number: int, is_dirty: bool) -> None:
        """One user has finished with the page, and says whether it changed it. Raise ValueError if it has no pin."""
        raise NotImplementedError(
            "BufferPool.unpin in minidb/features/buffer_pool/pool.py is yours to write: see LAB.md"
        )

    def flush(self) -> None:
        """Write every dirty page, pinned or not. The pages stay in the pool."""
        raise NotImplementedError(
            "BufferPool.flush in minidb/features/buffer_pool/pool.py is yours to write: see LAB.md"
        )
