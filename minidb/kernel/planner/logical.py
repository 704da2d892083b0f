"""The logical plan: a tree that says what to compute, but not how. Its nodes are those of relational algebra.

The binder builds it from the bottom up. For `SELECT shop, sum(price) FROM item WHERE stock > 0 GROUP BY shop`:

    Project: shop, sum(price)
      Aggregate: sum(price) by shop
        Filter: stock > 0
          Scan item: shop, price, stock

Each column that flows through the tree is a `Variable`. Two variables are equal only if they are the same column, even
if they have the same name. So a rule can move an expression up or down the tree without renumbering anything. The
position of each column in an operator's rows is worked out last, by `by_position`.

Nodes are immutable. A rule builds a changed copy with `attrs.evolve`, and walks the tree with the methods of `Tree`.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

from attrs import Factory, evolve, field, frozen

from minidb.kernel.catalog.table import Relation, Table
from minidb.kernel.executor.batches.joins import JoinKind
from minidb.kernel.executor.lock_rows import LockedTable
from minidb.kernel.executor.operator import RowMark, TableParameter
from minidb.kernel.executor.system_columns import SYSTEM_COLUMNS
from minidb.kernel.expressions.calls import Lifted
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn, find_all
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.expressions.trees import Tree
from minidb.kernel.transactions.locks import RowLock
from minidb.kernel.types.batch import Batch
from minidb.kernel.types.collation import DEFAULT, Collation


@frozen(slots=False, eq=False)
class Variable(Lifted):
    """One column of a logical plan."""

    name: str
    collation: Collation | None = DEFAULT
    """This is None if the value was made from text of two different collations."""
    identity: object = field(factory=object, repr=False)
    origin: Expression | tuple[Relation, int] | None = field(default=None, repr=False)
    """Extension point: the expression that it was defined as, or the relation and the position of its column."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variable) and self.identity is other.identity

    def __hash__(self) -> int:
        return id(self.identity) >> 4

    def __str__(self) -> str:
        return self.name

    def fresh(self) -> Variable:
        """Return a new variable with the same type, name, collation and origin."""
        return Variable(self.type, self.name, self.collation, origin=self.origin)


class SubqueryKind(Enum):
    SCALAR = auto()
    EXISTS = auto()
    ANY = auto()
    IN = auto()  # ANY with a test of equality
    LATERAL = auto()  # not a value, but the right side of a join
    LEFT_LATERAL = auto()


@frozen(slots=False)
class Subquery(Lifted):
    """A query used as a value. It is like a call: the arguments are the values of `operands` and `parameters`."""

    kind: SubqueryKind
    plan: Plan
    parameters: tuple[Variable, ...]
    """The variables of the outer query that the plan reads. If there are any, the subquery is *correlated*."""
    operands: tuple[Variable, ...] = ()
    """For ANY and IN: the values on the left, which are compared with each row of the plan."""
    test: Expression | None = None
    """For ANY and IN: a condition on the operands and the plan's outputs."""
    label: str | None = None
    """For SCALAR: the name of its column."""

    runs_for: ClassVar[str] = "each outer row"
    """For EXPLAIN (RULES), if the subquery is correlated."""

    def inner_size(self) -> int:
        return super().inner_size() + self.plan.size

    @cached_property
    def plan_volatility(self) -> Volatility:
        return self.plan.volatility

    @property
    def volatility(self) -> Volatility:
        return max(Volatility.STABLE, self.plan_volatility, super().volatility)

    def __str__(self) -> str:
        return "(subquery)"


class Definition(NamedTuple):
    """A column that a node computes."""

    variable: Variable
    expression: Expression


class Ordering(NamedTuple):
    """One key of a sort."""

    expression: Expression
    descending: bool = False
    nulls_first: bool = False


@frozen(eq=False, slots=False)
class Plan(Tree):
    """A node, together with the tree below it."""

    @property
    @abstractmethod
    def outputs(self) -> tuple[Variable, ...]:
        """The columns of the rows that the node gives."""

    # The rules ask for these again and again. A node never changes, so it keeps the answers.

    @cached_property
    def children(self) -> list[Self]:
        return super().children

    @cached_property
    def expressions(self) -> list[Expression]:
        return super().expressions

    def map_children(self, change: Callable[[Plan], Plan]) -> Self:
        """Most rules leave most nodes as they are, and the fields then need not be searched."""
        changed = [change(child) for child in self.children]
        return self if changed == self.children else super().map_children(lambda _: changed.pop(0))

    def describe(self) -> str:
        """Return this node's line in EXPLAIN (RULES)."""
        return f"{type(self).__name__}: {', '.join(map(str, self.expressions))}".removesuffix(": ")

    @cached_property
    def subqueries(self) -> list[Subquery]:
        """The subqueries in this node's own expressions."""
        return subqueries_in(self.expressions)

    @property
    def size(self) -> int:
        """The number of nodes in the tree and in its expressions."""
        return sum(1 + sum(expression.size for expression in node.expressions) for node in self.walk())

    @cached_property
    def kinds(self) -> set[type]:
        """The classes of the tree's nodes and subqueries, with their base classes. Plans of subqueries do not count."""
        own = {kind for part in (self, *self.subqueries) for kind in type(part).__mro__}
        return own.union(*[child.kinds for child in self.children])

    def walk_with_subqueries(self) -> Iterator[Plan]:
        for node in self.walk():
            yield node
            for subquery in node.subqueries:
                yield from subquery.plan.walk_with_subqueries()

    @property
    def volatility(self) -> Volatility:
        """The highest volatility of anything in the tree. Taking a row lock is a side effect, so it counts too."""
        if any(isinstance(node, LockRows) for node in self.walk()):
            return Volatility.LEADER_ONLY
        levels = (expression.volatility for node in self.walk() for expression in node.expressions)
        return max(levels, default=Volatility.IMMUTABLE)

    def free_variables(self) -> list[Variable]:
        """Return the variables that the tree reads but does not make. They belong to an outer query."""
        nodes = list(self.walk())
        made = {variable for node in nodes for variable in node.outputs}
        read = variables_in(expression for node in nodes for expression in node.expressions)
        return [variable for variable in read if variable not in made]


@frozen(eq=False, slots=False)
class Source(Plan):
    """A node whose columns are all new. It does not read them, so they do not count among its expressions."""

    columns: tuple[Variable, ...]

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.columns

    @cached_property
    def expressions(self) -> list[Expression]:
        return []

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Self:
        return self


@frozen(eq=False, slots=False)
class Scan(Source):
    """All the rows of a table. If the scan has a row mark, the system columns follow the table's own columns."""

    table: Table
    alias: str | None = None
    row_mark: RowMark | None = None
    """This names the scan, so that LockRows can make it read just one version again."""

    def with_system_columns(self) -> Scan:
        if self.row_mark:
            return self
        return evolve(self, columns=self.columns + system_variables(), row_mark=RowMark(self.title))

    def locked(self, mode: RowLock) -> LockedTable:
        assert self.row_mark is not None
        return LockedTable(self.columns[len(self.table.columns)], self.table, self.row_mark, mode)

    @property
    def title(self) -> str:
        return self.table.name if self.alias in (None, self.table.name) else f"{self.table.name} {self.alias}"


@frozen(eq=False, slots=False)
class Values(Source):
    """Rows that are written in the statement.

    An INSERT may have a million of them, nearly all constants. So the methods for walking skip the constants.
    """

    rows: tuple[tuple[Expression, ...] | Batch, ...]

    @property
    def row_count(self) -> int:
        return sum(1 if isinstance(row, tuple) else len(row) for row in self.rows)

    @cached_property
    def expressions(self) -> list[Expression]:
        return [cell for row in self.rows if isinstance(row, tuple) for cell in row if type(cell) is not Constant]

    @cached_property
    def children(self) -> list[Self]:
        return []

    def map_expressions(self, change: Callable[[Expression], Expression]) -> Self:
        if not self.expressions:
            return self

        def changed(row: tuple[Expression, ...]) -> tuple[Expression, ...]:
            return tuple(cell if type(cell) is Constant else change(cell) for cell in row)

        return evolve(self, rows=tuple(changed(row) if isinstance(row, tuple) else row for row in self.rows))


ONE_ROW = Values((), ((),))
"""One row with no columns, which is the input of a SELECT without FROM."""


@frozen(eq=False, slots=False)
class ParameterScan(Source):
    """The rows that a node higher in the plan has put in a table parameter, such as those of a WITH query."""

    table_parameter: TableParameter


@frozen(eq=False, slots=False)
class Join(Plan):
    """The pairs of rows that pass the conditions, or for a semi or an anti join, just left rows.

    A right join is written as a left join with its sides swapped. Only the operators have the mirrored kinds.
    """

    left: Plan
    right: Plan
    kind: JoinKind = JoinKind.INNER
    conditions: tuple[Expression, ...] = ()

    @cached_property
    def outputs(self) -> tuple[Variable, ...]:
        return self.kind.columns(self.left.outputs, self.right.outputs)

    def distinct_right(self) -> Plan | None:
        """Extension point: for a semi join, return a right side whose inner join gives the same left rows, or None."""
        return None


@frozen(eq=False, slots=False)
class Unary(Plan):
    """A node with one input, whose columns it passes on unless it says otherwise."""

    child: Plan

    combines_rows: ClassVar[bool] = False
    """Whether what it gives for one input row depends on the other rows. LockRows cannot recheck a row through it."""

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.child.outputs


@frozen(eq=False, slots=False)
class Filter(Unary):
    """The input rows that pass all the conditions, which are tested in order."""

    conditions: tuple[Expression, ...]


@frozen(eq=False, slots=False)
class Project(Unary):
    """For each input row, a row that has just these columns."""

    columns: tuple[Definition, ...]

    @cached_property
    def outputs(self) -> tuple[Variable, ...]:
        return variables(self.columns)


@frozen(eq=False, slots=False)
class WithCalls(Unary):
    """A node that adds a column for each call."""

    calls: tuple[Definition, ...]

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return self.child.outputs + variables(self.calls)


class ProjectSet(WithCalls):
    """For each input row, the rows that some set-returning functions give, such as `generate_series`."""


@frozen(eq=False, slots=False)
class Aggregate(Unary):
    """One row for each group of rows with equal keys. With no keys, there is exactly one group."""

    keys: tuple[Definition, ...]
    calls: tuple[Definition, ...] = ()

    combines_rows = True

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return variables(self.keys + self.calls)


@frozen(eq=False, slots=False)
class Sort(Unary):
    keys: tuple[Ordering, ...]


@frozen(eq=False, slots=False)
class Limit(Unary):
    count: Expression | None
    offset: Expression | None = None


@frozen(eq=False, slots=False)
class LockRows(Unary):
    """The input rows, each after it has been locked. UPDATE, DELETE and FOR UPDATE have this node."""

    tables: tuple[LockedTable, ...]
    one_by_one: bool = False


@frozen(eq=False, slots=False)
class Modify(Unary):
    """INSERT, DELETE or UPDATE, which both deletes and inserts.

    The input has the table's columns, then the tuple id if the node deletes, and then whatever else RETURNING reads.
    """

    table: Table
    deletes: bool
    inserts: bool
    system: list[Variable] = Factory(lambda: list(system_variables()))
    """The system columns of the versions that it writes. `Tree` ignores a list, so they do not count as being read."""

    @property
    def outputs(self) -> tuple[Variable, ...]:
        return (*self.child.outputs, *self.system)


def system_variables() -> tuple[Variable, ...]:
    return tuple(Variable(column.type, column.name) for column in SYSTEM_COLUMNS)


def variables(definitions: Iterable[Definition]) -> tuple[Variable, ...]:
    return tuple(definition.variable for definition in definitions)


def passed_on(columns: Iterable[Variable]) -> tuple[Definition, ...]:
    """Return the definitions for a Project that passes these columns on unchanged."""
    return tuple(Definition(column, column) for column in columns)


def filtered(plan: Plan, conditions: Iterable[Expression]) -> Plan:
    """Put a Filter above a plan, unless there are no conditions."""
    conditions = tuple(conditions)
    return Filter(plan, conditions) if conditions else plan


def variables_in(expressions: Iterable[Expression]) -> list[Variable]:
    """Return each variable that the expressions read, once, in the order of their first mention."""
    return list(dict.fromkeys(find_all(Variable, expressions)))


def subqueries_in(expressions: Iterable[Expression]) -> list[Subquery]:
    return find_all(Subquery, expressions)


def substitute(expression: Expression, values: Mapping[Variable, Expression]) -> Expression:
    """Replace each variable that is in `values` by its value."""
    if isinstance(expression, Variable):
        return values.get(expression, expression)
    return expression.map_arguments(lambda argument: substitute(argument, values))


def by_position(
    expression: Expression,
    inputs: Sequence[Variable],
    not_in_input: Callable[[Variable | Subquery], Expression] | None = None,
) -> Expression:
    """Replace each variable by its position among `inputs`, which makes an expression that an operator can evaluate.

    `not_in_input` gives the replacement for each subquery, and for each variable of an outer query.
    """
    identities = [variable.identity for variable in inputs]  # these are much quicker to compare than variables are

    def replace(node: Expression) -> Expression:
        if isinstance(node, Variable) and node.identity in identities:
            return InputColumn(node.type, identities.index(node.identity), node.name)
        node = node.map_arguments(replace)
        if not_in_input and isinstance(node, Variable | Subquery):
            return not_in_input(node)
        return node

    return replace(expression)


def map_subqueries(plan: Plan, change: Callable[[Subquery], Expression]) -> Plan:
    """Change each subquery in the plan's expressions. Those nested in a subquery are left to `change`."""

    def visit(expression: Expression) -> Expression:
        expression = expression.map_arguments(visit)
        return change(expression) if isinstance(expression, Subquery) else expression

    if Subquery not in plan.kinds:
        return plan
    plan = plan.map_children(lambda child: map_subqueries(child, change))
    return plan.map_expressions(visit) if plan.subqueries else plan
