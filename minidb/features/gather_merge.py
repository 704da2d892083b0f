"""Gather Merge: a sort in parallel. Each worker sorts its own share, and the leader merges the sorted streams.

    Sort                     Gather Merge                 1 2 3 4 5 6         in the leader
      Seq Scan       ->        Sort                       1 4 5 and 2 3 6     in each worker
                                 Parallel Seq Scan

The feature registers the operator Sort with `parallelize`.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve, frozen

from minidb.kernel.executor.batches.scans import SeqScan
from minidb.kernel.executor.batches.sort import Sort, SortKey, sort_key_parts
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parallel.gather import Gather
from minidb.kernel.parallel.leader import Leader, Worker, launch_workers
from minidb.kernel.planner.parallel import heap_to_share, parallelize, with_parallel_scan
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, combine

MERGE_PENALTY = 8
"""A table must be this many times larger before workers are used only to sort it. While it fits in the processor's
cache, merging all its rows costs the leader as much as sorting them."""


@parallelize.register
def _parallel_sort(plan: Sort, settings: Settings, rows_are_kept: bool = False) -> Operator:
    """A sort of all the rows under a collation stays in the leader, which would have to make every key again."""
    only_sorts = plan.limit is None and isinstance(plan.child, SeqScan)
    heap = heap_to_share(plan, settings, MERGE_PENALTY if only_sorts else 1)
    if heap and (plan.limit is not None or not any(key.collated for key in plan.keys)):
        workers = settings.max_parallel_workers_per_gather
        return GatherMerge(with_parallel_scan(plan), heap, workers, plan.keys, estimate=plan.estimate)
    return evolve(plan, child=parallelize(plan.child, settings, rows_are_kept or only_sorts))


@frozen(eq=False)
class GatherMerge(Gather):
    keys: tuple[SortKey, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        with launch_workers(self, self.heap, self.workers, context) as leader:
            streams = [_batches_of(worker, leader) for worker in leader.workers]
            # Merging is enough work for the leader, so it scans and sorts only if it got no workers.
            yield from merge(streams or [leader.own_batches()], self.keys)

    def explain(self) -> list[str]:
        return ["Gather Merge", f"Workers Planned: {self.workers}"]


def _batches_of(worker: Worker, leader: Leader) -> Iterator[Batch]:
    """Yield all the batches of one worker, waiting for them if need be."""
    while worker.filled or not worker.done:
        if worker.filled:
            yield from leader.read_buffer(worker)
        else:
            leader.listen(wait=True)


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
