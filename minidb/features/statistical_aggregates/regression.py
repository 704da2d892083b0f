"""Aggregates of pairs (y, x): covariance, correlation, and the line of least squares.

They all have the same state, which is six sums, and differ only in a last formula. Three of the sums are taken about
the means, as that of `variance` is. For the points (1, 1), (3, 2) and (5, 3):

    n = 3    x = 6    y = 9    xx = sum((x - 2)²) = 2    yy = 8    xy = sum((x - 2) * (y - 3)) = 4

So the slope is xy / xx = 2. A pair that has a NULL is left out.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from minidb.features.aggregates import running_totals
from minidb.kernel.expressions.functions.aggregates import (
    add_up,
    first_column,
    float_totals,
    merge_totals,
    without_empty,
)
from minidb.kernel.expressions.functions.floats import out_of_range
from minidb.kernel.expressions.registry import Aggregate, Groups, register
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT


class Sums(NamedTuple):
    """The state, with a row for each group."""

    n: Array
    x: Array
    y: Array
    xx: Array
    yy: Array
    xy: Array


def _start(groups: Groups, y: Column, x: Column) -> list[Column]:
    """A row is a state of its own. It lies on its own mean, unless it is infinite."""
    counts = Column(BIGINT, (~x.null_mask()).astype(np.int64))
    xx, yy = (np.where(np.isfinite(column.values), 0, np.nan) for column in (x, y))
    return _merge(groups, counts, *(Column(DOUBLE, values) for values in (x.values, y.values, xx, yy, xx + yy)))


def _merge(groups: Groups, *state: Column) -> list[Column]:
    """Each state adds its own sums, and a share for how far its means are from those of the states before it."""
    groups, (counts, x, y, *about_means) = without_empty(groups, *state)
    added = counts.values.astype(np.float64)
    with np.errstate(all="ignore"):
        so_far = running_totals(groups, added)
        dx, dy = (total.values * so_far - running_totals(groups, total.values) * added for total in (x, y))
        weights = 1 / (so_far * (so_far - added) * added)
        shares = [np.where(so_far > added, product * weights, 0) for product in (dx * dx, dy * dy, dx * dy)]
        merged = [add_up(groups, own.values + share) for own, share in zip(about_means, shares, strict=True)]
    if np.isinf(merged).any():
        raise out_of_range("overflow")
    return [*merge_totals(float_totals, groups, counts, x, y), *(Column(DOUBLE, sums) for sums in merged)]


Formula = Callable[[Sums], tuple[Array, Array]]
"""It gives the results, and says where they are defined. Elsewhere they are NULL."""

_FORMULAS: dict[str, Formula] = {
    "covar_pop": lambda s: (s.xy / s.n, s.n > 0),
    "covar_samp": lambda s: (s.xy / (s.n - 1), s.n > 1),
    "corr": lambda s: (s.xy / np.sqrt(s.xx * s.yy), (s.xx != 0) & (s.yy != 0)),
    "regr_avgx": lambda s: (s.x / s.n, s.n > 0),
    "regr_avgy": lambda s: (s.y / s.n, s.n > 0),
    "regr_sxx": lambda s: (s.xx, s.n > 0),
    "regr_syy": lambda s: (s.yy, s.n > 0),
    "regr_sxy": lambda s: (s.xy, s.n > 0),
    "regr_slope": lambda s: (s.xy / s.xx, s.xx != 0),
    "regr_intercept": lambda s: ((s.y - s.x * s.xy / s.xx) / s.n, s.xx != 0),
    "regr_r2": lambda s: (np.where(s.yy == 0, 1, s.xy * s.xy / (s.xx * s.yy)), s.xx != 0),
}


def _finish(formula: Formula, *state: Column) -> Column:
    with np.errstate(all="ignore"):
        results, is_defined = formula(Sums(*(column.values for column in state)))
    return Column(DOUBLE, results[is_defined]).spread(is_defined)


_merge_counts = partial(merge_totals, float_totals)


def _count_pairs(groups: Groups, y: Column, x: Column) -> list[Column]:
    return [Column(BIGINT, add_up(groups, (~x.null_mask()).astype(np.int64)))]


register(Aggregate("regr_count", (DOUBLE, DOUBLE), BIGINT, _count_pairs, _merge_counts, first_column))
for _name, _formula in _FORMULAS.items():
    register(Aggregate(_name, (DOUBLE, DOUBLE), DOUBLE, _start, _merge, partial(_finish, _formula)))
