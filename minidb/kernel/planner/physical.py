"""The physical plan: an operator for each node of the logical plan.

`choose_operators` is the whole planner. Its main step is `make_operator`, which has a case for each kind of node and
reaches the node's input through `Planner.choose`. Most nodes have just one possible operator. A scan and a join have
several, so for those it asks `best_path` and `best_join` which is cheapest.

The operators are those of executor/batches, so `logical.Filter` becomes `operators.Filter`. If the plan is small, the
session hands it to the row executor later.

On the way, each expression is *placed*. A logical expression names its columns by variables, but an operator finds
them by position. Over an input with the columns (id, name, age), the variable `age` becomes "column 2".
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import singledispatch
from itertools import count, takewhile
from typing import NamedTuple, TypeVar

from attrs import Factory, evolve, frozen

from minidb.kernel.catalog.table import Table
from minidb.kernel.executor.batches import aggregate, joins, operators, project_set, scans, sort
from minidb.kernel.executor.batches.subqueries import ExistsPlan, InPlan, OuterValue, ScalarPlan, SubPlan
from minidb.kernel.executor.lock_rows import LockRows
from minidb.kernel.executor.operator import Context, Estimate, Operator, TableParameter
from minidb.kernel.executor.writing import Modify
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner import logical
from minidb.kernel.planner.access import IndexPath, TableRead, best_path, table_read
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import bare, is_correlated, is_volatile
from minidb.kernel.planner.estimates import Estimator, row_width
from minidb.kernel.planner.join_order import Input, Joined, Probe, best_join, join_keys
from minidb.kernel.planner.logical import Definition, Plan, Subquery, SubqueryKind, Variable, by_position
from minidb.kernel.planner.parallel import parallelize
from minidb.kernel.planner.rules import rewrite
from minidb.kernel.records import Record
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.integers import BIGINT

Call = TypeVar("Call", bound=Expression)

PHYSICAL_RULES: dict[type[Plan | Subquery], Callable[[Operator, Planner], Operator]] = {}
"""Extension point: functions that rewrite the operators of a query, and of each subquery, before Gather is added.

Each runs only if the logical plan has a node or a subquery of the class that is its key.
"""

SUBPLANS = {SubqueryKind.EXISTS: ExistsPlan, SubqueryKind.SCALAR: ScalarPlan, SubqueryKind.IN: InPlan}
"""Extension point: for each kind of subquery, the expression that computes its value from its rows."""

BEFORE_READING: list[Callable[[list[TableRead], Context], None]] = []
"""Extension point: functions that see a plan's scans before each run. They may wait for locks, or raise StaleError."""


def optimize(plan: Plan, context: Context, parallel: bool, estimates: bool = False) -> Operator:
    """Plan a statement for one run, and tell its transaction which tables the plan uses."""
    operator, relations = choose_operators(plan, context, parallel, estimates)
    relations.declare(context)
    return operator


def choose_operators(
    plan: Plan, context: Context, parallel: bool, estimates: bool = False
) -> tuple[Operator, RelationsUsed]:
    """Plan one statement. With `estimates`, each operator is marked with the rows that the planner expects of it."""
    plan = rewrite(plan, context)  # the rules of planner/rules
    estimator = Estimator(plan, context)
    planner = Planner(estimator, estimator.collator, parallel, estimates)
    return planner.whole_query(plan), planner.relations


@frozen(eq=False)
class RelationsUsed(Record):
    """The tables that a plan uses. A cached plan keeps them, because each transaction that runs it must be told."""

    read: list[TableRead] = Factory(list)
    """Each scan, with conditions that every row which it uses must pass."""
    scanned: list[Table] = Factory(list)
    """The tables that are read by a sequential scan."""
    locked: list[Table] = Factory(list)
    """The tables in which the plan locks rows."""

    def declare(self, context: Context) -> None:
        """Call this before the first row, while the statement can still start again if a table has changed."""
        transaction = context.transaction
        assert transaction is not None
        if transaction.read_set:
            for read in self.read:
                transaction.read_set.note_scan(read, context)
        for table in self.locked:
            transaction.lock_table(table.oid, TableLockMode.SHARE)
        for hook in BEFORE_READING:
            hook(self.read, context)


class Planned(NamedTuple):
    operator: Operator
    outputs: tuple[Variable, ...]
    """The variable in each of the operator's columns. The logical node's outputs are all here, but in any order."""


@singledispatch
def make_operator(plan: Plan, planner: Planner) -> Planned:
    """Extension point: make the operator for a logical node, and say which variable is in each of its columns."""
    # A feature's node never comes here, because `singledispatch` calls the function that is registered for its class.
    match plan:
        case logical.Project():
            expressions = [column.expression for column in plan.columns]
            return Planned(_project(planner.choose(plan.child), expressions, plan.child, planner), plan.outputs)
        case logical.Scan() | logical.Filter() if read := table_read(plan):
            return read_by_path(read, best_path(read, planner.estimator).path, planner)
        case logical.Filter():
            return _filter(planner.choose(plan.child), plan.conditions, plan.child, planner)
        case logical.Join():
            return _join(best_join(plan, planner.estimator), plan, planner)
        case logical.Aggregate():
            child, inputs = planner.choose(plan.child)
            keys = planner.collator.for_grouping(key.expression for key in plan.keys)
            keys = planner.place_all(keys, inputs, plan.child)
            aggregates = planner.place_calls(plan.calls, AggregateCall, inputs, plan.child)
            return Planned(aggregate.HashAggregate(child, keys, aggregates), plan.outputs)
        case logical.Sort():
            return _sort(plan, None, planner)
        case logical.Limit():
            return _limit(plan, planner)
        case logical.Values():
            return Planned(operators.Values(plan.map_expressions(planner.place).rows), plan.outputs)
        case logical.ProjectSet():
            child, inputs = planner.choose(plan.child)
            functions = planner.place_calls(plan.calls, TableCall, inputs, plan.child)
            return Planned(project_set.ProjectSet(child, functions), inputs + logical.variables(plan.calls))
        case logical.ParameterScan():
            return Planned(scans.ParameterScan(plan.table_parameter), plan.outputs)
        case logical.LockRows():
            child, inputs = planner.choose(plan.child)
            planner.relations.locked.extend(locked.table for locked in plan.tables)
            tables = plan.map_expressions(lambda tuple_id: planner.place(tuple_id, inputs)).tables
            return Planned(LockRows(child, tables, plan.one_by_one), inputs)
        case logical.Modify():
            child = planner.choose_exact(plan.child)
            others = [table for table in planner.relations.locked if table is not plan.table]
            planner.relations.locked[:] = others  # Modify takes a stronger lock on its own table
            return Planned(Modify(child, plan.table, plan.deletes, plan.inserts), plan.outputs)
    raise TypeError(f"no function is registered with make_operator for {type(plan).__name__}")


@frozen(eq=False)
class Planner(Record):
    """The state of planning one statement, and the steps that every kind of node needs."""

    estimator: Estimator
    collator: Collator
    parallel: bool
    shows_estimates: bool
    outer: Mapping[Variable, Expression] = Factory(dict)
    """Inside a correlated subquery, the expression that gives the value of each variable of the outer query."""
    subplan_numbers: Iterator[int] = Factory(lambda: count(1))
    relations: RelationsUsed = Factory(RelationsUsed)

    def whole_query(self, plan: Plan) -> Operator:
        """Plan a statement or a subquery. A correlated subquery runs too often to start workers each time."""
        operator = self.choose_exact(plan)
        for kind, rule in PHYSICAL_RULES.items():
            if kind in plan.kinds:
                operator = rule(operator, self)
        if self.parallel and self.relations.scanned and not self.outer:
            return parallelize(operator, self.estimator.settings)
        return operator

    def choose_exact(self, plan: Plan) -> Operator:
        """Return an operator whose columns are the node's outputs and no others, in their order."""
        return _project(self.choose(plan), plan.outputs, plan, self)

    def choose(self, plan: Plan) -> Planned:
        """Return an operator for a node, with its columns in whichever order is cheapest."""
        operator, outputs = make_operator(plan, self)
        return Planned(self.with_estimate(operator, plan), outputs)

    def with_estimate(self, operator: Operator, plan: Plan) -> Operator:
        """For EXPLAIN, note that an operator is expected to give as many rows as `plan` does."""
        if self.shows_estimates and operator.estimate is None:
            return evolve(operator, estimate=Estimate(self.estimator.rows(plan), row_width(plan.outputs)))
        return operator

    def place(
        self, expression: Expression, inputs: Sequence[Variable] = (), below: Plan = logical.ONE_ROW
    ) -> Expression:
        """Make an expression ready to run over the rows of `below`, whose columns hold the variables `inputs`."""

        def not_in_input(node: Variable | Subquery) -> Expression:
            return self.outer[node] if isinstance(node, Variable) else make_subplan(node, below, self)

        return by_position(self.collator.apply(expression), inputs, not_in_input)

    def place_all(
        self, expressions: Iterable[Expression], inputs: Sequence[Variable], below: Plan
    ) -> tuple[Expression, ...]:
        """Return each of the expressions as `place` makes it."""
        return tuple([self.place(expression, inputs, below) for expression in expressions])

    def place_calls(
        self, definitions: Sequence[Definition], kind: type[Call], inputs: Sequence[Variable], below: Plan
    ) -> tuple[Call, ...]:
        """Place some calls, which are all of the class `kind`."""
        calls = self.place_all([definition.expression for definition in definitions], inputs, below)
        return tuple(call for call in calls if isinstance(call, kind))


# Scans, filters and projections


def read_by_path(read: TableRead, path: IndexPath | None, planner: Planner) -> Planned:
    """Read a table by a sequential scan or through indexes, and filter by the conditions that are left."""
    scan, conditions = read
    planner.relations.read.append(read)
    operator: Operator
    if path is None:
        planner.relations.scanned.append(scan.table)
        operator = scans.SeqScan(scan.table, scan.title, scan.row_mark)
        found: Plan = scan
    else:
        operator = path.index_scan(scan, planner.place)
        found = logical.filtered(scan, path.conditions)
        conditions = path.left_to_test(conditions)
    return _filter(Planned(planner.with_estimate(operator, found), scan.columns), conditions, found, planner)


def _filter(child: Planned, conditions: Sequence[Expression], below: Plan, planner: Planner) -> Planned:
    """A correlated subquery is expensive. So the conditions that come before one get a Filter of their own."""
    operator, inputs = child
    cheap = list(takewhile(lambda condition: not is_correlated(condition), conditions))
    for group in cheap, conditions[len(cheap) :]:
        if group:
            operator = operators.Filter(operator, planner.place_all(group, inputs, below))
            below = logical.filtered(below, group)
            operator = planner.with_estimate(operator, below)
    return Planned(operator, inputs)


def _project(child: Planned, expressions: Sequence[Expression], below: Plan, planner: Planner) -> Operator:
    """A projection that changes nothing is left out. Whole tuples can then travel on without being copied."""
    operator, inputs = child
    if tuple(expressions) == inputs:
        return operator
    columns = planner.place_all(expressions, inputs, below)
    if isinstance(operator, operators.Project) and _can_merge(columns, operator.columns):
        columns = tuple(_inlined(column, operator.columns) for column in columns)
        operator = operator.child
    estimate = operator.estimate and Estimate(operator.estimate.rows, row_width(expressions))
    return operators.Project(operator, columns, estimate=estimate)


def _can_merge(upper: Sequence[Expression], lower: Sequence[Expression]) -> bool:
    """Two projections can become one if that computes nothing twice. This is so if either only picks columns.

    A volatile column that is not picked must still be computed, because it may have a side effect.
    """
    if all(isinstance(bare(column), InputColumn) for column in lower):
        return True
    picked = {column.index for column in map(bare, upper) if isinstance(column, InputColumn)}
    loses_effect = any(is_volatile(column) for position, column in enumerate(lower) if position not in picked)
    return len(picked) == len(upper) and not loses_effect


def _inlined(expression: Expression, columns: Sequence[Expression]) -> Expression:
    """Replace each input column by the expression that computes it."""
    if isinstance(expression, InputColumn):
        return columns[expression.index]
    return expression.map_arguments(lambda argument: _inlined(argument, columns))


# Sorting and LIMIT


def _sort(plan: logical.Sort, limit: int | None, planner: Planner) -> Planned:
    """A Sort orders by columns. A key that is not yet a column is computed below it, as one more column."""
    child = planner.choose(plan.child)
    computed = dict.fromkeys(key.expression for key in plan.keys if key.expression not in child.outputs)
    columns = [*child.outputs, *computed]
    keys = tuple(
        sort.SortKey(columns.index(key), descending, nulls_first, planner.collator.order_type([key]))
        for key, descending, nulls_first in plan.keys
    )
    description = planner.collator.describe_order(plan.keys)
    operator = sort.Sort(_project(child, columns, plan.child, planner), keys, description, limit)
    outputs = (*child.outputs, *(Variable(key.type, str(key)) for key in computed))
    return Planned(planner.with_estimate(operator, plan), outputs)


def _limit(plan: logical.Limit, planner: Planner) -> Planned:
    """A Sort just below a LIMIT is told how many rows will be read, so that it keeps only those (a top-N sort)."""
    match plan.child, plan.count, plan.offset or Constant(BIGINT, 0):
        case logical.Sort() as ordered, Constant(value=int(wanted)), Constant(value=int(skipped)):
            child = _sort(ordered, skipped + wanted, planner)
        case _:
            child = planner.choose(plan.child)
    offset = plan.offset and planner.place(plan.offset, (), plan.child)
    limit = plan.count and planner.place(plan.count, (), plan.child)
    return Planned(operators.Limit(child.operator, offset, limit), child.outputs)


# Joins


def _join(tree: Input | Joined, whole: Plan, planner: Planner) -> Planned:
    """Make the operators for the tree of joins that `best_join` has chosen for the logical node `whole`."""
    if isinstance(tree, Input):
        return planner.choose(tree.plan)
    left = _join(tree.left, whole, planner)
    if tree.probe:
        operator, outputs = _index_join(tree.probe, tree, left, whole, planner)
    else:
        operator, outputs = _join_two(tree, left, _join(tree.right, whole, planner), whole, planner)
    outputs = tree.kind.columns(left.outputs, outputs[len(left.outputs) :])
    if planner.shows_estimates:
        operator = evolve(operator, estimate=Estimate(tree.rows, row_width(outputs), tree.own_cost))
    if tree.probe and isinstance(tree.right, Input):  # it finds whole rows, which a sort or a hash table would copy
        needed = tree.kind.columns(left.outputs, tree.right.plan.outputs)
        return Planned(_project(Planned(operator, outputs), needed, whole, planner), needed)
    return Planned(operator, outputs)


def _join_two(tree: Joined, left: Planned, right: Planned, whole: Plan, planner: Planner) -> Planned:
    """A nested loop tests every condition on every pair of rows. Any other method matches the rows by their keys."""
    outputs = left.outputs + right.outputs
    keys = join_keys(tree.conditions, left.outputs, right.outputs) if tree.method else {}
    others = planner.place_all([condition for condition in tree.conditions if condition not in keys], outputs, whole)
    arguments = left.operator, tree.kind, others, _types(left.outputs), _types(right.outputs), right.operator
    if not (tree.method and keys):
        return Planned(joins.NestedLoop(*arguments), outputs)
    pairs = [planner.collator.for_equality(*sides) for sides in keys.values()]
    left_keys = planner.place_all([key for key, _ in pairs], left.outputs, whole)
    right_keys = planner.place_all([key for _, key in pairs], right.outputs, whole)
    return Planned(tree.method.make(*arguments, left_keys, right_keys), outputs)


def _index_join(probe: Probe, tree: Joined, left: Planned, whole: Plan, planner: Planner) -> Planned:
    """The right table gets no operator of its own, so the join must test that table's conditions too."""
    (scan, own_conditions), path, _ = probe
    outputs = left.outputs + scan.columns
    others = planner.place_all(path.left_to_test([*own_conditions, *tree.conditions]), outputs, whole)
    ranges = path.placed(lambda value: planner.place(value, left.outputs, whole))
    arguments = left.operator, tree.kind, others, _types(left.outputs), _types(scan.columns)
    join = joins.IndexJoin(*arguments, scan.table, scan.title, ranges, scan.row_mark)
    transaction = planner.estimator.context.transaction
    if transaction and transaction.read_set:
        return Planned(transaction.read_set.watching(join), outputs)
    planner.relations.read.append(TableRead(scan, ()))
    return Planned(join, outputs)


def _types(expressions: Iterable[Expression]) -> tuple[SqlType, ...]:
    return tuple(expression.type for expression in expressions)


# Subqueries


@singledispatch
def make_subplan(subquery: Subquery, below: Plan, planner: Planner) -> SubPlan:
    """Extension point: plan a subquery that is evaluated for the rows of `below`."""
    plan = subquery.plan
    if subquery.kind is SubqueryKind.EXISTS:
        plan = logical.Limit(plan, Constant(BIGINT, 1))
    elif subquery.kind is SubqueryKind.SCALAR:
        plan = logical.Limit(plan, Constant(BIGINT, 2))  # a second row is an error, so it must be looked for
    return subplan_of(subquery, plan, plan.outputs, TableParameter("one case"), planner)


def subplan_of(
    subquery: Subquery, plan: Plan, results: tuple[Variable, ...], table_parameter: TableParameter, planner: Planner
) -> SubPlan:
    """Make the expression that runs `plan`, which reads the outer values from `table_parameter` and gives `results`."""
    number = next(planner.subplan_numbers)
    outer = {
        parameter: OuterValue(parameter.type, table_parameter, position, parameter.name)
        for position, parameter in enumerate(subquery.parameters)
    }
    operator = evolve(planner, outer=outer).whole_query(plan)
    is_volatile = subquery.plan_volatility >= Volatility.VOLATILE
    nodes = plan.walk_with_subqueries()
    reads = tuple(node.table_parameter for node in nodes if isinstance(node, logical.ParameterScan))
    test = subquery.test and by_position(planner.collator.apply(subquery.test), subquery.operands + results)
    fields = subquery.type, operator, number, table_parameter, len(subquery.operands), is_volatile, reads, test
    return SUBPLANS.get(subquery.kind, SubPlan)(*fields, arguments=subquery.arguments, span=subquery.span)
