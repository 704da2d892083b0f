"""Snapshots: which version of a row each statement sees.

A transaction gets a *transaction id* when it first writes, and numbers its statements with *command ids*. Each row
version records two commands: `xmin` is the one that inserted it, and `xmax` is the one that deleted it. minidb stores
both ids of a command in one 64-bit integer, which the code calls a combined id.

A *snapshot* records which transactions had finished when it was taken. It includes the work of those transactions,
and the work of its own transaction's earlier commands. A command does not see its own work, which is why
`INSERT INTO t SELECT * FROM t` ends. A version is visible if the snapshot includes its xmin but not its xmax.

>>> snapshot = Snapshot(xmax=9, in_progress=(5,))
>>> snapshot.sees_one(xmin=combined_id(3), xmax=NEVER)  # inserted by 3, which has committed
True
>>> snapshot.sees_one(xmin=combined_id(3), xmax=combined_id(4))  # and deleted by 4, which has also committed
False
>>> snapshot.sees_one(xmin=combined_id(3), xmax=combined_id(5))  # 5 is deleting it, but has not finished
True

A transaction that rolls back undoes its changes to the headers before it finishes. So any finished transaction that a
header mentions has committed, and minidb needs no commit log. A snapshot is only a few numbers, so it can be sent to a
parallel worker, which then sees exactly what its leader sees.
"""

from typing import NamedTuple

import numpy as np

from minidb.kernel.types.base import Array

COMBINED_ID = np.dtype(np.int64)
COMMAND_BITS = 28
NEVER = 2**63 - 1
"""A combined id that no snapshot includes. It is the xmax of a live version, and the xmin of an empty slot."""
ALWAYS = 0
"""A combined id that every snapshot includes. It is the xmax of a version whose insertion was rolled back."""


def combined_id(transaction_id: int, command_id: int = 0) -> int:
    """Put both ids in one integer. Such integers sort by transaction first, and then by command."""
    return (transaction_id << COMMAND_BITS) + command_id


class Snapshot(NamedTuple):
    xmax: int
    """The first transaction id that had not been assigned when the snapshot was taken."""
    in_progress: tuple[int, ...] = ()
    """The transactions below `xmax` that had not finished, in increasing order."""
    commits: int = 0
    """The number of commits so far. It selects the version of the catalog that the snapshot sees."""
    own: int = ALWAYS
    """The combined id of the command that uses the snapshot, if its transaction has an id."""

    @property
    def xmin(self) -> int:
        """The oldest transaction that had not finished."""
        return self.in_progress[0] if self.in_progress else self.xmax

    @property
    def all_finished_before(self) -> int:
        """`xmin` as a combined id. The snapshot includes every command below it."""
        return combined_id(self.xmin)

    # One version at a time

    def includes_one(self, command: int) -> bool:
        """Whether the snapshot includes the work of the command with this combined id."""
        transaction_id = command >> COMMAND_BITS
        if self.own and transaction_id == self.own >> COMMAND_BITS:
            return command < self.own  # a command sees the earlier commands of its own transaction
        if transaction_id >= self.xmax:
            return False  # that transaction got its id after the snapshot was taken
        return transaction_id not in self.in_progress

    def sees_one(self, xmin: int, xmax: int) -> bool:
        """A version is visible if the snapshot includes its insertion and does not include its deletion.

        The caller must read xmax from the page before xmin. VACUUM may give a dead version's slot to a new version
        between the two reads, and the old xmin together with the new, empty xmax would look like a live version.
        """
        return self.includes_one(xmin) and not self.includes_one(xmax)

    # The same rules for arrays

    def includes(self, commands: Array) -> Array:
        """The array form of `includes_one`.

        >>> snapshot = Snapshot(xmax=9, in_progress=(5, 7), own=combined_id(7, 2))
        >>> snapshot.includes(np.array([combined_id(5, 1), combined_id(6, 1), combined_id(7, 1), combined_id(7, 2)]))
        array([False,  True,  True, False])
        """
        # One comparison decides nearly all commands. Only the recent ones need the full rule.
        included: Array = commands < self.all_finished_before
        if not self.in_progress and not self.own:
            return included
        is_recent = ~included & (commands != NEVER)
        indices = is_recent.nonzero()[0]
        if len(indices):
            recent = commands[indices]
            transaction_ids = recent >> COMMAND_BITS
            is_in_progress = (transaction_ids[:, None] == self.in_progress).any(axis=1)  # compares every pair
            has_finished = (transaction_ids < self.xmax) & ~is_in_progress
            is_own = transaction_ids == self.own >> COMMAND_BITS
            included[indices] = has_finished | (is_own & (recent < self.own))
        return included

    def sees(self, xmin: Array, xmax: Array) -> Array:
        """The array form of `sees_one`. The arrays may be views of a page, so it too reads xmax first."""
        is_deleted = self.includes(xmax)
        is_inserted = self.includes(xmin)
        return np.asarray(is_inserted & ~is_deleted)
