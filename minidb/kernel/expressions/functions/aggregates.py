"""The aggregates that do no arithmetic on their input: count, min, max, string_agg, and AND and OR."""

from functools import partial

import numpy as np

from minidb.features.bytea.type import BYTEA
from minidb.features.strings.functions import check_size
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.registry import ANY, Aggregate, Function, Groups, register
from minidb.kernel.guard import Hold, check_interrupts, paced
from minidb.kernel.types.base import Category, SqlType, bytes_array
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.collated import CollatedText, relabelled, uncollated
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.column import Column, concatenate, even_runs
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.keys import key_words
from minidb.kernel.types.names import ALL_TYPES
from minidb.kernel.types.text import CHAR, TEXT, VARCHAR

_BYTES_TO_JOIN = 100  # the Python objects for each row and group


def _first(*state: Column) -> Column:
    return state[0]


def _count(groups: Groups, *_: Column) -> list[Column]:
    return [Column(BIGINT, groups.sizes())]


def _add_counts(groups: Groups, counts: Column) -> list[Column]:
    totals = np.zeros(groups.count, np.int64)
    np.add.at(totals, groups.of_row, counts.values)
    return [Column(BIGINT, totals)]


def _extreme(greatest: bool, groups: Groups, column: Column) -> list[Column]:
    """Each group's least or greatest value.

    The contest goes word by word: only rows that have their group's best first word show their second.
    Equal values can look different, as 1.0 and 1.00 do. PostgreSQL keeps the last of them, except for `char`.
    """
    rows = np.flatnonzero(~column.null_mask())
    for word in paced(key_words(column), 1):
        contenders, group = (word[rows] if greatest else ~word[rows]).astype(np.uint64), groups.of_row[rows]
        best = np.zeros(groups.count, np.uint64)
        np.maximum.at(best, group, contenders)
        rows = rows[contenders == best[group]]
    if column.type.oid == CHAR.oid:
        rows = rows[::-1]
    winner = np.full(groups.count, -1)
    winner[groups.of_row[rows]] = rows
    return [column[winner[winner >= 0]].spread(winner >= 0)]


def _combine_bits(operation: np.ufunc, groups: Groups, column: Column) -> list[Column]:
    rows = np.flatnonzero(~column.null_mask())
    bits, is_empty = np.full(groups.count, operation.identity, column.type.dtype), np.ones(groups.count, bool)
    operation.at(bits, groups.of_row[rows], column.values[rows])
    is_empty[groups.of_row[rows]] = False
    return [Column(column.type, bits, is_empty)]


def _join(groups: Groups, texts: Column, separators: Column) -> list[Column]:
    """Each group's texts joined. Its first separator is kept aside, for when this state is appended to another."""
    _working = Hold(_BYTES_TO_JOIN * (groups.count + len(texts)) + texts.size + separators.size)
    parts: list[list[bytes]] = [[] for _ in paced(range(groups.count))]
    for run in even_runs([texts], BATCH_ROWS):
        check_interrupts()
        items = (column.with_none(column.values.tolist()) for column in (texts[run], separators[run]))
        for group, text, separator in zip(groups.of_row[run].tolist(), *items, strict=True):
            if text is not None:
                parts[group] += (separator or b"", text)
    if not texts.is_packed:
        check_size(max((sum(map(len, part)) for part in paced(parts)), default=0))
    joined = bytes_array([b"".join(part[1:]) for part in paced(parts)])
    first_separators = bytes_array([part[0] if part else b"" for part in paced(parts)])
    return [Column(TEXT, joined, np.array([not part for part in parts], bool)), Column(TEXT, first_separators)]


def _across_arguments(greatest: bool, *arguments: Column, collation: Collation) -> Column:
    """GREATEST and LEAST are max and min, with each row's arguments as a group. The first of equal values wins."""
    if arguments[0].type.oid != CHAR.oid:
        arguments = arguments[::-1]
    rows, values = len(arguments[0]), concatenate(arguments)
    if values.type.category is Category.STRING and not collation.is_c:
        values = relabelled(values, CollatedText.of(values.type, collation))
    return uncollated(*_extreme(greatest, Groups(np.tile(np.arange(rows), len(arguments)), rows), values))


def register_extremes(sql_type: SqlType) -> None:
    for name in "min", "max":
        step = partial(_extreme, name == "max")
        register(Aggregate(name, (sql_type,), sql_type, step, step, _first, compares=True))


for _name in "least", "greatest":
    _body = partial(_across_arguments, _name == "greatest")
    register(Function(_name, (ANY,), ANY, _body, strict=False, variadic=True, extras=("collation",)))

register(Aggregate("count", (), BIGINT, _count, _add_counts, _first))
register(Aggregate("count", (ANY,), BIGINT, _count, _add_counts, _first))
_and, _or = partial(_combine_bits, np.bitwise_and), partial(_combine_bits, np.bitwise_or)
for _name, _combine in ("bool_and", _and), ("every", _and), ("bool_or", _or):
    register(Aggregate(_name, (BOOLEAN,), BOOLEAN, _combine, _combine, _first))
for _integer in INTEGERS:
    register(Aggregate("bit_and", (_integer,), _integer, _and, _and, _first))
    register(Aggregate("bit_or", (_integer,), _integer, _or, _or, _first))
register(Aggregate("string_agg", (TEXT, TEXT), TEXT, _join, _join, _first))
for _type in ALL_TYPES:
    if _type not in (BOOLEAN, BYTEA, VARCHAR):
        register_extremes(_type)
