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
from itertools import chain, islice
from typing import Annotated, NoReturn

import numpy as np

from minidb.features.arrays.spelled import Items
from minidb.features.arrays.types import array_of
from minidb.features.dates.arithmetic import add_intervals, multiply, subtract_intervals
from minidb.features.dates.intervals import INTERVAL
from minidb.features.scalar_functions import scalar_function_named
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.expressions.functions.aggregates import first_column
from minidb.kernel.expressions.registry import ANY, Aggregate, Groups, register
from minidb.kernel.types.base import Array, Column, SqlType
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT

SUFFIX = " WITHIN GROUP"
DOUBLES = array_of(DOUBLE)


def _percentile(pick: Callable[..., Column], groups: Groups, values: Column, fractions: Column) -> list[Column]:
    """Put the rows of each group next to each other, and `pick` from the groups that have any."""
    rows, sizes = groups.of_row.argsort(kind="stable"), groups.sizes()
    has_rows = sizes > 0
    starts = (sizes.cumsum() - sizes)[has_rows]
    values, wanted = values[rows], fractions[rows[starts]]
    if wanted.type == DOUBLE:
        return [pick(values, starts, sizes[has_rows], _usable(wanted)).spread(has_rows)]
    # For an array of fractions, pick once for each item, and gather the results of each group into an array.
    lists = [each or () for each in wanted.to_list()]
    items, counts = DOUBLE.column([*chain(*lists)]), np.array([*map(len, lists)], np.intp)
    picked = pick(values, starts.repeat(counts), sizes[has_rows].repeat(counts), _usable(items))
    results = iter(items.with_none(picked.to_list()))
    return [array_of(values.type.unmodified).column([tuple(islice(results, n)) for n in counts]).spread(has_rows)]


def _usable(fractions: Column) -> Array:
    """A fraction that is NULL or out of range must not fail here. `is_fraction` deals with it."""
    usable: Array = np.nan_to_num(fractions.values).clip(0, 1)
    return usable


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
    """The result has the type of the values, or is an array of them. The binder fills that in."""
    register(Aggregate(name + SUFFIX, parameters, ANY, start, _cannot_merge, first_column, compares))


for _fraction in DOUBLE, DOUBLES:
    _register("percentile_disc", partial(_percentile, _discrete), ANY, _fraction)
    _register("percentile_cont", partial(_percentile, _continuous), DOUBLE, _fraction)
    _register("percentile_cont", partial(_percentile, _continuous), INTERVAL, _fraction)
_register("mode", _mode, ANY, compares=True)


@scalar_function_named("is a fraction")
def is_fraction(fraction: float) -> bool:
    """True, or else an error."""
    if not 0 <= fraction <= 1:
        raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, f"percentile value {fraction:g} is not between 0 and 1")
    return True


@scalar_function_named("is a fraction")
def are_fractions(fractions: Annotated[Items, DOUBLES]) -> bool:
    return all(is_fraction(each) for each in fractions if each is not None)
