"""More aggregates: string_agg, bool_and, bit_or, variance, stddev and their relatives. GREATEST and LEAST are here too.

The feature also lets a call of any aggregate have clauses: `string_agg(a, ',' ORDER BY b) FILTER (WHERE c)`.

Each aggregate is three steps, `start`, `merge` and `finish`, which the kernel's `Aggregate` explains. This feature uses
the registry of functions, `special_form`, `add_binder` and the grammar.
"""

from decimal import Decimal
from functools import partial

import numpy as np

from minidb.features.numeric import functions as numerics
from minidb.features.numeric.functions import exact_totals, to_numeric
from minidb.features.numeric.type import EXACT, NAN, NUMERIC, ZERO, scale_of
from minidb.features.strings.functions import check_size
from minidb.kernel.expressions.functions.aggregates import (
    add_up,
    extreme,
    first_column,
    float_totals,
    merge_totals,
    register_total,
    start_totals,
    without_empty,
)
from minidb.kernel.expressions.functions.floats import as_doubles, out_of_range
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import ANY, Aggregate, Function, Groups, register
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.base import Array, Category, Column, bytes_array, concatenate, even_runs
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import CollatedText, relabelled, uncollated
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT, IntegerType
from minidb.kernel.types.text import TEXT

NEEDS = ("aggregate_clauses", "conditionals", "numeric", "scalar_functions", "strings")
IN_WORKERS = True


# string_agg, and the aggregates that combine booleans or bits with AND and OR.


_BYTES_TO_JOIN = 100  # the Python objects for each row and group


def _combine_bits(operation: np.ufunc, groups: Groups, column: Column) -> list[Column]:
    rows = np.flatnonzero(~column.null_mask())
    bits, is_empty = np.full(groups.count, operation.identity, column.type.dtype), np.ones(groups.count, bool)
    operation.at(bits, groups.of_row[rows], column.values[rows])
    is_empty[groups.of_row[rows]] = False
    return [Column(column.type, bits, is_empty)]


def _join(groups: Groups, texts: Column, separators: Column) -> list[Column]:
    """Each group's texts joined. Its first separator is kept aside, for when this state is appended to another."""
    _working = Reservation(_BYTES_TO_JOIN * (groups.count + len(texts)) + texts.size + separators.size)
    parts: list[list[bytes]] = [[] for _ in interruptible(range(groups.count))]
    for run in even_runs([texts], BATCH_ROWS):
        check_interrupts()
        items = (column.with_none(column.values.tolist()) for column in (texts[run], separators[run]))
        for group, text, separator in zip(groups.of_row[run].tolist(), *items, strict=True):
            if text is not None:
                parts[group] += (separator or b"", text)
    if not texts.is_packed:
        check_size(max((sum(map(len, part)) for part in interruptible(parts)), default=0))
    joined = bytes_array([b"".join(part[1:]) for part in interruptible(parts)])
    first_separators = bytes_array([part[0] if part else b"" for part in interruptible(parts)])
    return [Column(TEXT, joined, np.array([not part for part in parts], bool)), Column(TEXT, first_separators)]


_and, _or = partial(_combine_bits, np.bitwise_and), partial(_combine_bits, np.bitwise_or)
for _name, _combine in ("bool_and", _and), ("every", _and), ("bool_or", _or):
    register(Aggregate(_name, (BOOLEAN,), BOOLEAN, _combine, _combine, first_column))
for _integer in INTEGERS:
    register(Aggregate("bit_and", (_integer,), _integer, _and, _and, first_column))
    register(Aggregate("bit_or", (_integer,), _integer, _or, _or, first_column))
register(Aggregate("string_agg", (TEXT, TEXT), TEXT, _join, _join, first_column, depends_on_order=True))


# GREATEST and LEAST. They are `max` and `min`, with the arguments of each row as one group.


def _across_arguments(greatest: bool, *arguments: Column, collation: Collation) -> Column:
    rows, values = len(arguments[0]), concatenate(arguments)
    if values.type.category is Category.STRING and not collation.is_c:
        values = relabelled(values, CollatedText.of(values.type, collation))
    groups = Groups(np.tile(np.arange(rows), len(arguments)), rows)
    return uncollated(*extreme(groups, values, greatest=greatest, prefer_first=True))


for _name in "least", "greatest":
    _body = partial(_across_arguments, _name == "greatest")
    register(Function(_name, (ANY,), ANY, _body, strict=False, variadic=True, extras=("collation",)))


# variance and stddev. Integers and numerics keep the exact sums of their values and of their squares.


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


def running_totals(groups: Groups, values: Array) -> Array:
    """For each row, the sum of its group so far.

    >>> running_totals(Groups(np.array([0, 1, 0, 1]), 2), np.array([1, 10, 2, 20]))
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
        so_far = running_totals(groups, added)
        distances = totals.values * so_far - running_totals(groups, totals.values) * added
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
