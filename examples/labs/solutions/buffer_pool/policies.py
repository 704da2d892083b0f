"""Model solution: three replacement policies, each of which sees only the numbers of frames."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Set


class Policy(ABC):
    def __init__(self, frame_count: int) -> None:
        self.frame_count = frame_count

    @abstractmethod
    def note_use(self, frame: int) -> None:
        """The page in this frame has just been pinned, whether or not it had to be read."""

    @abstractmethod
    def evict(self, unpinned: Set[int]) -> int:
        """Choose one of these frames, and forget what is known of its page. The set is never empty."""


class Lru(Policy):
    """Evict the page whose last use is the oldest."""

    def __init__(self, frame_count: int) -> None:
        super().__init__(frame_count)
        self._oldest_first: dict[int, None] = {}

    def note_use(self, frame: int) -> None:
        self._oldest_first.pop(frame, None)
        self._oldest_first[frame] = None

    def evict(self, unpinned: Set[int]) -> int:
        victim = next(frame for frame in self._oldest_first if frame in unpinned)
        del self._oldest_first[victim]
        return victim


class Clock(Policy):
    """A hand goes round the frames, and evicts the first page that has not been used since the hand last passed."""

    def __init__(self, frame_count: int) -> None:
        super().__init__(frame_count)
        self._is_referenced = [False] * frame_count
        self._hand = 0

    def note_use(self, frame: int) -> None:
        self._is_referenced[frame] = True

    def evict(self, unpinned: Set[int]) -> int:
        while True:
            frame = self._hand
            self._hand = (frame + 1) % self.frame_count
            if frame in unpinned:
                if not self._is_referenced[frame]:
                    return frame
                self._is_referenced[frame] = False


class LruK(Policy):
    """Evict the page whose k-th latest use is the oldest. Pages with fewer than k uses go first."""

    def __init__(self, frame_count: int, k: int = 2) -> None:
        super().__init__(frame_count)
        self.k = k
        self._now = 0
        self._uses: list[deque[int]] = [deque(maxlen=k) for _ in range(frame_count)]

    def note_use(self, frame: int) -> None:
        self._now += 1
        self._uses[frame].append(self._now)

    def evict(self, unpinned: Set[int]) -> int:
        victim = min(unpinned, key=self._worth)
        self._uses[victim].clear()
        return victim

    def _worth(self, frame: int) -> tuple[int, int]:
        uses = self._uses[frame]
        return uses[0] if len(uses) == self.k else 0, uses[-1]
