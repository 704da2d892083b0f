"""Bound expressions. Each node knows its type, evaluates a whole batch at once, and prints itself for EXPLAIN.

The binder turns `year + 1` into this tree. An operator is just a function with a symbol for a name.

    FunctionCall +            type integer
    ├── InputColumn year      column 0 of the batch
    └── Constant 1

A node evaluates its arguments to columns, and makes its own column from those. So the tree is walked once for each
batch, and not once for each row.

>>> from minidb.kernel.binder.coercion import call
>>> from minidb.kernel.types.batch import Columns
>>> from minidb.kernel.types.integers import INTEGER
>>> next_year = call("+", InputColumn(INTEGER, 0, "year"), Constant(INTEGER, 1))
>>> print(next_year)
(year + 1)
>>> next_year.evaluate(Columns([INTEGER.column([1999, None])], 2), context=None).to_list()
[2000, None]
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial, reduce
from operator import is_
from typing import Any, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.expressions.registry import CONTEXT_ARGUMENTS, Context, Function, Volatility
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import STEP_BYTES, Reservation
from minidb.kernel.records import NestedRecord
from minidb.kernel.types.base import Category, Column, SqlType, concatenate, even_runs
from minidb.kernel.types.batch import BATCH_ROWS, Batch
from minidb.kernel.types.collated import relabelled
from minidb.kernel.types.collation import DEFAULT, Collation

Node = TypeVar("Node", bound="Expression")

RUN_ROWS = 2 * BATCH_ROWS
"""The most rows that a function is given in one call."""
MAX_NODES = 1_000_000
"""In an expression, and in the views that a statement reads, with every repeated part written out."""


@frozen(slots=False)
class Expression(NestedRecord):  # not an ABC, because that would make every isinstance and match much slower
    """Two expressions are equal if they are written alike. That is how GROUP BY finds its keys in the select list."""

    type: SqlType
    arguments: tuple[Expression, ...] = field(default=(), kw_only=True)
    span: Span | None = field(default=None, kw_only=True, eq=False, repr=False)

    size = 1
    """The number of nodes that `walk` returns. A shared subtree counts each time, so this can grow exponentially."""

    def __attrs_post_init__(self) -> None:
        check_interrupts()
        inner = self.inner_size()
        if inner:
            check_size(inner)
            vars(self)["size"] = inner + 1

    def inner_size(self) -> int:
        return sum([argument.size for argument in self.arguments]) if self.arguments else 0

    def evaluate(self, batch: Batch, context: Context) -> Column:
        """Compute the value for each row. Only a node that is replaced before the plan runs does not override this."""
        raise AssertionError(f"{self} was left in a plan")

    def walk(self) -> list[Expression]:
        """Return this node and all the nodes under it, each before its arguments."""
        return find_all(Expression, [self])

    def map_arguments(self, change: Callable[[Expression], Expression]) -> Expression:
        """Return a copy with `change` applied to each argument, or this very node if none of them changed."""
        if not self.arguments:
            return self
        check_interrupts()
        arguments = tuple([change(argument) for argument in self.arguments])  # `map` would recurse on the C stack
        return self if all(map(is_, arguments, self.arguments)) else evolve(self, arguments=arguments)

    @property
    def volatility(self) -> Volatility:
        """An expression is as volatile as its most volatile part."""
        return max([argument.volatility for argument in self.arguments]) if self.arguments else Volatility.IMMUTABLE


@frozen(slots=False)
class Constant(Expression):
    value: Any = field(eq=repr)  # with Python's own `==`, 0.0 would equal -0.0, and NaN would not equal NaN

    @cached_property
    def column(self) -> Column:
        return self.type.column([self.value])

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return self.column.repeat(len(batch))

    def __str__(self) -> str:
        if self.value is None:
            return "NULL"
        if isinstance(self.value, bool):
            return str(self.value).lower()
        text = self.type.format(self.value)
        if self.type.category is Category.NUMBER and text[-1].isdigit():
            return text
        quoted = "'" + text.replace("'", "''") + "'"
        return quoted if self.type.category is Category.UNKNOWN else f"{quoted}::{self.type}"


@frozen(slots=False)
class Placeholder(Expression):
    """A parameter, such as `$1`, whose value is not known yet."""

    number: int
    note_use: Callable[[int, SqlType], None] = field(eq=False)
    """This is told each type that the parameter is given."""

    @property
    def volatility(self) -> Volatility:
        return Volatility.STABLE

    def read_as(self, sql_type: SqlType) -> Placeholder:
        """Give it another type. An untyped parameter can take any type, and an integer can take any integer type."""
        self.note_use(self.number, sql_type)
        return evolve(self, type=sql_type)

    def __str__(self) -> str:
        return f"${self.number}"


@frozen(slots=False)
class InputColumn(Expression):
    """A column of the batch, by position."""

    index: int
    name: str

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return batch.column(self.index)

    def __str__(self) -> str:
        return self.name


@frozen(slots=False)
class Collate(Expression):
    """`x COLLATE name`. It changes no value, and only tells the planner how to compare the text."""

    collation: Collation

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return self.arguments[0].evaluate(batch, context)

    def __str__(self) -> str:
        return f'{self.arguments[0]} COLLATE "{self.collation.name}"'


@frozen(slots=False)
class CollationKey(Expression):
    """The same text with a `CollatedText` for its type, so that it compares as a collation says."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return relabelled(self.arguments[0].evaluate(batch, context), self.type)

    def __str__(self) -> str:
        return f"collation_key({self.arguments[0]})"


@frozen(slots=False)
class FunctionCall(Expression):
    """A call of a function or an operator. The binder has already cast the arguments to the overload's types."""

    function: Function
    collation: Collation = DEFAULT
    """The collation of the arguments, for a function that asks for it."""

    @cached_property
    def volatility(self) -> Volatility:
        """The planner asks this again and again. A node never changes, so it keeps the answer."""
        return max([self.function.volatility, *[argument.volatility for argument in self.arguments]])

    def evaluate(self, batch: Batch, context: Context) -> Column:
        columns = [argument.evaluate(batch, context) for argument in self.arguments]
        if self.function.volatility < Volatility.VOLATILE and all(column.is_constant for column in columns):
            first_row = [column[:1] for column in columns]  # every row has the same arguments, so one call is enough
            return self._call(first_row, 1, context).repeat(len(batch))
        return self._call(columns, len(batch), context)

    def _call(self, columns: list[Column], rows: int, context: Context) -> Column:
        function = self.function

        def body(*arguments: Column) -> Column:
            own = {"rows": len(arguments[0]) if arguments else rows, "collation": self.collation}
            extras = {name: own[name] if name in own else CONTEXT_ARGUMENTS[name](context) for name in function.extras}
            return function.body(*arguments, **extras)

        return skipping_nulls(body, columns, self.type) if function.strict else in_runs(body, *columns)

    def __str__(self) -> str:
        name = self.function.name
        if name.isidentifier():
            return f"{name}({', '.join(map(str, self.arguments))})"
        if "{}" in name:  # a form of SQL's own, such as "{} IS NULL"
            return f"({name.format(*self.arguments)})"
        *left, right = map(str, self.arguments)
        return f"({' '.join([*left, name, right])})"


@frozen(slots=False)
class Cast(Expression):
    """Convert the argument to another type, and then apply that type's modifiers."""

    convert: Callable[[Column, SqlType], Column]
    explicit: bool = field(eq=False)

    @cached_property
    def reads_session(self) -> bool:
        """Whether the result depends on the session.

        Text may say 'today'. And a value that prints in the session's time zone has a date only in that zone.
        """
        source, target = self.arguments[0].type, self.type
        if source.category is Category.STRING and target.parse_reads_session:
            return True
        return source.format_reads_session != target.format_reads_session

    @property
    def volatility(self) -> Volatility:
        return max(Volatility.STABLE, super().volatility) if self.reads_session else super().volatility

    def evaluate(self, batch: Batch, context: Context) -> Column:
        column = self.arguments[0].evaluate(batch, context)
        if column.is_constant:
            return self.apply(column[:1], context).repeat(len(batch))
        return self.apply(column, context)

    def apply(self, column: Column, context: Context | None = None) -> Column:
        """Cast a column. The context is needed only if the cast `reads_session`."""
        return skipping_nulls(partial(self._convert_and_fit, context), [column], self.type)

    def _convert_and_fit(self, context: Context | None, column: Column) -> Column:
        target = self.type.unmodified
        if context is not None and self.reads_session:
            session = context.settings, context.transaction_start
            column = evolve(column, type=column.type.in_session(*session))
            converted = evolve(self.convert(column, target.in_session(*session)), type=target)
        else:
            converted = self.convert(column, target)
        return self.type.fit(converted, self.explicit) if self.type.modifiers else converted

    def __str__(self) -> str:
        return f"{self.arguments[0]}::{self.type}"


def find_all(kind: type[Node], expressions: Iterable[Expression]) -> list[Node]:
    """Return the nodes of one class in some expressions, from left to right, and each before its arguments."""
    found = []
    waiting = [*expressions][::-1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, kind):
            found.append(node)
        if node.arguments:
            check_interrupts()
            waiting += node.arguments[::-1]
    return found


def check_size(nodes: int) -> None:
    if nodes > MAX_NODES:
        message = f"the statement is too complex: written out in full, it has more than {MAX_NODES:,} parts"
        hint = "A view counts each time that it is read, and the operand of BETWEEN counts twice."
        raise SqlError(SqlState.STATEMENT_TOO_COMPLEX, message, hint=hint)


def calls_to(expressions: Iterable[Expression], *names: str) -> list[FunctionCall]:
    """Return the calls of these functions in some expressions."""
    return [call for call in find_all(FunctionCall, expressions) if call.function.name in names]


# How a function is called on columns. Two jobs are done here, so that no function has to do them.
#
# Most functions are *strict*: if any argument is NULL, the result is NULL. Such a function sees only the other rows.
#
#     a          6   NULL   8            6   8
#     b          3   0      2      ->    3   2      ->    a / b is 2, 4      ->    2   NULL   4
#
# A call may also have far more rows than a batch, or values of 10 MB each. So the function is called for one *run* of
# rows after another. Between two runs the statement can be cancelled, or be found to use too much memory.


def skipping_nulls(function: Callable[..., Column], columns: Sequence[Column], result_type: SqlType) -> Column:
    """Call `function` on the rows where no column is NULL, and give NULL for the other rows.

    Masking the result afterwards would not do, because the filler under a NULL might cause an error or an overflow.

    >>> from minidb.kernel.expressions.functions.integers import divide
    >>> from minidb.kernel.types.integers import INTEGER
    >>> skipping_nulls(divide, [INTEGER.column([6, None, 8]), INTEGER.column([3, 0, 2])], INTEGER).to_list()
    [2, None, 4]
    """
    masks = [column.nulls for column in columns if column.nulls is not None]
    if not masks:
        return in_runs(function, *columns)
    present = ~reduce(np.logical_or, masks)
    bare = [Column(column.type, column.values, None, column.scale) for column in columns]
    if present.all():
        return in_runs(function, *bare)
    rows = np.flatnonzero(present)
    result = in_runs(function, *(column[rows] for column in bare)) if len(rows) else result_type.column([])
    return result.spread(present)


def in_runs(function: Callable[..., Column], *columns: Column) -> Column:
    """Call `function` on one run of rows at a time. An ordinary batch of packed columns is a single run."""
    check_interrupts()
    if not columns or not len(columns[0]):
        return function(*columns)
    if len(columns[0]) <= RUN_ROWS and all(column.is_packed for column in columns):
        result = function(*columns)
        return result if result.is_packed else _counted(result, Reservation(result.size))
    pieces, reservation = [], Reservation()
    for run in even_runs(columns, RUN_ROWS):
        pieces.append(function(*(column[run] for column in columns)))
        reservation.add(pieces[-1].size)
        check_interrupts()
    return _counted(concatenate(pieces) if len(pieces) > 1 else pieces[0], reservation)


def _counted(result: Column, reservation: Reservation) -> Column:
    """A large result goes on counting against the statement's memory until its array is freed."""
    if reservation.size >= STEP_BYTES:
        weakref.finalize(result.values, reservation.resize, 0).atexit = False
    return result
