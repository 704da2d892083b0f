"""The aggregates count, min, max, sum and avg. Each step works on all the groups at once.

`Groups` says which group each row is in. The usual trick is NumPy's `ufunc.at`, which folds each row into the entry of
its group:

    group of each row     0   2   0
    value                 1  10 100
    np.add.at gives     101   0  10     one total for each of the groups 0, 1 and 2
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from minidb.kernel.expressions.functions.floats import as_doubles, out_of_range
from minidb.kernel.expressions.registry import ANY, Aggregate, Groups, register
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INT64_MAX, INTEGER, SMALLINT, magnitude
from minidb.kernel.types.keys import normalized_key
from minidb.kernel.types.text import TEXT

Step: TypeAlias = Callable[..., Sequence[Column]]
AddUp: TypeAlias = Callable[[Groups, Column], Column]
"""A function that gives the total of each group."""


def first_column(*state: Column) -> Column:
    """The `finish` step of an aggregate whose state is its result."""
    return state[0]


def add_up(groups: Groups, values: Array) -> Array:
    """Return each group's sum, in the values' own type. `bincount` would add them as floats.

    >>> add_up(Groups(np.array([0, 2, 0]), 3), np.array([1, 10, 100]))
    array([101,   0,  10])
    """
    if groups.count == 1 and values.dtype.kind == "i":
        return np.array([values.sum(dtype=np.int64)])
    totals = -np.zeros(groups.count, values.dtype)  # minus zero is the one float that changes nothing it is added to
    np.add.at(totals, groups.of_row, values)
    return totals


# count


def _count_rows(groups: Groups, *_: Column) -> list[Column]:
    return [Column(BIGINT, groups.sizes())]


def _add_counts(groups: Groups, counts: Column) -> list[Column]:
    return [Column(BIGINT, add_up(groups, counts.values))]


register(Aggregate("count", (), BIGINT, _count_rows, _add_counts, first_column))
register(Aggregate("count", (ANY,), BIGINT, _count_rows, _add_counts, first_column))


# min and max


def extreme(groups: Groups, column: Column, *, greatest: bool, prefer_first: bool) -> list[Column]:
    """Return each group's least or greatest value, for a column of any type.

    The values are compared by their normalized keys. Only the rows that have the best first word of their group go on
    to the second word. Equal values can look different, as 0 and -0 do, so it matters which of them wins.

    >>> groups = Groups(np.array([0, 0, 1]), 3)
    >>> extreme(groups, TEXT.column(["fig", "pear", "lime"]), greatest=True, prefer_first=False)[0].to_list()
    ['pear', 'lime', None]
    """
    rows = np.flatnonzero(~column.null_mask())
    for word in interruptible(normalized_key(column), 1):
        contenders = (word[rows] if greatest else ~word[rows]).astype(np.uint64)
        group = groups.of_row[rows]
        best = np.zeros(groups.count, np.uint64)
        np.maximum.at(best, group, contenders)
        rows = rows[contenders == best[group]]
    if prefer_first:
        rows = rows[::-1]
    winner = np.full(groups.count, -1)
    winner[groups.of_row[rows]] = rows  # of several assignments to one group, the last one stays
    return [column[winner[winner >= 0]].spread(winner >= 0)]


def register_extremes(sql_type: SqlType, prefer_first: bool = False) -> None:
    """Give a type min and max. The least of some minimums is a minimum, so one function both starts and merges."""
    for name in "min", "max":
        step = partial(extreme, greatest=name == "max", prefer_first=prefer_first)
        register(Aggregate(name, (sql_type,), sql_type, step, step, first_column, compares=True))


for _type in SMALLINT, INTEGER, BIGINT, REAL, DOUBLE, TEXT:
    register_extremes(_type)


# sum and avg. The state of a group is the number of its rows, followed by their total.


def start_totals(total: AddUp, groups: Groups, *columns: Column) -> list[Column]:
    return [Column(BIGINT, groups.sizes()), *(total(groups, column) for column in columns)]


def merge_totals(total: AddUp, groups: Groups, *state: Column) -> list[Column]:
    groups, (counts, *totals) = without_empty(groups, *state)
    return [*_add_counts(groups, counts), *(total(groups, column) for column in totals)]


def without_empty(groups: Groups, counts: Column, *rest: Column) -> tuple[Groups, list[Column]]:
    """Drop the states that have no rows. Their totals are only fillers, and must not reach the result."""
    rows = slice(None) if counts.values.all() else np.flatnonzero(counts.values)
    return Groups(groups.of_row[rows], groups.count), [column[rows] for column in (counts, *rest)]


def register_total(
    name: str,
    parameter: SqlType,
    returns: SqlType,
    start: Step,
    merge: Step,
    result: Callable[..., Column],
    fewest_rows: int = 1,
) -> None:
    """`result` gets the states of the groups that have enough rows. For the other groups the aggregate is NULL."""

    def finish(counts: Column, *rest: Column) -> Column:
        enough = counts.values >= fewest_rows
        if enough.all():
            return result(counts, *rest)
        rows = np.flatnonzero(enough)
        return result(*(column[rows] for column in (counts, *rest))).spread(enough)

    register(Aggregate(name, (parameter,), returns, start, merge, finish))


def add_up_exactly(groups: Groups, integers: Array) -> Array:
    """Return each group's sum: as int64 if the bounds prove that to be safe, and otherwise as Python's integers.

    >>> add_up_exactly(Groups(np.array([0, 0]), 1), np.array([2**62, 2**62])).tolist() == [2**63]
    True
    """
    integers = integers.astype(np.int64)
    if magnitude(integers) * len(integers) <= INT64_MAX:
        return add_up(groups, integers)
    # The sums might overflow, but the sums of the values' upper and lower 32 bits cannot.
    upper, lower = add_up(groups, integers >> 32), add_up(groups, integers & (2**32 - 1))
    totals: Array = upper.astype(object) * 2**32 + lower
    return totals


def _integer_totals(groups: Groups, column: Column) -> Column:
    totals = add_up_exactly(groups, column.values)
    return BIGINT.narrow(totals) if totals.dtype.hasobject else Column(BIGINT, totals)


def float_totals(groups: Groups, column: Column) -> Column:
    """Floats are added one after another, as in PostgreSQL, because another order would change the last digits."""
    with np.errstate(all="ignore"):
        totals = add_up(groups, np.array(column.values))
    infinite = np.isinf(totals)
    if infinite.any():
        infinite_inputs = add_up(groups, np.isinf(column.values).astype(int))
        if not infinite_inputs[infinite].all():
            raise out_of_range("overflow")
    return Column(column.type, totals)


def _double_totals(groups: Groups, column: Column) -> Column:
    return float_totals(groups, as_doubles(column))


def _float_mean(counts: Column, totals: Column) -> Column:
    return Column(DOUBLE, (totals.values + 0.0) / counts.values)  # PostgreSQL's avg, unlike its sum, starts from +0


def register_sum(name: str, parameter: SqlType, returns: SqlType, total: AddUp, result: Callable[..., Column]) -> None:
    register_total(name, parameter, returns, partial(start_totals, total), partial(merge_totals, total), result)


def only_totals(counts: Column, totals: Column) -> Column:
    return totals


# The sum of bigints and the avg of any integers are numerics, so they come with that feature.
for _type in SMALLINT, INTEGER:
    register_sum("sum", _type, BIGINT, _integer_totals, only_totals)
for _type in REAL, DOUBLE:
    register_sum("sum", _type, _type, float_totals, only_totals)
    register_sum("avg", _type, DOUBLE, _double_totals, _float_mean)
