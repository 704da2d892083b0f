"""The functions that exist only with OVER. Some number the rows, and the others fetch a value from another row."""

from collections.abc import Callable
from functools import partial

import numpy as np

from minidb.features.windows.calls import Layout, WindowFunction
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import ANY, Body, register
from minidb.kernel.types.base import Array, Column, SqlType, concatenate
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER


def window_function(*parameters: SqlType, returns: SqlType) -> Callable[[Body], Body]:
    def decorate(body: Body) -> Body:
        register(WindowFunction(body.__name__, parameters, returns, body))
        return body

    return decorate


@window_function(returns=BIGINT)
def row_number(layout: Layout) -> Column:
    return Column(BIGINT, layout.rows - layout.partitions.starts + 1)


@window_function(returns=BIGINT)
def rank(layout: Layout) -> Column:
    return Column(BIGINT, (layout.peers.starts - layout.partitions.starts + 1).astype(np.int64, copy=False))


@window_function(returns=BIGINT)
def dense_rank(layout: Layout) -> Column:
    groups_so_far = np.cumsum(layout.peers.starts == layout.rows, dtype=np.int64)
    return Column(BIGINT, groups_so_far - groups_so_far[layout.partitions.starts] + 1)


@window_function(returns=DOUBLE)
def percent_rank(layout: Layout) -> Column:
    return Column(DOUBLE, (rank(layout).values - 1) / np.maximum(layout.partitions.sizes - 1, 1))


@window_function(returns=DOUBLE)
def cume_dist(layout: Layout) -> Column:
    return Column(DOUBLE, (layout.peers.ends - layout.partitions.starts) / layout.partitions.sizes)


@window_function(INTEGER, returns=INTEGER)
def ntile(layout: Layout, buckets: Column) -> Column:
    """Dealing begins at the partition's first row whose argument is not NULL. The early buckets get a spare row."""
    next_given = np.minimum.accumulate(np.where(buckets.null_mask(), len(buckets), layout.rows)[::-1])[::-1]
    place = layout.rows - next_given[layout.partitions.starts]
    counts = _positive(
        _fetch(buckets, layout.rows - place, place >= 0), "ntile", SqlState.INVALID_ARGUMENT_FOR_NTILE_FUNCTION
    )
    size, spare = np.divmod(layout.partitions.sizes, counts)
    bucket = np.where(place < spare * (size + 1), place // (size + 1), (place - spare) // np.maximum(size, 1))
    return Column(INTEGER, (bucket + 1).astype(np.int32), place < 0)


def _neighbour(sign: int, layout: Layout, value: Column, *rest: Column) -> Column:
    """lag and lead. The rest of their arguments are the distance and the default."""
    distance = rest[0] if rest else INTEGER.column([1]).repeat(len(value))
    rows = layout.rows + sign * distance.values.astype(np.int64)
    inside = (layout.partitions.starts <= rows) & (rows < layout.partitions.ends)
    if len(rest) < 2:
        return _fetch(value, rows, inside & ~distance.null_mask())
    rows = np.where(inside, rows, len(value) + layout.rows)
    return _fetch(concatenate([value, rest[1]]), rows, ~distance.null_mask())


for _name, _sign in ("lag", -1), ("lead", 1):
    for _parameters in (ANY,), (ANY, INTEGER), (ANY, INTEGER, ANY):
        register(WindowFunction(_name, _parameters, ANY, partial(_neighbour, _sign)))


@window_function(ANY, returns=ANY)
def first_value(layout: Layout, value: Column) -> Column:
    return _from_frame(layout, value, np.zeros(len(value), np.int64))


@window_function(ANY, returns=ANY)
def last_value(layout: Layout, value: Column) -> Column:
    return _from_frame(layout, value, np.sum([piece.sizes for piece in layout.frames()], axis=0) - 1)


@window_function(ANY, INTEGER, returns=ANY)
def nth_value(layout: Layout, value: Column, nth: Column) -> Column:
    places = _positive(nth, "nth_value", SqlState.INVALID_ARGUMENT_FOR_NTH_VALUE_FUNCTION) - 1
    return _from_frame(layout, value, np.where(nth.null_mask(), -1, places))


def _from_frame(layout: Layout, value: Column, places: Array) -> Column:
    """The value at a place in each row's frame, counting from 0 through its pieces."""
    rows = np.full(len(value), -1)
    for piece in layout.frames():
        rows = np.where((places >= 0) & (places < piece.sizes), piece.starts + places, rows)
        places = places - piece.sizes
    return _fetch(value, rows, rows >= 0)


def _fetch(column: Column, rows: Array, found: Array) -> Column:
    return column[rows[found]].spread(found)


def _positive(argument: Column, function: str, state: SqlState) -> Array:
    """The argument's values, with 1 for NULL."""
    values = np.where(argument.null_mask(), 1, argument.values)
    if (values <= 0).any():
        raise SqlError(state, f"argument of {function} must be greater than zero")
    return values
