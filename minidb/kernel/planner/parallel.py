"""Where a Gather goes: as high above the scan of a large table as it can.

Filters and projections look at one row at a time, so every process can run them on its own pages. An aggregate or
a sort on top of those runs in every process too, and the leader merges the results.
"""

import pickle

from attrs import evolve

from minidb.kernel.executor.aggregate import HashAggregate, Stage
from minidb.kernel.executor.filter import Filter
from minidb.kernel.executor.joins.join import Join
from minidb.kernel.executor.operator import Operator
from minidb.kernel.executor.project import Project
from minidb.kernel.executor.project_set import ProjectSet
from minidb.kernel.executor.scan import ParallelSeqScan, SeqScan
from minidb.kernel.executor.sort import Sort
from minidb.kernel.expressions.nodes import Cast, FunctionCall
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.on_demand import change_count
from minidb.kernel.parallel.gather import Gather
from minidb.kernel.parallel.gather_merge import GatherMerge
from minidb.kernel.settings import Settings
from minidb.kernel.storage.heap import Heap

MERGE_PENALTY = 8
"""While a table is small enough to sort in the processor's cache, merging every row costs as much as sorting it."""


def parallelize(plan: Operator, settings: Settings, in_place: bool = False) -> Operator:
    """With `in_place`, workers only run aggregates and sorts. That is so under a join or a sort of a whole table, which
    keep most rows, and can point into the pages where they would have to copy out of a queue.
    """
    workers = settings.max_parallel_workers_per_gather
    heap = _heap_under(plan.child if isinstance(plan, HashAggregate | Sort) else plan)
    only_sorts = isinstance(plan, Sort) and plan.limit is None and isinstance(plan.child, SeqScan)
    smallest = settings.min_parallel_table_scan_size * (MERGE_PENALTY if only_sorts else 1)
    is_large = heap and (settings.debug_parallel_query or heap.size >= smallest)
    if workers and heap and is_large and _is_safe_in_workers(plan) and _can_travel(plan):
        match plan:
            case HashAggregate() if plan.can_merge:
                partial = evolve(plan, child=_shared_scan(plan.child), stage=Stage.PARTIAL)
                gather = Gather(partial, heap, workers, estimated_rows=plan.estimated_rows)
                return evolve(plan, child=gather, stage=Stage.FINALIZE)
            case Sort() if plan.limit is not None or not any(key.collated for key in plan.keys):
                # To merge every row under a collation, the leader would have to make every key again.
                return GatherMerge(_shared_scan(plan), heap, workers, plan.keys, estimated_rows=plan.estimated_rows)
            case Project() if _keeps_most_bytes(plan, heap):
                pass  # whole tuples cross the queue without a copy, so pick the columns afterwards
            case SeqScan() | Filter() | Project() | ProjectSet() if settings.debug_parallel_query or not in_place:
                return Gather(_shared_scan(plan), heap, workers, estimated_rows=plan.estimated_rows)
    in_place |= only_sorts or isinstance(plan, Join) or plan.keeps_input_rows
    return plan.map_children(lambda child: parallelize(child, settings, in_place))


def _heap_under(plan: Operator) -> Heap | None:
    """The heap that `plan` scans, if all that it does can be done page by page."""
    match plan:
        case SeqScan(row_mark=None):
            return plan.table.heap
        case Filter() | Project() | ProjectSet():
            return _heap_under(plan.child)
    return None


def _is_safe_in_workers(plan: Operator) -> bool:
    expressions = [expression for node in plan.walk() for expression in node.expressions]
    calls = (node for expression in expressions for node in expression.walk() if isinstance(node, FunctionCall))
    needs_session = any("session" in call.function.extras for call in calls)
    return not needs_session and all(expression.volatility < Volatility.LEADER_ONLY for expression in expressions)


def _can_travel(plan: Operator) -> bool:
    """All of minidb's own code can. An extension's stays in the leader if it will not be pickled."""
    if not change_count():
        return True
    nodes = (node for operator in plan.walk() for expression in operator.expressions for node in expression.walk())
    if any(isinstance(node, Cast) and not node.type.is_parsed_in_workers for node in nodes):
        return False
    try:
        return bool(pickle.dumps(_shared_scan(plan)))
    except Exception:  # an object may raise anything in refusing
        return False


def _shared_scan(plan: Operator) -> Operator:
    if isinstance(plan, SeqScan):
        return ParallelSeqScan(plan.title, plan.table.name, estimated_rows=plan.estimated_rows)
    return plan.map_children(_shared_scan)


def _keeps_most_bytes(plan: Project, heap: Heap) -> bool:
    """Whether a projection only picks stored columns, and more than half of each tuple."""
    source = plan.child
    while isinstance(source, Filter):
        source = source.child
    if not heap.pages or not isinstance(source, SeqScan) or (picked := plan.picks) is None:
        return False
    sizes = [attribute.width for attribute in heap.pages[-1].layout.attributes]
    return 2 * sum(sizes[index] for index in set(picked)) > sum(sizes)
