"""sum, avg, variance and stddev: the aggregates that add things up.

Each state begins with the group's row count. Integers and numerics are added exactly, as numerics. Floats are added
one after another as PostgreSQL adds them, because another order would change the last digits.
"""

from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial

import numpy as np

from minidb.features.numeric import functions as numerics
from minidb.features.numeric.type import EXACT, NAN, NUMERIC, ZERO, scale_of
from minidb.kernel.expressions.functions import floats
from minidb.kernel.expressions.functions.number_casts import to_integer, to_numeric
from minidb.kernel.expressions.registry import Aggregate, Groups, register
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.digits import INT64_MAX, magnitude
from minidb.kernel.types.floats import DOUBLE, REAL, FloatType
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, IntegerType

# Adding up


def _add_up(groups: Groups, values: Array) -> Array:
    """Each group's sum, in the values' own form. `bincount` would add them as doubles.

    >>> _add_up(Groups(np.array([0, 2, 0]), 3), np.array([1, 10, 100]))
    array([101,   0,  10])
    """
    if groups.count == 1 and values.dtype.kind == "i":
        return np.array([values.sum()])
    totals = -np.zeros(groups.count, values.dtype)  # minus zero is the one float that changes nothing it is added to
    np.add.at(totals, groups.of_row, values)
    return totals


def add_up_exactly(groups: Groups, integers: Array) -> Array:
    """In int64 if the bounds prove that safe, or else in Python's integers."""
    integers = integers.astype(np.int64)
    if magnitude(integers) * len(integers) <= INT64_MAX:
        return _add_up(groups, integers)
    # The sums might overflow, but the sums of their 32-bit halves cannot.
    totals: Array = _add_up(groups, integers >> 32).astype(object) * 2**32 + _add_up(groups, integers & (2**32 - 1))
    return totals


def _exact_totals(groups: Groups, column: Column) -> Column:
    if not column.is_packed:
        decimals = [ZERO] * groups.count
        for group, value in zip(groups.of_row.tolist(), column.values.tolist(), strict=True):
            decimals[group] = EXACT.add(decimals[group], value)
        return NUMERIC.encode(decimals)
    return NUMERIC.of_digits(add_up_exactly(groups, column.values), column.scale)


def _float_totals(groups: Groups, column: Column) -> Column:
    with np.errstate(all="ignore"):
        totals = _add_up(groups, np.array(column.values))
    infinite = np.isinf(totals)
    if infinite.any() and not _add_up(groups, np.isinf(column.values).astype(int))[infinite].all():
        raise floats.out_of_range("overflow")
    return Column(column.type, totals)


def _totals(groups: Groups, column: Column) -> Column:
    return (_float_totals if isinstance(column.type, FloatType) else _exact_totals)(groups, column)


def _start(groups: Groups, *columns: Column) -> list[Column]:
    return [Column(BIGINT, groups.sizes()), *(_totals(groups, column) for column in columns)]


def _without_empty(groups: Groups, counts: Column, *rest: Column) -> tuple[Groups, list[Column]]:
    """The states that some row went into. The zero in any other has a scale, which must not reach the result."""
    rows = slice(None) if counts.values.all() else np.flatnonzero(counts.values)
    return Groups(groups.of_row[rows], groups.count), [column[rows] for column in (counts, *rest)]


def _merge(groups: Groups, *state: Column) -> list[Column]:
    groups, (counts, *totals) = _without_empty(groups, *state)
    return [Column(BIGINT, _add_up(groups, counts.values)), *(_totals(groups, column) for column in totals)]


def register_total(
    name: str,
    parameter: SqlType,
    returns: SqlType,
    start: Callable[..., Sequence[Column]],
    result: Callable[..., Column],
    merge: Callable[..., Sequence[Column]] = _merge,
    fewest_rows: int = 1,
) -> None:
    """`result` sees only the groups that have enough rows. The others are NULL."""

    def finish(counts: Column, *rest: Column) -> Column:
        enough = counts.values >= fewest_rows
        if enough.all():
            return result(counts, *rest)
        return result(*(column[np.flatnonzero(enough)] for column in (counts, *rest))).spread(enough)

    register(Aggregate(name, (parameter,), returns, start, merge, finish))


# sum and avg


def _doubles(column: Column) -> Column:
    return Column(DOUBLE, column.values.astype(np.float64))


def _start_doubles(groups: Groups, column: Column) -> list[Column]:
    return _start(groups, _doubles(column))


def _exact_mean(counts: Column, totals: Column) -> Column:
    return numerics.divide(totals, to_numeric(counts))


def _float_mean(counts: Column, totals: Column) -> Column:
    return Column(DOUBLE, (totals.values + 0.0) / counts.values)  # PostgreSQL's avg, unlike its sum, starts from +0


for _type in SMALLINT, INTEGER:
    register_total("sum", _type, BIGINT, _start, lambda counts, totals: to_integer(BIGINT, totals))
for _parameter, _returns in (BIGINT, NUMERIC), (NUMERIC, NUMERIC), (REAL, REAL), (DOUBLE, DOUBLE):
    register_total("sum", _parameter, _returns, _start, lambda counts, totals: totals)
for _exact in SMALLINT, INTEGER, BIGINT, NUMERIC:
    register_total("avg", _exact, NUMERIC, _start, _exact_mean)
for _float in REAL, DOUBLE:
    register_total("avg", _float, DOUBLE, _start_doubles, _float_mean)


# variance and stddev


def _start_squares(groups: Groups, column: Column) -> list[Column]:
    column = to_numeric(column) if isinstance(column.type, IntegerType) else column
    return _start(groups, column, numerics.multiply(column, column))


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
    groups, (counts, totals, deviations) = _without_empty(groups, *state)
    added = counts.values.astype(np.float64)
    with np.errstate(all="ignore"):
        so_far = _running_totals(groups, added)
        distances = totals.values * so_far - _running_totals(groups, totals.values) * added
        shares = np.where(so_far > added, distances * distances / (so_far * (so_far - added) * added), 0)
        merged = _add_up(groups, deviations.values + shares)
    if np.isinf(merged).any():
        raise floats.out_of_range("overflow")
    return [*_merge(groups, counts, totals), Column(DOUBLE, merged)]


def _start_deviations(groups: Groups, column: Column) -> list[Column]:
    """A row is a state of its own."""
    deviations = Column(DOUBLE, np.where(np.isfinite(column.values), 0, np.nan))
    return _merge_deviations(groups, Column(BIGINT, np.ones(len(column), np.int64)), _doubles(column), deviations)


def _float_variance(sample: bool, root: bool, counts: Column, totals: Column, deviations: Column) -> Column:
    variances = deviations.values / (counts.values - sample)
    return Column(DOUBLE, np.sqrt(variances) if root else variances)


for _name in "variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop":
    _sample, _root = not _name.endswith("pop"), _name.startswith("stddev")
    _result = partial(_exact_variance, _sample, _root)
    for _exact in SMALLINT, INTEGER, BIGINT, NUMERIC:
        register_total(_name, _exact, NUMERIC, _start_squares, _result, fewest_rows=1 + _sample)
    _result = partial(_float_variance, _sample, _root)
    for _float in REAL, DOUBLE:
        register_total(_name, _float, DOUBLE, _start_deviations, _result, _merge_deviations, fewest_rows=1 + _sample)
