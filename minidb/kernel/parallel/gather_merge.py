"""Gather Merge: each worker sorts its own share, and the leader merges the sorted streams.

The merge goes a batch at a time. Of the batches in hand, one ends first. Nothing still to come can sort before that
end, so all the rows up to it can go out.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.sort import SortKey, whole_keys
from minidb.kernel.executor.operator import Context
from minidb.kernel.parallel.gather import Gather
from minidb.kernel.parallel.leader import working_crew
from minidb.kernel.types.batch import Batch, combine


@frozen(eq=False)
class GatherMerge(Gather):
    keys: tuple[SortKey, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        with working_crew(self, self.child, self.heap, self.workers, context) as crew:
            # Merging is work enough for the leader, so it sorts only if it got no workers.
            yield from merge([*map(crew.worker_batches, crew.members)] or [crew.leader_batches()], self.keys)

    def explain(self) -> list[str]:
        return ["Gather Merge", f"Workers Planned: {self.workers}"]


def merge(streams: Sequence[Iterator[Batch]], keys: Sequence[SortKey]) -> Iterator[Batch]:
    in_hand = {stream: batch for stream in streams if (batch := next(stream, None))}
    while len(in_hand) > 1:
        rows = combine(list(in_hand.values()))
        row_keys = whole_keys(rows, keys)
        ends = np.cumsum([len(batch) for batch in in_hand.values()])
        first_end = np.sort(row_keys[ends - 1])[0]
        ready = []
        for (stream, batch), end in zip(list(in_hand.items()), ends, strict=True):
            start = end - len(batch)
            count = int(row_keys[start:end].searchsorted(first_end, side="right"))
            ready.append(np.arange(start, start + count))
            if rest := batch[count:] or next(stream, None):
                in_hand[stream] = rest
            else:
                del in_hand[stream]
        positions = np.concatenate(ready)
        # NumPy's stable sort is a merge sort that finds sorted runs, so all that it does here is merge them.
        yield rows[positions[row_keys[positions].argsort(kind="stable")]]
    for stream, batch in in_hand.items():
        yield batch
        yield from stream
