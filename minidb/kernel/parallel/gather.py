"""Gather: the operator that runs the plan below it in several processes.

To its parent, a Gather is an ordinary source of batches. The operators below it do not know that they run in parallel.
Textbooks call this the *exchange* operator, and planner/parallel.py decides where a plan gets one.

The rows come in whatever order they happen to arrive. The feature `gather_merge` adds a kind that keeps them sorted.

    worker 0 gives    1 4 5
    worker 1 gives    2 3 6           Gather gives, perhaps    1 4 2 3 5 6
"""

from collections.abc import Iterator
from itertools import islice

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parallel.leader import launch_workers
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.batch import Batch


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
