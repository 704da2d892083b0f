"""Replacement policies. A policy chooses which frame gives up its page when the pool needs room.

It knows frames only by their numbers, from 0. Add whatever fields and methods you need.
"""

from abc import ABC, abstractmethod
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

    def note_use(self, frame: int) -> None:
        raise NotImplementedError(
            "Lru.note_use in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md"
        )

    def evict(self, unpinned: Set[int]) -> int:
        raise NotImplementedError("Lru.evict in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md")


class Clock(Policy):
    """A hand goes round the frames, and evicts the first page that has not been used since the hand last passed."""

    def __init__(self, frame_count: int) -> None:
        super().__init__(frame_count)

    def note_use(self, frame: int) -> None:
        raise NotImplementedError(
            "Clock.note_use in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md"
        )

    def evict(self, unpinned: Set[int]) -> int:
        raise NotImplementedError(
            "Clock.evict in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md"
        )


class LruK(Policy):
    """Evict the page whose k-th latest use is the oldest. Pages with fewer than k uses go first."""

    def __init__(self, frame_count: int, k: int = 2) -> None:
        super().__init__(frame_count)
        self.k = k

    def note_use(self, frame: int) -> None:
        raise NotImplementedError(
            "LruK.note_use in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md"
        )

    def evict(self, unpinned: Set[int]) -> int:
        raise NotImplementedError("LruK.evict in minidb/features/buffer_pool/policies.py is yours to write: see LAB.md")
