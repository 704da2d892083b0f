"""Parallel plans: where to put a Gather.

Everything below a Gather runs in every worker, and each worker scans its own share of the table's pages. A filter or a
projection looks at one row at a time, so it can go below. The Gather is put as high as possible, so that the workers do
most of the work and send few rows. An aggregate runs in the workers too, and the leader merges their results:

    Aggregate                      Finalize Aggregate          in the leader
      Filter               ->        Gather
        Seq Scan                       Partial Aggregate       in each worker
                                         Filter
                                           Parallel Seq Scan

Joins always run in the leader. So do sorts, unless the feature `gather_merge` is there.
"""

from collections.abc import Callable
from functools import partial, singledispatch

from attrs import evolve

from minidb.kernel.executor.batches.aggregate import HashAggregate, Stage
from minidb.kernel.executor.batches.operators import Filter, Project
from minidb.kernel.executor.batches.project_set import ProjectSet
from minidb.kernel.executor.batches.scans import ParallelSeqScan, SeqScan
from minidb.kernel.executor.batches.sort import Sort
from minidb.kernel.executor.operator import Operator
from minidb.kernel.expressions.nodes import FunctionCall, find_all
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parallel.gather import Gather
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap

WORKER_CHECKS: list[Callable[[Operator], bool]] = []
"""Extension point: a part of a plan is sent to the workers only if each of these functions returns True for it."""


@singledispatch
def parallelize(plan: Operator, settings: Settings, rows_are_kept: bool = False) -> Operator:
    """Extension point: add a Gather above each scan of a large table.

    `rows_are_kept` says that an operator above, such as a join, keeps most of the rows. It can point into the table's
    pages, but it would have to copy rows that came from a worker. So workers then run only aggregates.
    """
    if heap := heap_to_share(plan, settings):
        gather = partial(Gather, heap=heap, workers=settings.max_parallel_workers_per_gather, estimate=plan.estimate)
        match plan:
            case HashAggregate() if plan.can_merge:
                in_workers = with_parallel_scan(evolve(plan, stage=Stage.PARTIAL))
                return evolve(plan, child=gather(in_workers), stage=Stage.FINALIZE)
            case Project() if _keeps_most_bytes(plan, heap):
                pass  # whole tuples cross the queue without a copy (idea 1), so the leader picks the columns
            case SeqScan() | Filter() | Project() | ProjectSet() if settings.debug_parallel_query or not rows_are_kept:
                return gather(with_parallel_scan(plan))
    return plan.map_children(lambda child: parallelize(child, settings, rows_are_kept or plan.keeps_input_rows))


def heap_to_share(plan: Operator, settings: Settings, size_factor: int = 1) -> Heap | None:
    """Return the heap that `plan` scans, if it is large enough and workers could each run the plan on some pages.

    Except for an aggregate or a sort at its top, the plan must look at one row at a time. It must not need the session
    or run a subquery, because a worker cannot.
    """
    scan = plan.child if isinstance(plan, HashAggregate | Sort) else plan
    while isinstance(scan, Filter | Project | ProjectSet):
        scan = scan.child
    if not isinstance(scan, SeqScan) or scan.row_mark or not settings.max_parallel_workers_per_gather:
        return None
    heap = scan.table.heap
    if heap.size < settings.min_parallel_table_scan_size * size_factor and not settings.debug_parallel_query:
        return None

    expressions = [expression for operator in plan.walk() for expression in operator.expressions]
    needs_session = any("session" in call.function.extras for call in find_all(FunctionCall, expressions))
    if needs_session or any(expression.volatility >= Volatility.LEADER_ONLY for expression in expressions):
        return None
    return heap if all(check(with_parallel_scan(plan)) for check in WORKER_CHECKS) else None


def with_parallel_scan(plan: Operator) -> Operator:
    if isinstance(plan, SeqScan):
        return ParallelSeqScan(plan.title, plan.table.name, estimate=plan.estimate)
    return plan.map_children(with_parallel_scan)


def _keeps_most_bytes(plan: Project, heap: Heap) -> bool:
    """Whether a projection only picks stored columns, which make up more than half of each tuple."""
    source = plan.child
    while isinstance(source, Filter):
        source = source.child
    if not heap.pages or not isinstance(source, SeqScan) or plan.picks is None:
        return False
    widths = [attribute.width for attribute in heap.pages[-1].layout.attributes]
    return 2 * sum(widths[position] for position in set(plan.picks)) > sum(widths)
