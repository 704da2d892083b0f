"""Parallel plans: where to put a Gather.

Everything below a Gather runs in every worker, and each worker scans its own share of the table's pages. A filter or a
projection looks at one row at a time, so it can go below. The Gather is put as high as possible, so that the workers do
most of the work and send few rows. An aggregate or a sort runs in the workers too, and the leader merges their results:

    Aggregate                      Finalize Aggregate          in the leader
      Filter               ->        Gather
        Seq Scan                       Partial Aggregate       in each worker
                                         Filter
                                           Parallel Seq Scan

Joins always run in the leader.
"""

from collections.abc import Callable

from attrs import evolve

from minidb.kernel.executor.batches.aggregate import HashAggregate, Stage
from minidb.kernel.executor.batches.joins import Join
from minidb.kernel.executor.batches.operators import Filter, Project
from minidb.kernel.executor.batches.project_set import ProjectSet
from minidb.kernel.executor.batches.scans import ParallelSeqScan, SeqScan
from minidb.kernel.executor.batches.sort import Sort
from minidb.kernel.executor.operator import Operator
from minidb.kernel.expressions.nodes import FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parallel.gather import Gather, GatherMerge
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap

MERGE_PENALTY = 8
"""A table must be this many times larger before workers are used only to sort it. While it fits in the processor's
cache, merging all its rows costs the leader as much as sorting them."""

WORKER_CHECKS: list[Callable[[Operator], bool]] = []
"""Extension point: a part of a plan is sent to the workers only if each of these functions returns True for it."""


def parallelize(plan: Operator, settings: Settings, rows_are_kept: bool = False) -> Operator:
    """Add a Gather above each scan of a large table.

    `rows_are_kept` says that an operator above, such as a join, keeps most of the rows. It can point into the table's
    pages, but it would have to copy rows that came from a worker. So workers then run only aggregates and sorts.
    """
    only_sorts = isinstance(plan, Sort) and plan.limit is None and isinstance(plan.child, SeqScan)
    smallest = settings.min_parallel_table_scan_size * (MERGE_PENALTY if only_sorts else 1)
    workers = settings.max_parallel_workers_per_gather
    heap = _scanned_heap(plan.child if isinstance(plan, HashAggregate | Sort) else plan)

    if workers and heap and (heap.size >= smallest or settings.debug_parallel_query) and _may_run_in_workers(plan):
        estimate = plan.estimate
        match plan:
            case HashAggregate() if plan.can_merge:
                partial = evolve(plan, child=_with_parallel_scan(plan.child), stage=Stage.PARTIAL)
                return evolve(plan, child=Gather(partial, heap, workers, estimate=estimate), stage=Stage.FINALIZE)
            case Sort() if plan.limit is not None or not any(key.collated for key in plan.keys):
                # To merge all the rows under a collation, the leader would have to make every collation key again.
                return GatherMerge(_with_parallel_scan(plan), heap, workers, plan.keys, estimate=estimate)
            case Project() if _keeps_most_bytes(plan, heap):
                pass  # whole tuples cross the queue without a copy (idea 1), so the leader picks the columns
            case SeqScan() | Filter() | Project() | ProjectSet() if settings.debug_parallel_query or not rows_are_kept:
                return Gather(_with_parallel_scan(plan), heap, workers, estimate=estimate)

    rows_are_kept = rows_are_kept or only_sorts or isinstance(plan, Join) or plan.keeps_input_rows
    return plan.map_children(lambda child: parallelize(child, settings, rows_are_kept))


def _scanned_heap(plan: Operator) -> Heap | None:
    """Return the heap that `plan` scans, if all that it does can be done for each page separately."""
    match plan:
        case SeqScan(row_mark=None):
            return plan.table.heap
        case Filter() | Project() | ProjectSet():
            return _scanned_heap(plan.child)
    return None


def _may_run_in_workers(plan: Operator) -> bool:
    """A worker has no session, and cannot run a subquery."""
    expressions = [expression for operator in plan.walk() for expression in operator.expressions]
    if any(expression.volatility >= Volatility.LEADER_ONLY for expression in expressions):
        return False
    calls = [node for expression in expressions for node in expression.walk() if isinstance(node, FunctionCall)]
    if any("session" in call.function.extras for call in calls):
        return False
    return all(check(_with_parallel_scan(plan)) for check in WORKER_CHECKS)


def _with_parallel_scan(plan: Operator) -> Operator:
    if isinstance(plan, SeqScan):
        return ParallelSeqScan(plan.title, plan.table.name, estimate=plan.estimate)
    return plan.map_children(_with_parallel_scan)


def _keeps_most_bytes(plan: Project, heap: Heap) -> bool:
    """Whether a projection only picks stored columns, which make up more than half of each tuple."""
    source = plan.child
    while isinstance(source, Filter):
        source = source.child
    if not heap.pages or not isinstance(source, SeqScan) or plan.picks is None:
        return False
    widths = [attribute.width for attribute in heap.pages[-1].layout.attributes]
    return 2 * sum(widths[position] for position in set(plan.picks)) > sum(widths)
