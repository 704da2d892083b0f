"""Model solution: a buffer pool with a page table, which finds the frame of a page without a search."""

from attrs import Factory, define

from minidb.kernel.errors import SqlError, SqlState

from .disk import PAGE_BYTES, Disk  # type: ignore[import-untyped]  # it is in the skeleton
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
        self._page_table: dict[int, Frame] = {}

    def pin(self, page_number: int) -> bytearray:
        """Return the page's bytes, which stay in their frame until it is unpinned. The caller may change them."""
        if page_number in self._page_table:
            self.hits += 1
        else:
            frame = self._empty_frame()
            self._fill(frame, page_number, self.disk.read(page_number))
        return self._use(self._page_table[page_number])

    def pin_new(self) -> tuple[int, bytearray]:
        """Add a page to the file and pin it, without reading it. Return its number and its bytes, which are zeros."""
        frame = self._empty_frame()
        page_number = self.disk.allocate()
        self._fill(frame, page_number, bytes(PAGE_BYTES))
        return page_number, self._use(frame)

    def unpin(self, page_number: int, is_dirty: bool) -> None:
        """One user has finished with the page, and says whether it changed it. Raise ValueError if it has no pin."""
        frame = self._page_table.get(page_number)
        if frame is None or frame.pins == 0:
            raise ValueError(f"page {page_number} is not pinned")
        frame.pins -= 1
        frame.is_dirty |= is_dirty

    def flush(self) -> None:
        """Write every dirty page, pinned or not. The pages stay in the pool."""
        for frame in self.frames:
            self._clean(frame)

    def _empty_frame(self) -> Frame:
        if len(self._page_table) < len(self.frames):
            return next(frame for frame in self.frames if frame.page_number is None)
        unpinned = {frame.number for frame in self.frames if frame.pins == 0}
        if not unpinned:
            raise PoolFullError
        victim = self.frames[self.policy.evict(unpinned)]
        self._clean(victim)
        assert victim.page_number is not None
        del self._page_table[victim.page_number]
        victim.page_number = None
        return victim

    def _fill(self, frame: Frame, page_number: int, data: bytes) -> None:
        frame.page_number = page_number
        frame.data[:] = data
        self._page_table[page_number] = frame

    def _use(self, frame: Frame) -> bytearray:
        frame.pins += 1
        self.policy.note_use(frame.number)
        return frame.data

    def _clean(self, frame: Frame) -> None:
        if frame.is_dirty and frame.page_number is not None:
            self.disk.write(frame.page_number, frame.data)
            frame.is_dirty = False
