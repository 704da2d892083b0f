"""The aggregates that do no arithmetic on their input: count, min, max, string_agg, and AND and OR."""

from functools import partial

import numpy as np

from minidb.expressions.casts import to_text
from minidb.expressions.functions.integers import INTEGERS
from minidb.expressions.registry import ANY, Aggregate, Function, Groups, register
from minidb.types.base import bytes_array
from minidb.types.boolean import BOOLEAN
from minidb.types.bytea import BYTEA
from minidb.types.collation import Collation
from minidb.types.column import Column, concatenate
from minidb.types.integers import BIGINT
from minidb.types.keys import key_words
from minidb.types.names import ALL_TYPES
from minidb.types.text import TEXT, VARCHAR


def _first(*state: Column) -> Column:
    return state[0]


def _count(groups: Groups, *_: Column) -> list[Column]:
    return [Column(BIGINT, groups.sizes())]


def _add_counts(groups: Groups, counts: Column) -> list[Column]:
    totals = np.zeros(groups.count, np.int64)
    np.add.at(totals, groups.of_row, counts.values)
    return [Column(BIGINT, totals)]


def _extreme(greatest: bool, groups: Groups, *columns: Column) -> list[Column]:
    """Each group's row with the least or greatest value in the last column, which may be a collation's key.

    The contest goes word by word: only rows that have their group's best first word show their second.
    """
    rows = np.flatnonzero(~columns[-1].null_mask())
    for word in key_words(columns[-1]):
        contenders, group = (word[rows] if greatest else ~word[rows]).astype(np.uint64), groups.of_row[rows]
        best = np.zeros(groups.count, np.uint64)
        np.maximum.at(best, group, contenders)
        rows = rows[contenders == best[group]]
    winner = np.full(groups.count, -1)
    winner[groups.of_row[rows]] = rows
    return [column[winner[winner >= 0]].spread(winner >= 0) for column in columns]


def _combine_bits(operation: np.ufunc, groups: Groups, column: Column) -> list[Column]:
    rows = np.flatnonzero(~column.null_mask())
    bits, is_empty = np.full(groups.count, operation.identity, column.type.dtype), np.ones(groups.count, bool)
    operation.at(bits, groups.of_row[rows], column.values[rows])
    is_empty[groups.of_row[rows]] = False
    return [Column(column.type, bits, is_empty)]


def _join(groups: Groups, texts: Column, separators: Column) -> list[Column]:
    """Each group's texts joined. Its first separator is kept aside, for when this state is appended to another."""
    parts: list[list[bytes]] = [[] for _ in range(groups.count)]
    separator_items = separators.with_none(separators.values.tolist())
    rows = zip(groups.of_row.tolist(), texts.with_none(texts.values.tolist()), separator_items, strict=True)
    for group, text, separator in rows:
        if text is not None:
            parts[group] += (separator or b"", text)
    joined = bytes_array([b"".join(part[1:]) for part in parts])
    first_separators = bytes_array([part[0] if part else b"" for part in parts])
    return [Column(TEXT, joined, np.array([not part for part in parts], bool)), Column(TEXT, first_separators)]


def _across_arguments(greatest: bool, *arguments: Column, collation: Collation) -> Column:
    """GREATEST and LEAST are max and min, with each row's arguments as a group."""
    rows, values = len(arguments[0]), concatenate(arguments)
    keys = [] if collation.is_c else [Column(BYTEA, collation.sort_keys(to_text(values, TEXT).values), values.nulls)]
    return _extreme(greatest, Groups(np.tile(np.arange(rows), len(arguments)), rows), values, *keys)[0]


_least, _greatest = partial(_extreme, False), partial(_extreme, True)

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
        register(Aggregate("min", (_type,), _type, _least, _least, _first, compares=True))
        register(Aggregate("max", (_type,), _type, _greatest, _greatest, _first, compares=True))
