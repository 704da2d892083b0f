"""NumPy's slowest calls, cut into steps.

Nothing can interrupt a call into C, and on 20 million rows one call takes seconds. Each function here gives the same
result as a NumPy call. For a small array it simply makes that call. For a large array it works half a million rows at a
time, and checks between the steps whether the statement has been cancelled.

>>> taken(joined([np.array([30, 10]), np.array([20])]), np.array([1, 2]))
array([10, 20])
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import check_room

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

STEP_ROWS = 2**19


def taken(array: Array, rows: Array | slice) -> Array:
    """`array[rows]`."""
    if isinstance(rows, slice) or rows.dtype == bool:
        return array[rows]
    if len(rows) <= STEP_ROWS:  # `take` is faster, but it would first copy an array whose items are not side by side
        return array.take(rows) if array.flags.c_contiguous else array[rows]
    check_room(len(rows) * array.itemsize)
    result = np.empty(len(rows), array.dtype)
    for start in range(0, len(rows), STEP_ROWS):
        check_interrupts()
        result[start : start + STEP_ROWS] = array[rows[start : start + STEP_ROWS]]
    return result


def joined(arrays: Sequence[Array], dtype: np.dtype[Any] | None = None) -> Array:
    """`np.concatenate`. One wide string widens all the others, so the result may be far larger than its parts."""
    count = sum(map(len, arrays))
    if count <= STEP_ROWS:
        return np.concatenate(arrays, dtype=dtype)
    dtype = dtype or np.result_type(*{array.dtype for array in arrays})
    check_room(count * dtype.itemsize)
    result = np.empty(count, dtype)
    filled = 0
    for array in arrays:
        for start in range(0, len(array), STEP_ROWS):
            check_interrupts()
            part = array[start : start + STEP_ROWS]
            result[filled : filled + len(part)] = part
            filled += len(part)
    return result


def argsort(numbers: Array) -> Array:
    """`numbers.argsort()`. A large array is first partitioned into a lower and an upper half, as in quicksort."""
    check_interrupts()
    if len(numbers) <= 8 * STEP_ROWS:
        return numbers.argsort()
    order = numbers.argpartition(len(numbers) // 2)
    for half in np.array_split(order, [len(numbers) // 2]):
        half[:] = taken(half, argsort(taken(numbers, half)))
    return order
