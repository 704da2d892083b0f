"""The rule that joins the table of cases into a correlated subquery."""

from attrs import evolve, fields, frozen

from minidb.features.conditionals.nodes import Coalesce
from minidb.features.decorrelation.limit import FirstOfCase
from minidb.features.decorrelation.pull_up import estimated_rows
from minidb.features.decorrelation.subplan import DecorrelatedSubquery
from minidb.features.set_operations import Append
from minidb.kernel.binder.coercion import call
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.operator import Context, TableParameter
from minidb.kernel.expressions.calls import AggregateCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.planner import logical
from minidb.kernel.planner.conditions import any_of, conjuncts, is_risky
from minidb.kernel.planner.logical import Definition, Plan, Subquery, Variable, passed_on, variables_in
from minidb.kernel.planner.rules import Rule, add_rule, push_down_predicates
from minidb.kernel.records import Record
from minidb.kernel.settings import SWITCH, add_setting
from minidb.kernel.types.integers import BIGINT

MOST_ROWS_FOR_A_CASE = 1000
"""Running a plan for one case costs about as much as sorting this many rows."""
MOST_BRANCHES = 100


class _UnsuitedError(Exception):
    """The subquery has a node through which the cases cannot be carried."""


def decorrelate_subqueries(plan: Plan, context: Context) -> Plan:
    return logical.map_subqueries(plan, lambda subquery: _decorrelate(subquery, context))


def _decorrelate(subquery: Subquery, context: Context) -> Expression:
    if type(subquery) is not Subquery:  # another rule has already found a way to run it
        return subquery
    if not subquery.parameters or subquery.plan_volatility >= Volatility.VOLATILE:
        return subquery
    scan = logical.ParameterScan((Variable(BIGINT, "case"), *subquery.parameters), TableParameter("Outer Values Scan"))
    cases = _Cases(scan, context)
    try:
        plan = logical.Project(cases.joined_into(subquery.plan), passed_on((cases.number, *subquery.plan.outputs)))
    except _UnsuitedError:
        return subquery
    kept = {field.name: getattr(subquery, field.name) for field in fields(Subquery)}
    return evolve(DecorrelatedSubquery(**kept, cases=cases.scan.table_parameter), plan=plan)


@frozen(eq=False)
class _Cases(Record):
    scan: logical.ParameterScan
    context: Context

    @property
    def number(self) -> Variable:
        return self.scan.columns[0]

    def are_read_by(self, plan: Plan) -> bool:
        return any(variable in self.scan.columns for variable in plan.free_variables())

    def joined_into(self, plan: Plan) -> Plan:
        """Return a plan that gives the rows of `plan` for every case, each with the columns of its case."""
        match plan:
            case logical.Values(columns=(), rows=[()]):
                return self.scan
            case _ if not self.are_read_by(plan):
                return logical.Join(self.scan, plan)
            case logical.Filter():
                parts = [part for condition in plan.conditions for part in conjuncts(condition)]
                return logical.Filter(self.joined_into(plan.child), tuple(map(self._held_back, parts)))
            case logical.ProjectSet() | logical.Sort():
                return evolve(plan, child=self.joined_into(plan.child))
            case logical.Project():
                return logical.Project(self.joined_into(plan.child), passed_on(self.scan.columns) + plan.columns)
            case logical.Aggregate():
                return self._grouped_by_case(plan)
            case logical.Join() if plan.kind is not JoinKind.FULL and not self.are_read_by(plan.right):
                return evolve(plan, left=self.joined_into(plan.left))
            case logical.Join(kind=JoinKind.INNER) if not self.are_read_by(plan.left):
                return evolve(plan, right=self.joined_into(plan.right))
            case logical.Limit(count=Constant(value=int(count)), offset=None | Constant(value=int())):
                return self._limited_by_case(plan.child, plan.offset, count)
            case logical.Values() if len(plan.rows) <= MOST_BRANCHES:
                return self.joined_into(_as_branches(plan))
            case Append():
                branches = [
                    logical.Project(self.joined_into(branch), passed_on(self.scan.columns + branch.outputs))
                    for branch in plan.branches
                ]
                return Append(self.scan.columns + plan.columns, tuple(branches))
        raise _UnsuitedError

    def _held_back(self, condition: Expression) -> Expression:
        """`shop = outer.id AND 1 / stock > 2` must not fail on the row of a shop that nobody asked about.

        A mention of the case's number, which is never NULL, keeps the condition from sinking below the join.
        """
        if is_risky(condition) and set(self.scan.columns).isdisjoint(variables_in([condition])):
            return any_of([call("{} IS NULL", self.number), condition])
        return condition

    def _limited_by_case(self, rows: Plan, offset: Expression | None, count: int) -> Plan:
        """All the rows of all the cases are read. If a case has many, it is better to run it alone, and stop early."""
        start = offset.value if isinstance(offset, Constant) else 0
        if min(start, count) < 0 or estimated_rows(rows, self.context) > MOST_ROWS_FOR_A_CASE:
            raise _UnsuitedError
        if not all(isinstance(node, logical.Scan) for node in rows.walk() if not node.children):
            raise _UnsuitedError  # the size of anything but a table is only guessed, and it may have no end
        rows, keys = (rows.child, rows.keys) if isinstance(rows, logical.Sort) else (rows, ())
        return FirstOfCase(self.joined_into(rows), (logical.Ordering(self.number), *keys), start, start + count)

    def _grouped_by_case(self, plan: logical.Aggregate) -> Plan:
        """Without GROUP BY, a case that matches no rows still has a result: its count is 0, and is not missing."""
        number = Definition(self.number.fresh(), self.number)
        calls = tuple(Definition(variable.fresh(), expression) for variable, expression in plan.calls)
        groups = logical.Aggregate(self.joined_into(plan.child), (number, *plan.keys), calls)
        kind = JoinKind.INNER if plan.keys else JoinKind.LEFT
        joined = logical.Join(self.scan, groups, kind, (call("=", self.number, number.variable),))
        results = [Definition(old.variable, _or_empty(new)) for old, new in zip(plan.calls, calls, strict=True)]
        return logical.Project(joined, (*passed_on(self.scan.columns + logical.variables(plan.keys)), *results))


def _as_branches(values: logical.Values) -> Append:
    """`VALUES (a), (b)` is `SELECT a UNION ALL SELECT b`."""
    branches = []
    for row in values.rows:
        if not isinstance(row, tuple):
            raise _UnsuitedError
        columns = [Definition(column.fresh(), cell) for column, cell in zip(values.columns, row, strict=True)]
        branches.append(logical.Project(logical.ONE_ROW, tuple(columns)))
    return Append(values.columns, tuple(branches))


def _or_empty(result: Definition) -> Expression:
    variable, aggregate = result
    assert isinstance(aggregate, AggregateCall)
    (empty,) = aggregate.function.finish(*aggregate.empty_state).to_list()
    return variable if empty is None else Coalesce(variable.type, arguments=(variable, Constant(variable.type, empty)))


add_setting("enable_decorrelation", True, SWITCH, "A correlated subquery runs once, joined to the outer rows.")
add_rule(Rule(decorrelate_subqueries, "enable_decorrelation", when=Subquery), before=push_down_predicates)
