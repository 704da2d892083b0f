"""Gather and Gather Merge: the operators that run the plan below them in several processes.

To its parent, a Gather is an ordinary source of batches. The operators below it do not know that they run in parallel.
Textbooks call this the *exchange* operator, and planner/parallel.py decides where a plan gets one.

The two kinds differ in the order of their rows:

    worker 0 gives    1 4 5           Gather          1 4 2 3 5 6     as the rows happen to arrive
    worker 1 gives    2 3 6           Gather Merge    1 2 3 4 5 6     each worker's rows must be sorted
"""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from attrs import frozen

from minidb.kernel.executor.batches.sort import SortKey, sort_key_parts
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parallel.leader import launch_workers
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.batch import Batch, combine
from minidb.kernel.types.column import Array


@frozen(eq=False)
class Gather(Operator):
    child: Operator
    heap: Heap
    """The pages to share out to the Parallel Seq Scan at the bottom of `child`."""
    workers: int

    reuses_memory = True  # a batch lies in a worker's ring, and the worker will overwrite it

    def batches(self, context: Context) -> Iterator[Batch]:
        """Read the workers' rows first, because a worker with a full ring stands idle. Scan only if there are none."""
        with launch_workers(self, self.heap, self.workers, context) as leader:
            own_batches = leader.own_batches()
            yield from islice(own_batches, 1)  # the workers are still starting, so there is nothing to read yet
            while leader.has_running_workers or leader.has_filled_buffers:
                leader.listen(wait=False)
                if leader.has_filled_buffers:
                    for worker in leader.workers:
                        while worker.filled:
                            yield from leader.read_buffer(worker)
                elif batch := next(own_batches, None):
                    yield batch
                elif not leader.has_filled_buffers:  # our own scan listens too, so look again
                    leader.listen(wait=leader.has_running_workers)
            yield from own_batches

    def explain(self) -> list[str]:
        return ["Gather", f"Workers Planned: {self.workers}"]


@frozen(eq=False)
class GatherMerge(Gather):
    """Each worker sorts its own share, and the leader merges the sorted streams."""

    keys: tuple[SortKey, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        with launch_workers(self, self.heap, self.workers, context) as leader:
            streams = [leader.worker_batches(worker) for worker in leader.workers]
            # Merging is enough work for the leader, so it scans and sorts only if it got no workers.
            yield from merge(streams or [leader.own_batches()], self.keys)

    def explain(self) -> list[str]:
        return ["Gather Merge", f"Workers Planned: {self.workers}"]


def merge(streams: Sequence[Iterator[Batch]], keys: Sequence[SortKey]) -> Iterator[Batch]:
    """Merge sorted streams, a batch at a time.

    Look at the current batch of each stream, and find the smallest of their last keys. No row that is still to come can
    be smaller than that, so all the rows up to it can go out. Below, that key is 5, and so 6 has to wait.

    >>> from minidb.kernel.types.batch import Columns
    >>> from minidb.kernel.types.integers import INTEGER
    >>> streams = [iter([Columns([INTEGER.column(values)], 3)]) for values in ([1, 4, 5], [2, 3, 6])]
    >>> [batch.column(0).to_list() for batch in merge(streams, [SortKey(0)])]
    [[1, 2, 3, 4, 5], [6]]
    """
    current = {stream: batch for stream in streams if (batch := next(stream, None))}
    while len(current) > 1:
        rows = combine(list(current.values()))  # this copies them, so the streams are free to move on
        row_keys = _whole_keys(rows, keys)
        ends = np.cumsum([len(batch) for batch in current.values()])
        safe_key = np.sort(row_keys[ends - 1])[0]

        ready = []
        for (stream, batch), end in zip(list(current.items()), ends, strict=True):
            start = end - len(batch)
            count = int(row_keys[start:end].searchsorted(safe_key, side="right"))
            ready.append(np.arange(start, start + count))
            if rest := batch[count:] or next(stream, None):
                current[stream] = rest
            else:
                del current[stream]

        positions = np.concatenate(ready)
        # NumPy's stable sort is a merge sort that finds sorted runs, so all that it does here is merge them.
        yield rows[positions[row_keys[positions].argsort(kind="stable")]]

    for stream, batch in current.items():  # the last stream has nothing to be merged with
        yield batch
        yield from stream


def _whole_keys(batch: Batch, keys: Sequence[SortKey]) -> Array:
    """Return each row's normalized key as one value. Big-endian words, laid end to end, compare as a byte string.

    >>> from minidb.kernel.types.batch import Columns
    >>> from minidb.kernel.types.integers import INTEGER
    >>> rows = Columns([INTEGER.column([2, 1, 1]), INTEGER.column([0, 9, 8])], 3)
    >>> _whole_keys(rows, [SortKey(0), SortKey(1)]).argsort()
    array([2, 1, 0])
    """
    parts = list(sort_key_parts(batch, keys))
    table = np.empty((len(batch), len(parts)), ">u8")
    for index, part in enumerate(parts):
        table[:, index] = part.of(slice(None))
    if len(parts) == 1:
        return table[:, 0].astype(np.uint64)  # numbers compare faster than strings
    return table.view(f"S{8 * len(parts)}")[:, 0]
