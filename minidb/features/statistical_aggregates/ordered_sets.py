"""The ordered-set aggregates, which pick from a group's sorted values: percentile_disc, percentile_cont and mode.

Two medians cannot be merged into one, so these need all the rows at once. HashAggregate gives them that, in sorted
order, as it does for any call with ORDER BY. The state of a group is then already its result.

    sorted values      10  20  20  50
    percentile_disc    the first value that has at least that fraction of the rows at or before it: 20 for 0.75
    percentile_cont    the point that far from the first row to the last, between two values: 27.5 for 0.75
    mode               the most frequent value: 20
"""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

import numpy as np

from minidb.features.dates.arithmetic import add_intervals, multiply, subtract_intervals
from minidb.features.dates.intervals import INTERVAL
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.expressions.functions.aggregates import first_column
from minidb.kernel.expressions.registry import ANY, Aggregate, Groups, column_function, register
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT

SUFFIX = " WITHIN GROUP"


def _percentile(pick: Callable[..., Column], groups: Groups, values: Column, fractions: Column) -> list[Column]:
    """Put the rows of each group next to each other, and `pick` from the groups that have any."""
    rows, sizes = groups.of_row.argsort(kind="stable"), groups.sizes()
    has_rows = sizes > 0
    starts = (sizes.cumsum() - sizes)[has_rows]
    wanted = np.nan_to_num(fractions.values[rows[starts]]).clip(0, 1)  # `is_fraction` reports a bad one
    return [pick(values[rows], starts, sizes[has_rows], wanted).spread(has_rows)]


def _discrete(values: Column, starts: Array, sizes: Array, fractions: Array) -> Column:
    return values[starts + np.ceil(fractions * sizes).clip(1).astype(np.intp) - 1]


def _continuous(values: Column, starts: Array, sizes: Array, fractions: Array) -> Column:
    shares, places = np.modf(fractions * (sizes - 1))
    below = starts + places.astype(np.intp)
    low, high = values[below], values[below + (shares > 0)]
    if values.type.unmodified == INTERVAL:
        return add_intervals(low, multiply(subtract_intervals(high, low), Column(DOUBLE, shares)))
    with np.errstate(all="ignore"):
        return Column(DOUBLE, np.where(shares > 0, low.values + shares * (high.values - low.values), low.values))


def _mode(groups: Groups, values: Column) -> list[Column]:
    """Of values that are equally frequent, the first in the sorted order wins."""
    if not len(values):
        return [values.spread(np.zeros(groups.count, bool))]
    alike, firsts = group_rows([Column(BIGINT, groups.of_row.astype(np.int64)), values], len(values))
    best_first = firsts[np.lexsort((firsts, -alike.sizes()))]
    _, winners = np.unique(groups.of_row[best_first], return_index=True)
    return [values[best_first[winners]].spread(groups.sizes() > 0)]


def _cannot_merge(groups: Groups, *state: Column) -> NoReturn:
    raise AssertionError("an ordered-set aggregate gets all its rows at once")


def _register(name: str, start: Callable[..., list[Column]], *parameters: SqlType, compares: bool = False) -> None:
    register(Aggregate(name + SUFFIX, parameters, parameters[0], start, _cannot_merge, first_column, compares))


_register("percentile_disc", partial(_percentile, _discrete), ANY, DOUBLE)
_register("percentile_cont", partial(_percentile, _continuous), DOUBLE, DOUBLE)
_register("percentile_cont", partial(_percentile, _continuous), INTERVAL, DOUBLE)
_register("mode", _mode, ANY, compares=True)


@column_function("is a fraction", DOUBLE, returns=BOOLEAN)
def is_fraction(fractions: Column) -> Column:
    """True for each row, or else an error."""
    is_valid = (fractions.values >= 0) & (fractions.values <= 1)
    if not is_valid.all():
        message = f"percentile value {fractions.values[is_valid.argmin()]:g} is not between 0 and 1"
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message)
    return Column(BOOLEAN, is_valid)
