"""How many rows a plan will give. Conditions on one table are tried on its sample; the rest is rules of thumb."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, singledispatch
from math import prod

from minidb.kernel.errors import SqlError
from minidb.kernel.executor.filter import passing
from minidb.kernel.executor.operator import Context, Slot
from minidb.kernel.expressions.conditional import InConstants, Logical
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.planner.conditions import bare, equated, is_volatile, split
from minidb.kernel.planner.logical import Plan, Scan, Subquery, SubqueryKind, Variable, subqueries_in, variables_in
from minidb.kernel.planner.placing import placed
from minidb.kernel.planner.statistics import distinct_values, statistics_of
from minidb.kernel.types.batch import Batch

GUESSED_SELECTIVITY = 1 / 3
GUESSED_DISTINCT = 200
GUESSED_SET_SIZE = 100


class Estimator:
    """For one statement. It works out nothing until it is asked, so a plan without choices costs no time here."""

    def __init__(self, root: Plan, context: Context) -> None:
        self.slots: dict[Slot, Plan] = {}
        """For each slot, a plan with about as many rows."""
        self._root = root
        self._context = context
        self.collator = Collator.of(context)
        self._rows: dict[Plan, float] = {}
        self._samples: dict[Scan, Batch] = {}

    def rows(self, plan: Plan) -> float:
        if plan not in self._rows:
            self._rows[plan] = GUESSED_SET_SIZE  # a slot's estimate may lead back to the plan that fills it
            self._rows[plan] = max(estimate_rows(plan, self), 1)
        return self._rows[plan]

    def scan_selectivity(self, scan: Scan, conditions: Sequence[Expression]) -> float:
        """The fraction of a table's rows that pass."""
        tried, guessed = split(conditions, lambda condition: _can_try(condition, scan))
        if tried and len(sample := self.sample(scan)):
            with suppress(SqlError):  # the query itself may never meet the row that fails
                tests = [placed(condition, scan.columns, self.collator) for condition in tried]
                passed = len(passing(sample, tests, self._context)[1])
                # What the sample lacks is rare, and the rules of thumb may know that it is rarer still.
                fraction = passed / len(sample) if passed > 1 else min(1 / len(sample), self.selectivity(tried))
                return fraction * self.selectivity(guessed)
        return self.selectivity(conditions)

    def selectivity(self, conditions: Sequence[Expression]) -> float:
        """Conditions count as independent, except that several equalities between two tables are likely one key."""
        by_tables: dict[frozenset[Plan], list[float]] = {}
        for condition in conditions:
            tables = [self._origins.get(item) for side in equated(condition) or () for item in variables_in([side])]
            pair = frozenset(table for table in tables if isinstance(table, Scan | logical.SlotScan))
            by_tables.setdefault(pair, []).append(self._guess(condition))
        return prod(
            max(prod(parts), 1 / min(map(self.rows, pair))) if len(pair) == 2 and len(parts) > 1 else prod(parts)
            for pair, parts in by_tables.items()
        )

    def _guess(self, condition: Expression) -> float:
        if sides := equated(condition):
            return 1 / max(map(self.distinct, sides))
        match condition:
            case Constant():
                return float(condition.value is True)
            case InConstants():
                return min(len(condition.candidates) / self.distinct(condition.arguments[0]), 1)
            case Subquery(kind=SubqueryKind.IN, parameters=()):
                return min(self.rows(condition.plan) / prod(map(self.distinct, condition.arguments)), 0.5)
            case Logical(is_or=True):
                return 1 - prod(1 - self._guess(argument) for argument in condition.arguments)
            case Logical():
                return self.selectivity(condition.arguments)
            case FunctionCall(arguments=(negated,)) if condition.function.name == "NOT {}":
                return 1 - self._guess(negated)
            case FunctionCall() if condition.function.name == "<>":
                return 1 - 1 / max(2, *map(self.distinct, condition.arguments))
        return GUESSED_SELECTIVITY

    def distinct(self, expression: Expression) -> float:
        """How many different values it has, before any filter."""
        if not isinstance(expression := bare(expression), Variable):
            return prod(map(self.distinct, variables_in([expression])))
        match origin := self._origins.get(expression):
            case Scan():
                return self._distinct_in_table(origin, origin.columns.index(expression))
            case Expression():
                return self.distinct(origin) if type(origin) in (Variable, Constant) else GUESSED_DISTINCT
            case Plan():
                return self.rows(origin)
        return GUESSED_DISTINCT

    def _distinct_in_table(self, scan: Scan, position: int) -> float:
        if position == len(scan.table.columns) or scan.table.unique_indexes([position]) or not len(self.sample(scan)):
            return self.rows(scan)
        known = statistics_of(scan.table.heap).distinct
        if position not in known:
            known[position] = distinct_values(self.sample(scan).column(position), self.rows(scan))
        return known[position]

    def sample(self, scan: Scan) -> Batch:
        if scan not in self._samples:
            heap = scan.table.heap
            _, self._samples[scan] = heap.fetch(statistics_of(heap).sample, self._context.snapshot)
        return self._samples[scan]

    @cached_property
    def _origins(self) -> dict[Variable, Plan | Expression]:
        """Where each variable is first made: by a source of rows, or by an expression."""
        origins: dict[Variable, Plan | Expression] = {}
        for node in self._root.walk_with_subqueries():
            match node:
                case logical.Project(columns=definitions) | logical.Aggregate(keys=definitions):
                    origins |= {variable: value for variable, value in definitions if value != variable}
                case Scan():
                    origins |= dict.fromkeys(node.columns, node)
                case logical.Source() if not node.children:
                    origins |= {variable: node for variable in node.columns if variable not in origins}
        return origins


@singledispatch
def estimate_rows(plan: Plan, estimator: Estimator) -> float:
    """Extension point: estimate how many rows a node gives. By default, it gives as many as its input has."""
    match plan:
        case Scan():
            heap = plan.table.heap
            return heap.version_count * len(estimator.sample(plan)) / max(len(statistics_of(heap).sample), 1)
        case logical.Values():
            return plan.row_count
        case logical.SlotScan() if plan.slot in estimator.slots:
            return estimator.rows(estimator.slots[plan.slot])
        case logical.Filter(child=Scan() as scan):
            return estimator.rows(scan) * estimator.scan_selectivity(scan, plan.conditions)
        case logical.Filter():
            return estimator.rows(plan.child) * estimator.selectivity(plan.conditions)
        case logical.Join():
            left, right = estimator.rows(plan.left), estimator.rows(plan.right)
            matched = left * right * estimator.selectivity(plan.conditions)
            return max(matched, left * plan.kind.keeps_left, right * plan.kind.keeps_right)
        case logical.Aggregate():
            return min(estimator.rows(plan.child), prod(estimator.distinct(key.expression) for key in plan.keys))
        case logical.Limit(count=Constant(value=int(count))):
            return min(estimator.rows(plan.child), count)
        case logical.ProjectSet():
            return estimator.rows(plan.child) * GUESSED_SET_SIZE
        case logical.Unary():
            return estimator.rows(plan.child)
    return GUESSED_SET_SIZE


def _can_try(condition: Expression, scan: Scan) -> bool:
    own = scan.columns[: len(scan.table.columns)]
    is_local = all(variable in own for variable in variables_in([condition]))
    return is_local and not is_volatile(condition) and not subqueries_in([condition])
