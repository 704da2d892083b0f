"""From the logical plan to operators."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import singledispatch
from itertools import count
from typing import NamedTuple, TypeVar

from attrs import Factory, evolve, frozen

from minidb.kernel.executor.aggregate import HashAggregate
from minidb.kernel.executor.buffer import Buffer
from minidb.kernel.executor.filter import Filter
from minidb.kernel.executor.index_scan import Bound, IndexScan
from minidb.kernel.executor.joins.hash_join import HashJoin
from minidb.kernel.executor.joins.index_join import IndexJoin
from minidb.kernel.executor.joins.nested_loop import NestedLoop
from minidb.kernel.executor.limit import Limit
from minidb.kernel.executor.lock_rows import LockRows
from minidb.kernel.executor.operator import Context, Operator, Slot
from minidb.kernel.executor.ordering import SortKey
from minidb.kernel.executor.project import Project
from minidb.kernel.executor.project_set import ProjectSet
from minidb.kernel.executor.scan import SeqScan
from minidb.kernel.executor.sort import Sort
from minidb.kernel.executor.subplan import AnyPlan, ExistsPlan, OuterValue, ScalarPlan, SlotScan
from minidb.kernel.executor.values import Values
from minidb.kernel.executor.writing import Modify
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner import logical
from minidb.kernel.planner.access import TableRead, best_path, table_read
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import bare, conjuncts, equated, is_correlated
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.footprint import Footprint
from minidb.kernel.planner.join_order import Input, Joined, Method, plan_joins
from minidb.kernel.planner.logical import (
    Definition,
    Plan,
    Subquery,
    SubqueryKind,
    Variable,
    subqueries_in,
    variables_in,
)
from minidb.kernel.planner.parallel import parallelize
from minidb.kernel.planner.placing import placed
from minidb.kernel.planner.rules import rewrite
from minidb.kernel.types.integers import BIGINT

Call = TypeVar("Call", bound=Expression)
MOST_FOUND_AT_ONCE = 2**20


class Planned(NamedTuple):
    operator: Operator
    outputs: tuple[Variable, ...]
    """Those of its logical plan, in any order, and perhaps more."""


def optimize(plan: Plan, context: Context, parallel: bool, estimates: bool = False) -> Operator:
    """An operator that is ready to run in this context."""
    assert context.transaction is not None
    operator, footprint = choose_operators(plan, context, parallel, estimates)
    footprint.declare(context.transaction)
    return operator


def choose_operators(
    plan: Plan, context: Context, parallel: bool, estimates: bool = False
) -> tuple[Operator, Footprint]:
    """With `estimates`, each operator is marked with the rows that the planner expects of it."""
    plan = rewrite(plan, context)
    planner = Planner(context, Estimator(plan, context), parallel, estimates)
    operator = planner.exactly(plan)
    return parallelize(operator, context.settings) if parallel else operator, planner.footprint


@frozen
class Planner:
    context: Context
    estimator: Estimator
    parallel: bool
    estimates: bool
    outer: Mapping[Variable, Expression] = Factory(dict)
    """In a subquery that runs once for each case, what stands for the outer values."""
    subplan_numbers: Iterator[int] = Factory(lambda: count(1))
    footprint: Footprint = Factory(Footprint)

    @property
    def collator(self) -> Collator:
        return self.estimator.collator

    def exactly(self, plan: Plan) -> Operator:
        """An operator whose columns are the plan's outputs."""
        return self._project(self.choose(plan), plan.outputs, plan)

    def choose(self, plan: Plan, rows_wanted: int | None = None) -> Planned:
        """`rows_wanted` says that a LIMIT just above will read no more than that."""
        if isinstance(plan, logical.Join):
            return self._join(plan_joins(plan, self.estimator, self.context.settings), plan)
        if make_operator.dispatch(type(plan)) is not make_operator.__wrapped__:
            operator, outputs = make_operator(plan, self)
        elif isinstance(plan, logical.Scan | logical.Filter) and (read := table_read(plan)):
            operator, outputs = self._read(read), read.scan.columns
        elif isinstance(plan, logical.Unary):
            operator, outputs = self._unary(plan, rows_wanted)
        else:
            operator, outputs = self._source(plan), plan.outputs
        return Planned(self._marked(operator, plan), outputs)

    def _source(self, plan: Plan) -> Operator:
        match plan:
            case logical.Values():
                return Values(plan.map_expressions(lambda cell: self.placed([cell], (), logical.ONE_ROW)[0]).rows)
            case logical.SlotScan():
                return SlotScan(plan.slot)
        raise AssertionError(f"no operator for {plan}")

    def _unary(self, plan: logical.Unary, rows_wanted: int | None) -> Planned:
        below = plan.child
        child, inputs = planned = self.choose(below, _rows_read(plan) if isinstance(plan, logical.Limit) else None)
        match plan:
            case logical.Filter():
                return Planned(self._filter(planned, plan.conditions, below), inputs)
            case logical.Project():
                return Planned(self._project(planned, [item.expression for item in plan.columns], below), plan.outputs)
            case logical.ProjectSet():
                sets = self.calls(plan.calls, TableCall, inputs, below)
                return Planned(ProjectSet(child, sets), inputs + logical.variables(plan.calls))
            case logical.Aggregate():
                keys = self._keys([item.expression for item in plan.keys], inputs, below)
                calls = self.calls(plan.calls, AggregateCall, inputs, below)
                return Planned(HashAggregate(_buffered(child, plan.expressions), keys, calls), plan.outputs)
            case logical.Sort():
                return self._sort(planned, plan, rows_wanted)
            case logical.Limit():
                offset, limit = (item and self.placed([item], (), below)[0] for item in (plan.offset, plan.count))
                return Planned(Limit(child, offset, limit), inputs)
            case logical.LockRows():
                return Planned(self._lock_rows(planned, plan), inputs)
            case logical.Modify():
                rows = self._project(planned, below.outputs, below)
                return Planned(Modify(rows, plan.table, plan.deletes, plan.inserts), plan.outputs)
        raise AssertionError(f"no operator for {plan}")

    def _read(self, read: TableRead) -> Operator:
        scan, conditions = read
        self.footprint.read.append(scan.table)
        _, path = best_path(read, self.estimator, self.context.settings)
        if path is None:
            self.footprint.scanned.append(scan.table)
            operator: Operator = SeqScan(scan.table, scan.title, scan.row_mark)
            return self._filter(Planned(self._marked(operator, scan), scan.columns), conditions, scan)

        def values(expressions: Iterable[Expression]) -> tuple[Expression, ...]:
            return self.placed(expressions, (), logical.ONE_ROW)

        low, high = (
            bound and Bound(values([bound.expression])[0], bound.inclusive)
            for bound in (path.bound(">", ">="), path.bound("<", "<="))
        )
        equal = values(item.values[0] for item in path.equal)
        listed = values(value for item in path.last if item.operator == "in" for value in item.values)
        description = " AND ".join(map(str, path.conditions))
        operator = IndexScan(scan.table, path.index, equal, low, high, scan.title, description, scan.row_mark, listed)
        if path.search:
            operator = evolve(operator, equal=values(path.search.values), operator=path.search.operator)
        found = logical.filtered(scan, path.conditions)
        rest = [condition for condition in conditions if path.search or condition not in path.conditions]
        return self._filter(Planned(self._marked(operator, found), scan.columns), rest, found)

    def _filter(self, child: Planned, conditions: Sequence[Expression], below: Plan) -> Operator:
        """The conditions before the first correlated subquery go below its Buffer, which then holds fewer rows."""
        operator, inputs = child
        cheap = next((at for at, item in enumerate(conditions) if is_correlated(item)), len(conditions))
        for part in filter(None, (conditions[:cheap], conditions[cheap:])):
            operator = Filter(_buffered(operator, part), self.placed(part, inputs, below))
            operator = self._marked(operator, below := logical.filtered(below, part))
        return operator

    def _project(self, child: Planned, expressions: Sequence[Expression], below: Plan) -> Operator:
        """A projection that changes nothing is left out, which lets whole tuples travel on. Two become one
        if either only picks columns, since nothing is then computed twice.
        """
        operator, inputs = child
        if tuple(expressions) == inputs:
            return operator
        columns = self.placed(expressions, inputs, below)
        if isinstance(operator, Project) and (_only_picks(operator.columns) or _picks_each_once(columns)):
            columns, operator = tuple(_through(item, operator.columns) for item in columns), operator.child
        return self._marked(Project(_buffered(operator, expressions), columns), below)

    def _sort(self, child: Planned, plan: logical.Sort, limit: int | None) -> Planned:
        """Keys that are not input columns are computed below the sort, and ride along after the others."""
        collator, wanted = self.collator, [item.expression for item in plan.keys]
        extra = [key for key in dict.fromkeys(wanted) if key not in child.outputs]
        columns = [*child.outputs, *extra]
        keys = tuple(
            SortKey(columns.index(key), down, first, collator.order_type([key])) for key, down, first in plan.keys
        )
        sort = Sort(self._project(child, columns, plan.child), keys, collator.describe_order(plan.keys), limit)
        return Planned(sort, (*child.outputs, *(Variable(key.type, str(key)) for key in extra)))

    def _join(self, tree: Input | Joined, whole: Plan) -> Planned:
        if isinstance(tree, Input):
            return self.choose(tree.plan)
        left = self._join(tree.left, whole)
        if tree.path:
            read = table_read(tree.right.plan) if isinstance(tree.right, Input) else None
            assert read is not None
            self.footprint.read.append(read.scan.table)
            right_outputs = read.scan.columns
            rest = [*read.conditions, *(item for item in tree.conditions if item not in tree.path.conditions)]
        else:
            right = self._join(tree.right, whole)
            right_outputs = right.outputs
            sides = set(left.outputs), set(right.outputs)
            keys = _hash_keys(tree.conditions, *sides) if tree.method is Method.HASH else {}
            rest = [condition for condition in tree.conditions if condition not in keys]
        outputs = left.outputs + right_outputs
        left_types, right_types = (tuple(item.type for item in side) for side in (left.outputs, right_outputs))
        common = left.operator, tree.kind, self.placed(rest, outputs, whole), left_types, right_types
        operator: Operator
        if tree.path and read:
            probes = self.placed([item.values[0] for item in tree.path.equal], left.outputs, whole)
            scan, at_once = read.scan, int(MOST_FOUND_AT_ONCE / tree.fetched) + 1
            operator = IndexJoin(*common, scan.table, scan.title, tree.path.index, probes, scan.row_mark, at_once)
        elif keys:
            pairs = [self.collator.for_equality(*pair) for pair in keys.values()]
            left_keys = self.placed([pair[0] for pair in pairs], left.outputs, whole)
            right_keys = self.placed([pair[1] for pair in pairs], right.outputs, whole)
            operator = HashJoin(*common, right.operator, left_keys, right_keys)
        else:
            operator = NestedLoop(*common, right.operator)
        return Planned(evolve(operator, estimated_rows=tree.rows) if self.estimates else operator, outputs)

    def _lock_rows(self, child: Planned, plan: logical.LockRows) -> Operator:
        self.footprint.locked.extend(locked.table for locked in plan.tables)
        tables = plan.map_expressions(lambda ctid: self.placed([ctid], child.outputs, plan)[0]).tables
        return LockRows(child.operator, tables, plan.one_by_one)

    def calls(
        self, definitions: Sequence[Definition], kind: type[Call], inputs: Sequence[Variable], below: Plan
    ) -> tuple[Call, ...]:
        calls = self.placed([definition.expression for definition in definitions], inputs, below)
        return tuple(call for call in calls if isinstance(call, kind))

    def _keys(self, values: Sequence[Expression], inputs: Sequence[Variable], below: Plan) -> tuple[Expression, ...]:
        return self.placed(self.collator.for_grouping(values), inputs, below)

    def placed(
        self, expressions: Iterable[Expression], inputs: Sequence[Variable], below: Plan
    ) -> tuple[Expression, ...]:
        """`below` gives the rows that the expressions are evaluated for."""

        def elsewhere(node: Variable | Subquery) -> Expression:
            return self.outer[node] if isinstance(node, Variable) else self._subplan(node, below)

        collator = self.collator
        return tuple(placed(expression, inputs, collator, elsewhere) for expression in expressions)

    def _subplan(self, subquery: Subquery, below: Plan) -> Expression:
        plan, slot, number = subquery.plan, subquery.cases or Slot("one case"), next(self.subplan_numbers)
        self.estimator.slots[slot] = below
        if not subquery.cases and subquery.kind in (SubqueryKind.EXISTS, SubqueryKind.SCALAR):
            plan = logical.Limit(plan, Constant(BIGINT, 1 if subquery.kind is SubqueryKind.EXISTS else 2))
        outer = {item: OuterValue(item.type, slot, at, item.name) for at, item in enumerate(subquery.parameters)}
        operator = evolve(self, outer=outer).exactly(plan)
        if self.parallel and not subquery.parameters:
            operator = parallelize(operator, self.context.settings)
        reads = tuple(node.slot for node in plan.walk_with_subqueries() if isinstance(node, logical.SlotScan))
        flags = subquery.cases is not None, subquery.plan_volatility >= Volatility.VOLATILE
        common = subquery.type, operator, number, slot, len(subquery.operands), *flags, reads
        if subquery.test:
            inputs = subquery.operands + plan.outputs[1 if subquery.cases else 0 :]
            test = placed(subquery.test, inputs, self.collator)
            equalities = conjuncts(test) if subquery.kind is SubqueryKind.IN else []
            return AnyPlan(
                *common, test, tuple(item.arguments[0].type for item in equalities), arguments=subquery.arguments
            )
        build = ExistsPlan if subquery.kind is SubqueryKind.EXISTS else ScalarPlan
        return build(*common, arguments=subquery.arguments, span=subquery.span)

    def _marked(self, operator: Operator, plan: Plan) -> Operator:
        if self.estimates and operator.estimated_rows is None:
            return evolve(operator, estimated_rows=self.estimator.rows(plan))
        return operator


@singledispatch
def make_operator(plan: Plan, planner: Planner) -> Planned:
    """Extension point: a feature registers a function here that makes the operator for a logical node of its own."""
    raise TypeError(f"no operator for a {type(plan).__name__}")


def _rows_read(plan: logical.Limit) -> int | None:
    match plan.count, plan.offset or Constant(BIGINT, 0):
        case Constant(value=int(limit)), Constant(value=int(offset)):
            return limit + offset
    return None


def _buffered(operator: Operator, expressions: Iterable[Expression]) -> Operator:
    if any(subquery.cases for subquery in subqueries_in(expressions)):
        return Buffer(operator, estimated_rows=operator.estimated_rows)
    return operator


def _only_picks(columns: Sequence[Expression]) -> bool:
    return all(isinstance(bare(column), InputColumn) for column in columns)


def _picks_each_once(columns: Sequence[Expression]) -> bool:
    return _only_picks(columns) and len(set(map(bare, columns))) == len(columns)


def _through(expression: Expression, picked: Sequence[Expression]) -> Expression:
    if isinstance(expression, InputColumn):
        return picked[expression.index]
    return expression.map_arguments(lambda argument: _through(argument, picked))


def _hash_keys(
    conditions: Sequence[Expression], left: set[Variable], right: set[Variable]
) -> dict[Expression, tuple[Expression, Expression]]:
    """The equalities that have a left side and a right side, each with those two."""

    def sides_read(expression: Expression) -> tuple[bool, bool]:
        variables = variables_in([expression])
        return not left.isdisjoint(variables), not right.isdisjoint(variables)

    pairs = ((condition, pair) for condition in conditions if (pair := equated(condition)))
    return {
        condition: (first, second)
        for condition, pair in pairs
        for first, second in (pair, pair[::-1])
        if (sides_read(first), sides_read(second)) == ((True, False), (False, True))
    }
