"""NumPy's slowest calls, cut into steps. One call cannot be cancelled, and on 20 million rows it takes seconds."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from minidb.kernel.guard import check_interrupts, require

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

STEP_ROWS = 2**19


def taken(array: Array, rows: Array | slice) -> Array:
    """`array[rows]`."""
    if isinstance(rows, slice) or rows.dtype == bool:
        return array[rows]
    if len(rows) <= STEP_ROWS:  # `take` is faster, but copies a view first
        return array.take(rows) if array.flags.c_contiguous else array[rows]
    require(len(rows) * array.itemsize)
    result = np.empty(len(rows), array.dtype)
    for start in range(0, len(rows), STEP_ROWS):
        check_interrupts()
        result[start : start + STEP_ROWS] = array[rows[start : start + STEP_ROWS]]
    return result


def joined(arrays: Sequence[Array], dtype: np.dtype[Any] | None = None) -> Array:
    """`np.concatenate`. One wide string widens all the others, so the result may be far larger than its parts."""
    if (count := sum(map(len, arrays))) <= STEP_ROWS:
        return np.concatenate(arrays, dtype=dtype)
    dtype = dtype or np.result_type(*{array.dtype for array in arrays})
    require(count * dtype.itemsize)
    result, end = np.empty(count, dtype), 0
    for part in (array[start : start + STEP_ROWS] for array in arrays for start in range(0, len(array), STEP_ROWS)):
        check_interrupts()
        result[end : (end := end + len(part))] = part
    return result


def argsort(numbers: Array) -> Array:
    """`numbers.argsort()`. Many numbers are first parted into a lower and an upper half, as quicksort would do."""
    check_interrupts()
    if len(numbers) <= 8 * STEP_ROWS:
        return numbers.argsort()
    order = numbers.argpartition(len(numbers) // 2)
    for half in np.array_split(order, [len(numbers) // 2]):
        half[:] = taken(half, argsort(taken(numbers, half)))
    return order
