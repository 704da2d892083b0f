"""Calling a function on a bounded run of rows at a time.

A function may be given all the rows of a window, or a batch of 10 MB values. It need not know: it is called for one
run after another, and between them the statement can be stopped, or found to be out of memory.
"""

import weakref
from collections.abc import Callable

from minidb.kernel.guard import STEP_BYTES, Hold, check_interrupts
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.column import Column, concatenate, even_runs

MOST_ROWS = 2 * BATCH_ROWS


def in_runs(function: Callable[..., Column], *columns: Column) -> Column:
    check_interrupts()
    if not columns or not len(columns[0]):
        return function(*columns)
    if len(columns[0]) <= MOST_ROWS and all(column.is_packed for column in columns):
        result = function(*columns)
        return result if result.is_packed else _counted(result, Hold(result.size))
    pieces, hold = [], Hold()
    for run in even_runs(columns, MOST_ROWS):
        pieces.append(function(*(column[run] for column in columns)))
        hold.add(pieces[-1].size)
        check_interrupts()
    return _counted(concatenate(pieces) if len(pieces) > 1 else pieces[0], hold)


def _counted(result: Column, hold: Hold) -> Column:
    """A large result goes on counting until its array is dropped."""
    if hold.size >= STEP_BYTES:
        weakref.finalize(result.values, hold.resize, 0).atexit = False
    return result
