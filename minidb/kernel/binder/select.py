"""Binding a SELECT, as a list of stages.

SQL is not evaluated in the order in which it is written. `STAGES` lists the clauses in the order in which they take
effect. Each stage is a function that changes one `SelectState`. Most stages put one node on top of the plan, so the
plan grows upward:

    SELECT place, max(celsius) FROM reading WHERE id < 9 GROUP BY place ORDER BY 2 LIMIT 3

    stage              node that it adds               `columns` afterwards
    read_from          Scan reading
    filter_rows        Filter id < 9
    bind_select_list                                   place, max(celsius)
    group_rows         Aggregate place; max(celsius)   the two outputs of the Aggregate
    compute_columns    Project                         the two outputs of the Project
    sort_rows          Sort
    limit_rows         Limit 3

The select list is bound early, because GROUP BY and ORDER BY may refer to it by name or by position. It is computed
late. In between, `columns` always holds expressions that can be computed from the top of the plan.

A feature adds a clause by inserting a stage with `add_stage`. For example, window functions come after HAVING.
Such a stage names the kinds of node that it deals with, and it is skipped for a SELECT that has none of them.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import singledispatch
from typing import NamedTuple

from attrs import Factory, define, evolve, field

from minidb.kernel.binder import lifting
from minidb.kernel.binder.coercion import argument_of, unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.sources import bind_from
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import check_collation
from minidb.kernel.planner.conditions import is_risky, is_volatile
from minidb.kernel.planner.logical import Ordering, Plan, Variable
from minidb.kernel.records import Record
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT, UNKNOWN

Lift = Callable[[Plan, Sequence[Expression]], tuple[Plan, list[Expression]]]
"""Adds nodes to a plan, and rewrites some expressions to read the outputs of those nodes. See `lifting`."""


MOST_TARGETS = 1664


class Target(NamedTuple):
    """An item of the select list, which PostgreSQL calls a *target*."""

    name: str
    expression: Expression


@define(eq=False)
class SelectState(Record):
    """What the stages have made of one SELECT so far."""

    query: ast.Query
    """The query that has the ORDER BY and the LIMIT."""
    select: ast.Select
    scope: Scope
    plan: Plan = logical.ONE_ROW
    binder: ExpressionBinder = field(init=False)
    """The binder for the select list and for ORDER BY."""
    targets: list[Target] = Factory(list)
    """The select list as it was first bound. No stage rewrites it."""
    columns: list[Expression] = Factory(list)
    """A column for each target, followed by the columns that are sorted by but not selected."""
    keys: dict[str, list[int]] = Factory(dict)
    """For each clause that compares rows, such as ORDER BY, the positions in `columns` of the values it compares."""
    conditions: dict[str, Expression] = Factory(dict)
    """The conditions that are bound but not yet applied, by the name of their clause, such as HAVING."""
    group_keys: list[Expression] = Factory(list)
    is_grouped: bool = False
    is_limited: bool = False
    kinds: set[type] = Factory(set)
    """The classes of the nodes seen so far: clauses, items of GROUP BY, the plan of FROM, and bound expressions.

    The kernel's own stages do not read this. It says which of the features' stages must run.
    """

    def note_kinds(self, nodes: Iterable[object]) -> None:
        for kind in set(map(type, nodes)):
            self.kinds.update(kind.__mro__)  # the class and its base classes

    def add_keys(self, clause: str, nodes: Sequence[ast.Expression]) -> None:
        """Find the column that each item of a clause means. An expression that is not selected gets an extra column."""
        self.keys[clause] = []
        for node in nodes:
            position = find_target(node, self.targets, clause)
            if position is None:
                value = unknown_as_text(self.binder.bind(node))
                if value not in self.columns:
                    self.columns.append(value)
                position = self.columns.index(value)
            self.keys[clause].append(position)

    def key_columns(self, clause: str) -> list[Expression]:
        return [self.columns[position] for position in self.keys[clause]]

    def sort_keys(self) -> tuple[Ordering, ...]:
        pairs = zip(self.key_columns("ORDER BY"), self.query.order_by, strict=True)
        return tuple(Ordering(column, item.descending, item.puts_nulls_first) for column, item in pairs)

    @property
    def expressions(self) -> list[Expression]:
        """Everything that has yet to be computed."""
        return [*self.columns, *self.conditions.values()]

    def lift(self, lift: Lift) -> None:
        """Move some calls out of the columns and conditions, into new nodes of the plan."""
        self.plan, rewritten = lift(self.plan, self.expressions)
        count = len(self.columns)
        self.columns = rewritten[:count]
        self.conditions = dict(zip(self.conditions, rewritten[count:], strict=True))

    def apply_condition(self, clause: str) -> None:
        if clause in self.conditions:
            self.plan = logical.Filter(self.plan, (self.conditions.pop(clause),))

    def project(self, postponed: Collection[int] = ()) -> None:
        """Add a Project that computes the columns. For a postponed column, it passes on what that column reads."""
        definitions = []
        for position, value in enumerate(self.columns):
            if position not in postponed:
                definitions.append(lifting.define(value, self._label(position)))
                self.columns[position] = definitions[-1].variable
        read_later = logical.variables_in(self.columns[position] for position in postponed)
        carried = logical.passed_on(variable for variable in read_later if variable in self.plan.outputs)
        self.plan = logical.Project(self.plan, (*definitions, *carried))

    def _label(self, position: int) -> str | None:
        """The name that EXPLAIN shows for a column. With None, it shows the expression."""
        value = self.columns[position]
        if isinstance(value, Variable):
            return value.name
        if position < len(self.targets) and self.targets[position].name != "?column?":
            return self.targets[position].name
        return None


def bind_select(query: ast.Query, select: ast.Select, scope: Scope) -> Bound:
    """Run the stages. `select` is the body of `query`, which adds the ORDER BY and the LIMIT."""
    state = SelectState(query, select, scope, is_grouped=bool(select.group_by), is_limited=bool(query.limit))
    state.note_kinds([query.body, *query.clauses, *select.clauses, *select.group_by])
    for stage in tuple(STAGES):  # a copy, because another thread may load a feature meanwhile
        stage(state)

    # An INSERT or a UNION above this SELECT may still give a quoted literal its type. See `Bound.as_written`.
    as_written: dict[Variable, Expression] = {}
    for output, (_, value) in zip(state.plan.outputs, state.targets, strict=True):
        as_written[output] = value if value.type == UNKNOWN else lifting.stand_in(logical.Definition(output, value))
    return Bound(state.plan, [target.name for target in state.targets], as_written)


# The stages


def read_from(state: SelectState) -> None:
    """FROM comes first, because it brings in the names that every other clause uses."""
    state.plan, state.scope = bind_from(state.select.source, state.scope)
    state.note_kinds([state.plan])
    state.binder = ExpressionBinder(state.scope, "SELECT", allows_aggregates=True, select=state.select)


def filter_rows(state: SelectState) -> None:
    if state.select.where:
        condition = ExpressionBinder(state.scope, "WHERE").condition(state.select.where)
        state.plan = logical.Filter(state.plan, (condition,))


def bind_select_list(state: SelectState) -> None:
    """A quoted literal that nothing has given a type becomes text."""
    state.targets = bind_targets(state.select.targets, state.binder)
    state.columns = [evolve(value, type=TEXT) if value.type == UNKNOWN else value for _, value in state.targets]
    if state.select.distinct:
        state.keys["DISTINCT"] = list(range(len(state.columns)))


def bind_order_by(state: SelectState) -> None:
    state.add_keys("ORDER BY", [item.expression for item in state.query.order_by])
    if state.select.distinct and len(state.columns) > len(state.targets):
        # DISTINCT merges rows that may differ in the extra column, so a merged row has no one value to sort by.
        item = state.query.order_by[state.keys["ORDER BY"].index(len(state.targets))]
        message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, item.expression.span)


def bind_having(state: SelectState) -> None:
    """HAVING without GROUP BY makes all the rows one group."""
    if state.select.having:
        binder = ExpressionBinder(state.scope, "HAVING", allows_aggregates=True)
        state.conditions["HAVING"] = binder.condition(state.select.having)
        state.is_grouped = True


def bind_group_by(state: SelectState) -> None:
    """An aggregate without GROUP BY also makes all the rows one group."""
    state.group_keys = [_group_key(node, state) for node in state.select.group_by]
    if lifting.contains(state.expressions, AggregateCall):
        state.is_grouped = True
    for value in *state.expressions, *state.group_keys:  # every expression is bound by now
        state.note_kinds(value.walk())


def _group_key(node: ast.Expression, state: SelectState) -> Expression:
    """Unlike in ORDER BY, a bare name means an input column if there is one, and only then a column of the result."""
    is_input = isinstance(node, ast.ColumnName) and any(column.name == node.name for column in state.scope.columns)
    position = None if is_input else find_target(node, state.targets, "GROUP BY")
    if position is None:
        binder = ExpressionBinder(state.scope, "GROUP BY", allows_sets=state.binder.allows_sets)
        return unknown_as_text(binder.bind(node))
    key = state.columns[position]
    lifting.refuse(AggregateCall, [key], SqlState.GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY")
    return key


def group_rows(state: SelectState) -> None:
    """Add the Aggregate. From here on, the columns and HAVING read its outputs, and not the columns of FROM."""
    if state.is_grouped:
        state.lift(lambda plan, expressions: lifting.lift_aggregates(plan, state.group_keys, expressions, state.scope))


def filter_groups(state: SelectState) -> None:
    state.apply_condition("HAVING")


def compute_columns(state: SelectState) -> None:
    """Compute the select list, except for the columns that must wait until the rows are sorted and limited.

    Waiting lets `nextval` number the rows in their final order, and keeps `1 / x` from failing on a row that is past
    the limit. A column cannot wait if rows are compared by it.
    """

    def must_wait(value: Expression) -> bool:
        if is_volatile(value) or lifting.contains([value], TableCall):
            return True
        return state.is_limited and is_risky(value)

    postponed = []
    if state.query.order_by or state.is_limited:
        compared = {position for positions in state.keys.values() for position in positions}
        postponed = [at for at, value in enumerate(state.columns) if at not in compared and must_wait(value)]
    state.project(postponed)


def remove_duplicates(state: SelectState) -> None:
    if state.select.distinct:
        state.plan = distinct(state.plan)


def distinct(plan: Plan) -> Plan:
    """DISTINCT is grouping by every column."""
    if not plan.outputs:  # with no keys, an Aggregate would make a row even if there is none
        return logical.Limit(plan, Constant(BIGINT, 1))
    return logical.Aggregate(plan, logical.passed_on(plan.outputs))


def sort_rows(state: SelectState) -> None:
    if state.query.order_by:
        for column, item in zip(state.key_columns("ORDER BY"), state.query.order_by, strict=True):
            assert isinstance(column, Variable)  # a key is never postponed
            check_collation(column, item.span)
        state.plan = logical.Sort(state.plan, state.sort_keys())


def limit_rows(state: SelectState) -> None:
    count = bind_row_count(state.query.limit, "LIMIT", state.scope)
    offset = bind_row_count(state.query.offset, "OFFSET", state.scope)
    if offset and any(map(is_volatile, state.columns)):
        state.project()  # as in PostgreSQL, the rows that OFFSET skips call `nextval` too
    if count or offset:
        state.plan = logical.Limit(state.plan, count, offset)


def bind_row_count(node: ast.Expression | None, clause: str, scope: Scope) -> Expression | None:
    """Bind the number after LIMIT or OFFSET. It is computed once, so it cannot read a column of this query."""
    if node is None:
        return None
    count = argument_of(clause, ExpressionBinder(scope, clause).bind(node), BIGINT)
    if scope.is_read_by([count]):
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, f"argument of {clause} must not contain variables", node.span)
    return count


def finish_columns(state: SelectState) -> None:
    """Drop the extra columns, and compute the postponed ones."""
    del state.columns[len(state.targets) :]
    if tuple(state.columns) != state.plan.outputs:
        state.project()


Stage = Callable[[SelectState], None]

STAGES: list[Stage] = [
    read_from,  # FROM
    filter_rows,  # WHERE
    # These four look up names and types. They add no node to the plan.
    bind_select_list,
    bind_order_by,
    bind_having,
    bind_group_by,
    group_rows,  # GROUP BY
    filter_groups,  # HAVING
    compute_columns,  # SELECT
    remove_duplicates,  # DISTINCT
    sort_rows,  # ORDER BY
    limit_rows,  # LIMIT and OFFSET
    finish_columns,
]


def add_stage(
    *, before: Stage | None = None, after: Stage | None = None, when: tuple[type, ...] = ()
) -> Callable[[Stage], Stage]:
    """Extension point: a decorator that inserts a feature's stage just before, or just after, another stage.

    If `when` is given, the stage runs only if one of those classes is in `SelectState.kinds`.
    """

    def insert(stage: Stage) -> Stage:
        def run_if_wanted(state: SelectState) -> None:
            if not when or not state.kinds.isdisjoint(when):
                stage(state)

        position = STAGES.index(after) + 1 if after else STAGES.index(before or finish_columns)
        STAGES.insert(position, run_if_wanted)
        return run_if_wanted

    return insert


# The select list: expanding `*`, naming the columns, and finding them again from ORDER BY and GROUP BY.
#
# Without AS, a target is named after its expression:
#
#     SELECT a, max(b), c::text, 1::text, 1 + 1        gives the names        a, max, c, text, ?column?


def bind_targets(nodes: Sequence[ast.Target], binder: ExpressionBinder) -> list[Target]:
    targets = []
    for node in nodes:
        several = expanded(node.expression, binder)
        if several is not None:
            targets += several
        else:
            value = binder.bind(node.expression)
            targets.append(Target(node.alias or column_name(node.expression, binder.scope), value))
    if len(targets) > MOST_TARGETS:
        raise SqlError(SqlState.TOO_MANY_COLUMNS, f"target lists can have at most {MOST_TARGETS} entries")
    return targets


@singledispatch
def expanded(node: ast.Expression, binder: ExpressionBinder) -> list[Target] | None:
    """Extension point: return the columns that a node such as `*` stands for, or None if it is a single value."""
    return [Target(*column) for column in binder.scope.star(node)] if isinstance(node, ast.Star) else None


def find_target(node: ast.Expression, targets: Sequence[Target], clause: str) -> int | None:
    """Return the position of the target that a bare name or a number means, or None for any other expression."""
    match node:
        case ast.ColumnName(table=None):
            found = [index for index, target in enumerate(targets) if target.name == node.name]
            if len({targets[index].expression for index in found}) > 1:
                raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'{clause} "{node.name}" is ambiguous', node.span)
            return found[0] if found else None
        case ast.Number() if node.text.lstrip("-").isdigit() and len(node.text) < 10:
            if not 1 <= int(node.text) <= len(targets):
                message = f"{clause} position {node.text} is not in select list"
                raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, node.span)
            return int(node.text) - 1
        case ast.Number() | ast.String() | ast.Keyword():
            raise SqlError(SqlState.SYNTAX_ERROR, f"non-integer constant in {clause}", node.span)
    return None


def column_name(node: ast.Expression, scope: Scope) -> str:
    """Name a result column that has no alias."""
    return own_name(node, scope) or _fallback_name(node)


@singledispatch
def own_name(node: ast.Expression | None, scope: Scope) -> str | None:
    """Extension point: the name of the column or function that a value comes from, which names a result column."""
    match node:
        case ast.ColumnName():
            return node.name
        case ast.Call():
            return node.name.rpartition(".")[2]  # without its schema
        case ast.Cast() | ast.Collate():
            return own_name(node.operand, scope)
        case ast.Exists():
            return "exists"
        case ast.Subquery():
            return scope.subqueries[node].label
    return None


def _fallback_name(node: ast.Expression) -> str:
    """Name a value that comes from no column and no function."""
    match node:
        case ast.Cast():
            return node.type.name
        case ast.Collate():
            return _fallback_name(node.operand)
    return node.column_name
