"""Gather: run the plan below in several processes, and pass on their rows as they come.

Reading comes first, because a worker with a full ring stands idle. Only when no buffer is filled does the leader
scan a page itself.
"""

from collections.abc import Iterator
from itertools import islice

from attrs import frozen

from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.parallel.leader import working_crew
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.batch import Batch


@frozen(eq=False)
class Gather(Operator):
    child: Operator
    heap: Heap
    """The pages to share out to the Parallel Seq Scan at the bottom of `child`."""
    workers: int

    @property
    def reuses_memory(self) -> bool:
        return True

    def batches(self, context: Context) -> Iterator[Batch]:
        with working_crew(self, self.child, self.heap, self.workers, context) as crew:
            own = crew.leader_batches()
            yield from islice(own, 1)  # while the workers get going
            while not all(member.is_drained for member in crew.members):
                crew.listen(wait=False)
                if ready := [member for member in crew.members if member.filled]:
                    for member in ready:
                        while member.filled:
                            yield from member.read_buffer()
                elif batch := next(own, None):
                    yield batch
                elif not any(member.filled for member in crew.members):
                    crew.listen(wait=not all(member.done for member in crew.members))
            yield from own

    def explain(self) -> list[str]:
        return ["Gather", f"Workers Planned: {self.workers}"]
