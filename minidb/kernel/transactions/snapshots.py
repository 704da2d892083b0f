"""Stamps and snapshots: who sees which version of a row.

A version has two *stamps*: of the statement that created it, and of the one that deleted it. A stamp is the id of a
transaction followed by the number of one of its statements. A snapshot says which stamps count as done:

- those of every transaction that had ended when it was taken, and
- those of its own transaction's earlier statements. A statement does not see itself, which is why
  `INSERT INTO t SELECT * FROM t` ends.

A transaction that rolls back takes its stamps out again before it ends. So whatever has ended has committed, and
there is no log of outcomes to consult. A snapshot is a few numbers, and a worker that is sent them sees exactly what
its leader does.
"""

from typing import NamedTuple

import numpy as np

from minidb.kernel.types.column import Array

STAMP = np.dtype(np.int64)
STATEMENT_BITS = 28
NEVER = 2**63 - 1
"""No snapshot includes this stamp. It is when a live version was deleted, and when an empty place was created."""
ALWAYS = 0
"""Every snapshot includes this one. It is when a version that was rolled back was deleted."""


def stamp_of(transaction_id: int, statement: int = 0) -> int:
    return transaction_id << STATEMENT_BITS | statement


class Snapshot(NamedTuple):
    horizon: int
    """The first transaction id that had not been given out."""
    running: tuple[int, ...] = ()
    """The ids below it that had not ended, in order."""
    commits: int = 0
    """How many commits there had been."""
    own: int = ALWAYS
    """The stamp of the statement that reads, if its transaction has an id."""

    @property
    def oldest(self) -> int:
        """It includes every stamp below this one."""
        return stamp_of(self.running[0] if self.running else self.horizon)

    def includes_one(self, stamp: int) -> bool:
        """Whether the snapshot sees the work of one command."""
        transaction_id = stamp >> STATEMENT_BITS
        if self.own and transaction_id == self.own >> STATEMENT_BITS:
            return stamp < self.own  # a command sees the earlier commands of its own transaction
        if transaction_id >= self.horizon:
            return False  # that transaction started after the snapshot was taken
        return transaction_id not in self.running

    def sees_one(self, xmin: int, xmax: int) -> bool:
        """A version is visible if the snapshot sees its insertion and does not see its deletion.

        The caller must read xmax from the page before xmin. VACUUM may give a dead version's slot to a new version
        between the two reads, and the old xmin together with the new, empty xmax would look like a live version.
        """
        return self.includes_one(xmin) and not self.includes_one(xmax)

    def includes(self, stamps: Array) -> Array:
        """Whether the work of each stamp counts as done.

        >>> snapshot = Snapshot(horizon=9, running=(5, 7), own=stamp_of(7, 2))
        >>> snapshot.includes(np.array([stamp_of(5, 1), stamp_of(6, 1), stamp_of(7, 1), stamp_of(7, 2), stamp_of(9)]))
        array([False,  True,  True, False, False])
        """
        included: Array = stamps < self.oldest
        if (self.running or self.own) and len(places := (~included & (stamps != NEVER)).nonzero()[0]):
            recent = stamps[places]
            ids = recent >> STATEMENT_BITS
            has_ended = (ids < self.horizon) & (ids[:, None] != self.running).all(axis=1)
            included[places] = has_ended | (ids == self.own >> STATEMENT_BITS) & (recent < self.own)
        return included

    def sees(self, created: Array, deleted: Array) -> Array:
        """Whether each version is visible.

        `deleted` must be read first. VACUUM may give a dead version's place to a new row between the two reads, and
        the old creation together with the new lack of a deletion would look like a live row.
        """
        is_there = ~self.includes(deleted)
        return np.asarray(is_there & self.includes(created))
