"""string_agg, and the aggregates that combine booleans or bits with AND and OR."""

from functools import partial

import numpy as np

from minidb.features.strings.functions import check_size
from minidb.kernel.expressions.functions.aggregates import first_column
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import Aggregate, Groups, register
from minidb.kernel.interrupts import check_interrupts, interruptible
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Column, bytes_array, even_runs
from minidb.kernel.types.text import TEXT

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
