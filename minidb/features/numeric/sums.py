"""sum and avg of numerics. They serve integers too, wherever the result is a numeric."""

from minidb.features.numeric.casts import to_numeric
from minidb.features.numeric.functions import divide
from minidb.features.numeric.type import EXACT, NUMERIC, ZERO
from minidb.kernel.expressions.functions.aggregates import add_up_exactly, only_totals, register_sum
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import Groups
from minidb.kernel.types.column import Column
from minidb.kernel.types.integers import BIGINT


def exact_totals(groups: Groups, column: Column) -> Column:
    if not column.is_packed:
        decimals = [ZERO] * groups.count
        for group, value in zip(groups.of_row.tolist(), column.values.tolist(), strict=True):
            decimals[group] = EXACT.add(decimals[group], value)
        return NUMERIC.encode(decimals)
    return NUMERIC.of_digits(add_up_exactly(groups, column.values), column.scale)


def _mean(counts: Column, totals: Column) -> Column:
    return divide(totals, to_numeric(counts))


for _type in BIGINT, NUMERIC:
    register_sum("sum", _type, NUMERIC, exact_totals, only_totals)
for _type in *INTEGERS, NUMERIC:
    register_sum("avg", _type, NUMERIC, exact_totals, _mean)
