"""variance and stddev. Integers and numerics keep the exact sums of their values and of their squares."""

from decimal import Decimal
from functools import partial

import numpy as np

from minidb.features.numeric import functions as numerics
from minidb.features.numeric.casts import to_numeric
from minidb.features.numeric.sums import exact_totals
from minidb.features.numeric.type import EXACT, NAN, NUMERIC, ZERO, scale_of
from minidb.kernel.expressions.functions.aggregates import (
    add_up,
    float_totals,
    merge_totals,
    register_total,
    start_totals,
    without_empty,
)
from minidb.kernel.expressions.functions.floats import as_doubles, out_of_range
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, IntegerType


def _start_squares(groups: Groups, column: Column) -> list[Column]:
    column = to_numeric(column) if isinstance(column.type, IntegerType) else column
    return start_totals(exact_totals, groups, column, numerics.multiply(column, column))


def _exact_variance(sample: bool, root: bool, *state: Column) -> Column:
    def of_group(count: int, total: Decimal, squares: Decimal) -> Decimal:
        if not total.is_finite():
            return NAN
        numerator = EXACT.subtract(EXACT.multiply(count, squares), EXACT.multiply(total, total))
        if numerator <= 0:
            return ZERO
        variance = numerics.quotient(numerator, Decimal(count * (count - sample)))
        return numerics.root_to_scale(variance, scale_of(variance)) if root else variance

    return NUMERIC.encode(list(map(of_group, *(column.to_list() for column in state))))


def _running_totals(groups: Groups, values: Array) -> Array:
    """For each row, the sum of its group so far.

    >>> _running_totals(Groups(np.array([0, 1, 0, 1]), 2), np.array([1, 10, 2, 20]))
    array([ 1, 10,  3, 30])
    """
    running, sizes = values.copy(), groups.sizes()
    by_group, ends = groups.of_row.argsort(kind="stable"), sizes.cumsum()
    for size, end in zip(sizes[sizes > 1].tolist(), ends[sizes > 1].tolist(), strict=True):
        rows = by_group[end - size : end]
        running[rows] = values[rows].cumsum()
    return running


def _merge_deviations(groups: Groups, *state: Column) -> list[Column]:
    """Floats keep the sum of squared distances from the mean, as a sum of plain squares would drown the variance.

    Each state adds its own, and a share for how far its mean is from that of the states before it (Youngs and Cramer).
    """
    groups, (counts, totals, deviations) = without_empty(groups, *state)
    added = counts.values.astype(np.float64)
    with np.errstate(all="ignore"):
        so_far = _running_totals(groups, added)
        distances = totals.values * so_far - _running_totals(groups, totals.values) * added
        shares = np.where(so_far > added, distances * distances / (so_far * (so_far - added) * added), 0)
        merged = add_up(groups, deviations.values + shares)
    if np.isinf(merged).any():
        raise out_of_range("overflow")
    return [*merge_totals(float_totals, groups, counts, totals), Column(DOUBLE, merged)]


def _start_deviations(groups: Groups, column: Column) -> list[Column]:
    """A row is a state of its own."""
    deviations = Column(DOUBLE, np.where(np.isfinite(column.values), 0, np.nan))
    return _merge_deviations(groups, Column(BIGINT, np.ones(len(column), np.int64)), as_doubles(column), deviations)


def _float_variance(sample: bool, root: bool, counts: Column, totals: Column, deviations: Column) -> Column:
    variances = deviations.values / (counts.values - sample)
    return Column(DOUBLE, np.sqrt(variances) if root else variances)


for _name in "variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop":
    _sample, _root = not _name.endswith("pop"), _name.startswith("stddev")
    _result = partial(_exact_variance, _sample, _root)
    for _exact in SMALLINT, INTEGER, BIGINT, NUMERIC:
        register_total(
            _name,
            _exact,
            NUMERIC,
            _start_squares,
            partial(merge_totals, exact_totals),
            _result,
            fewest_rows=1 + _sample,
        )
    _result = partial(_float_variance, _sample, _root)
    for _float in REAL, DOUBLE:
        register_total(_name, _float, DOUBLE, _start_deviations, _merge_deviations, _result, fewest_rows=1 + _sample)
