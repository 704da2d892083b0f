"""Choosing the executor for a plan, and turning a plan into row operators.

The planner makes one physical plan, whose nodes are the batch executor's operators. A statement runs in the row
executor if both of these hold:

1. Every node of the plan has a row operator. There is none for sorting or grouping, for example. This is decided
   once, when the plan is made.
2. The plan will read only a few rows. This is decided each time that the plan runs, because a prepared plan may be
   given a wider range of keys than last time, or its table may have grown. The row count is an upper bound and not a
   guess, so a large job never ends up in the row executor.
"""

from collections.abc import Iterator, Sequence
from functools import singledispatch
from itertools import islice

from attrs import frozen

from minidb.kernel.executor import explain
from minidb.kernel.executor.batches.joins import IndexJoin, Join, JoinKind, NestedLoop
from minidb.kernel.executor.batches.operators import Filter, Limit, Project, Values
from minidb.kernel.executor.batches.scans import IndexScan, SeqScan
from minidb.kernel.executor.lock_rows import LockRows
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.executor.rows import operators, scans, writes
from minidb.kernel.executor.rows.expressions import compile_all, compile_conditions, compile_expression, needs_batch
from minidb.kernel.executor.rows.operators import RowOperator, Source
from minidb.kernel.executor.rows.scans import FEW_ROWS
from minidb.kernel.executor.writing import Modify
from minidb.kernel.expressions.nodes import Constant, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.batch import BATCH_ROWS, Batch, Row, RowBatch
from minidb.kernel.types.identifiers import XID
from minidb.kernel.types.integers import BIGINT

MOST_RANGES = 8
"""More key ranges than this are searched faster all at once."""
MOST_EXPRESSION_NODES = 1_000
"""A plan with more than this is not a short statement, and is not worth compiling."""


class NeedsBatchesError(Exception):
    """Some part of a plan must be left to the batch executor."""


@frozen(eq=False)
class RowPlan(Operator):
    """A plan that both executors can run. To the session it looks like any other plan, because it yields batches."""

    batch_plan: Operator
    root: RowOperator
    sources: list[Source]
    types: Sequence[SqlType]
    """The types of the result's columns."""
    row_limit: int
    """The most rows for which the row executor is chosen."""
    batch_rows: int
    """How many rows it passes on together. A cursor must not lock a row before that row is fetched."""
    has_side_effects: bool
    """Whether one of its expressions might do more than give a value, as `nextval` and a user's function do."""

    def is_small(self, context: Context) -> bool:
        """Say whether the row executor should run it now. A join may pair all the rows of its sources."""
        if context.settings.debug_row_executor:
            return True
        most_rows = 1
        for source in self.sources:
            most_rows *= source.most_rows(context) or 1
        return most_rows <= self.row_limit

    def batches(self, context: Context) -> Iterator[Batch]:
        if not self.is_small(context):
            yield from self.batch_plan.batches(context)
            return
        rows = self.root.rows(context)
        while some_rows := list(islice(rows, self.batch_rows)):
            yield RowBatch(some_rows, self.types, is_last=len(some_rows) < self.batch_rows)


def with_row_executor(plan: Operator, fields: Sequence[Field] | None, context: Context) -> Operator:
    """Return a `RowPlan` if the row executor can run the plan, and otherwise the plan itself."""
    if not context.settings.enable_row_executor:
        return plan
    types = [field.type for field in fields or ()]
    try:
        return row_plan(plan, types, context)
    except NeedsBatchesError:
        return plan


def row_plan(plan: Operator, types: Sequence[SqlType], context: Context) -> RowPlan:
    """Make the row operators for a plan, or raise NeedsBatchesError."""
    nodes = list(plan.walk())
    for node in nodes:
        if type(node) not in row_operator.registry:  # a subclass may behave differently, so it needs its own entry
            raise NeedsBatchesError
        is_long_scan = isinstance(node, SeqScan) and node.table.heap.version_count > FEW_ROWS
        if is_long_scan and not context.settings.debug_row_executor:  # it is too large already, so do not compile it
            raise NeedsBatchesError

    expressions = [expression for node in nodes for expression in node.expressions]
    if sum(expression.size for expression in expressions) > MOST_EXPRESSION_NODES:
        raise NeedsBatchesError
    parts = [part for expression in expressions for part in expression.walk()]
    if XID in types or any(part.type is XID for part in parts):  # the row scans leave out xmin and xmax
        raise NeedsBatchesError

    row_limit = FEW_ROWS
    uses_batches = any(needs_batch(part) for part in parts)
    if uses_batches:
        row_limit = 1  # such an expression pays the fixed cost of a batch for every row
    if any(isinstance(node, Modify) and not node.deletes for node in nodes):
        row_limit = 1  # inserted as a batch, rows share one page, but one by one they may each need a wider page
    root = row_operator(plan)
    sources = [operator for operator in root.walk() if isinstance(operator, Source)]
    locks_lazily = any(isinstance(node, LockRows) and node.one_by_one for node in nodes)
    has_side_effects = uses_batches or any(each.volatility >= Volatility.VOLATILE for each in expressions)
    return RowPlan(plan, root, sources, types, row_limit, 1 if locks_lazily else BATCH_ROWS, has_side_effects)


def executor_name(plan: Operator, context: Context) -> str:
    """Say, for EXPLAIN, which executor would run the plan now."""
    return "row" if isinstance(plan, RowPlan) and plan.is_small(context) else "batch"


@singledispatch
def row_operator(plan: Operator) -> RowOperator:
    """Extension point: return the row operator for a plan node. A node that has none runs in batches."""
    raise NeedsBatchesError


@row_operator.register
def _values(plan: Values) -> RowOperator:
    lines = [line for line in plan.rows if isinstance(line, tuple)]
    if len(lines) < len(plan.rows):  # the parser has put some of the rows into columns already
        raise NeedsBatchesError
    return operators.Values(tuple(map(compile_all, lines)))


@row_operator.register
def _seq_scan(plan: SeqScan) -> RowOperator:
    return scans.SeqScan(plan.table, plan.row_mark)


@row_operator.register
def _index_scan(plan: IndexScan) -> RowOperator:
    if len(plan.ranges) > MOST_RANGES or any(each.index.kind != "btree" for each in plan.ranges):
        raise NeedsBatchesError
    return _key_lookup(plan) or scans.IndexScan(plan.table, plan.row_mark, compile_all(plan.ranges))


def _key_lookup(plan: IndexScan | IndexJoin) -> scans.KeyLookup | None:
    """Return None, unless the plan searches for one whole key of a unique index."""
    first, *others = plan.ranges
    if others or not first.is_unique_key:
        return None
    return scans.KeyLookup(plan.table, plan.row_mark, first.index, compile_all(first.arguments))


@row_operator.register
def _filter(plan: Filter) -> RowOperator:
    return operators.Filter(row_operator(plan.child), compile_conditions(plan.conditions))


@row_operator.register
def _project(plan: Project) -> RowOperator:
    if isinstance(plan.child, Values) and plan.child.rows == ((),):  # with no FROM, the columns are the one row
        return operators.Values((compile_all(plan.columns),))
    return operators.Project(row_operator(plan.child), compile_all(plan.columns))


@row_operator.register
def _limit(plan: Limit) -> RowOperator:
    null = Constant(BIGINT, None)  # a missing LIMIT or OFFSET means the same as NULL
    return operators.Limit(row_operator(plan.child), *compile_all([plan.offset or null, plan.count or null]))


@row_operator.register
def _nested_loop(plan: NestedLoop) -> RowOperator:
    outer, inner = row_operator(plan.left), row_operator(plan.right)
    return operators.NestedLoop(outer, compile_conditions(plan.conditions), _padding(plan), inner)


@row_operator.register
def _index_join(plan: IndexJoin) -> RowOperator:
    """Only a whole unique key is sure to find few rows for each outer row."""
    inner = _key_lookup(plan)
    if inner is None:
        raise NeedsBatchesError
    return scans.IndexNestedLoop(row_operator(plan.left), compile_conditions(plan.conditions), _padding(plan), inner)


def _padding(plan: Join) -> Row | None:
    if plan.kind not in (JoinKind.INNER, JoinKind.LEFT):
        raise NeedsBatchesError
    return (None,) * len(plan.right_types) if plan.kind.keeps_left else None


@row_operator.register
def _lock_rows(plan: LockRows) -> RowOperator:
    if any(isinstance(operator, Join) for operator in plan.walk()):  # a join could give one version several times
        raise NeedsBatchesError
    (locked,) = plan.tables
    return writes.LockRows(row_operator(plan.child), compile_expression(locked.expression), locked)


@row_operator.register
def _modify(plan: Modify) -> RowOperator:
    child, table = row_operator(plan.child), plan.table
    if not plan.inserts:
        return writes.Delete(child, table, checks=())
    if table.generated:
        raise NeedsBatchesError
    checks = tuple((check, compile_expression(check.condition)) for check in table.row_constraints)
    if not plan.deletes:
        return writes.Insert(child, table, checks)
    return writes.Update(child, table, checks, tuple(table.key_positions - _columns_kept(plan)))


def _columns_kept(update: Modify) -> set[int]:
    """Return the positions of the columns that an UPDATE takes straight from the old version."""
    match update.child:
        case LockRows(child=Project(child=IndexScan() | SeqScan(), columns=columns)):
            return {at for at, column in enumerate(columns) if isinstance(column, InputColumn) and column.index == at}
    return set()


@row_operator.register
def _measured(plan: explain.Measured) -> RowOperator:
    return Measured(row_operator(plan.child), plan.number)


@frozen(eq=False)
class Measured(RowOperator):
    """Count and time the rows of another operator, for EXPLAIN ANALYZE."""

    child: RowOperator
    number: int

    def rows(self, context: Context) -> Iterator[Row]:
        return explain.measure(self.child.rows(context), lambda row: 1, self.number, context)
