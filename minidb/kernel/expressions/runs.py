"""How a function is called on columns. Two jobs are done here, so that no function has to do them.

Most functions are *strict*: if any argument is NULL, the result is NULL. Such a function sees only the other rows.

    a          6   NULL   8            6   8
    b          3   0      2      ->    3   2      ->    a / b is 2, 4      ->    2   NULL   4

A call may also have far more rows than a batch, or values of 10 MB each. So the function is called for one *run* of
rows after another. Between two runs the statement can be cancelled, or be found to use too much memory.
"""

import weakref
from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.memory_tracker import STEP_BYTES, Reservation
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.column import Column, concatenate, even_runs

MOST_ROWS = 2 * BATCH_ROWS


def skipping_nulls(function: Callable[..., Column], columns: Sequence[Column], result_type: SqlType) -> Column:
    """Call `function` on the rows where no column is NULL, and give NULL for the other rows.

    Masking the result afterwards would not do, because the filler under a NULL might cause an error or an overflow.

    >>> from minidb.kernel.expressions.functions.integers import divide
    >>> from minidb.kernel.types.integers import INTEGER
    >>> skipping_nulls(divide, [INTEGER.column([6, None, 8]), INTEGER.column([3, 0, 2])], INTEGER).to_list()
    [2, None, 4]
    """
    masks = [column.nulls for column in columns if column.nulls is not None]
    if not masks:
        return in_runs(function, *columns)
    present = ~reduce(np.logical_or, masks)
    bare = [Column(column.type, column.values, None, column.scale) for column in columns]
    if present.all():
        return in_runs(function, *bare)
    rows = np.flatnonzero(present)
    result = in_runs(function, *(column[rows] for column in bare)) if len(rows) else result_type.column([])
    return result.spread(present)


def in_runs(function: Callable[..., Column], *columns: Column) -> Column:
    """Call `function` on one run of rows at a time. An ordinary batch of packed columns is a single run."""
    check_interrupts()
    if not columns or not len(columns[0]):
        return function(*columns)
    if len(columns[0]) <= MOST_ROWS and all(column.is_packed for column in columns):
        result = function(*columns)
        return result if result.is_packed else _counted(result, Reservation(result.size))
    pieces, reservation = [], Reservation()
    for run in even_runs(columns, MOST_ROWS):
        pieces.append(function(*(column[run] for column in columns)))
        reservation.add(pieces[-1].size)
        check_interrupts()
    return _counted(concatenate(pieces) if len(pieces) > 1 else pieces[0], reservation)


def _counted(result: Column, reservation: Reservation) -> Column:
    """A large result goes on counting against the statement's memory until its array is freed."""
    if reservation.size >= STEP_BYTES:
        weakref.finalize(result.values, reservation.resize, 0).atexit = False
    return result
