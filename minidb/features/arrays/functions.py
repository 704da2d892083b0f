"""The functions and operators on arrays.

Each is written once, for single values. Its signature has two placeholders, which a call fills in with real types:

    array_append(ARRAY, ITEM)    called with integer[] and bigint    becomes    array_append(bigint[], bigint)
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any

from attrs import evolve

from minidb.features.arrays.spelled import Items, Types, shared_type
from minidb.features.arrays.types import OTHER_SHAPES, TEXTS, ArrayType, array_of
from minidb.features.scalar_functions import for_each_row, scalar_function
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.functions.aggregates import first_column
from minidb.kernel.expressions.registry import (
    ANY,
    VALUE_BODIES,
    Aggregate,
    Body,
    Context,
    Function,
    Groups,
    Signature,
    TableFunction,
    Volatility,
    polymorphic,
)
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import Reservation, check_room
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.keys import ordered_bytes
from minidb.kernel.types.text import TEXT, UNKNOWN

ARRAY, ITEM = evolve(ANY, name="anyarray"), evolve(ANY, name="anyelement")
MOST_ITEMS = 2**27 - 1
_BYTES_FOR_ITEM = 100  # its Python object, and its place in a list


# Filling in the placeholders


def array_function(
    names: str | tuple[str, ...], *parameters: SqlType, returns: SqlType, strict: bool = True, is_set: bool = False
) -> Callable[[Body], Body]:
    """Register a function of single values. Its first argument is the type of the call's arrays."""

    def make(name: str, body: Body, given: Types) -> Signature | None:
        kind = _array_type(name, parameters, given) if len(given) == len(parameters) else None
        if kind is None:
            return None
        real: dict[SqlType, SqlType] = {ARRAY: kind, ITEM: kind.element}
        types = tuple(real.get(each, each) for each in parameters)
        result = array_of(kind.element) if returns is ARRAY else real.get(returns, returns)  # it is never a vector
        if is_set:
            return TableFunction(name, types, result, partial(body, kind))
        volatility = Volatility.STABLE if kind.format_reads_session else Volatility.IMMUTABLE
        for_one = partial(_for_one_row, body, kind)
        for_all = partial(for_each_row, for_one, result)
        function = Function(name, types, result, for_all, strict, volatility=volatility, extras=("rows", "context"))
        VALUE_BODIES[function] = for_one
        return function

    def decorate(body: Body) -> Body:
        for name in [names] if isinstance(names, str) else names:
            polymorphic(name, partial(make, name, body))
        return body

    return decorate


def _array_type(name: str, parameters: Types, given: Types) -> ArrayType | None:
    """Return the type that ARRAY stands for in a call, or None if the arguments do not fit."""
    pairs = list(zip(given, parameters, strict=True))
    arrays = [each for each, wanted in pairs if wanted is ARRAY and each != UNKNOWN]
    typed = [each for each in arrays if isinstance(each, ArrayType)]
    if typed != arrays or (name == "||" and not arrays):  # in `'a' || x`, the literal is text
        return None
    element = shared_type([each.element or each for each, wanted in pairs if wanted in (ARRAY, ITEM)])
    if element is None:
        return None
    return typed[0] if len(typed) == 1 and typed[0].element == element else array_of(element)


def _for_one_row(body: Body, kind: ArrayType, *values: Any, context: Context) -> Any:
    """The row executor calls this, so `a[i]` in a loop of PL/pgSQL does not encode the whole array each time."""
    return body(kind.in_session(context.settings) if kind.format_reads_session else kind, *values)


# Making arrays


def _make_list(types: Types) -> Function:
    """`ARRAY[a, b]`. The binder has given the items one type."""

    def gather(*items: Column) -> Column:
        return array_of(types[0]).encode(list(zip(*(column.to_list() for column in items), strict=True)))

    return Function("array", types[:1], array_of(types[0]), gather, strict=False, variadic=True)


def _make_aggregate(types: Types) -> Aggregate | None:
    if len(types) != 1 or types[0] == UNKNOWN:
        return None
    kind = array_of(types[0])
    return Aggregate(
        "array_agg", types, kind, start_lists, merge_lists, first_column, strict=False, depends_on_order=True
    )


def start_lists(groups: Groups, column: Column) -> list[Column]:
    """Return an array of each group's values. A group without rows gets NULL."""
    return _joined(array_of(column.type.unmodified), groups, [(value,) for value in column.to_list()])


def merge_lists(groups: Groups, arrays: Column) -> list[Column]:
    return _joined(arrays.type, groups, arrays.to_list())


def _joined(kind: SqlType, groups: Groups, pieces: list[Items | None]) -> list[Column]:
    _working = Reservation(_BYTES_FOR_ITEM * (groups.count + sum(map(len, filter(None, pieces)))))
    lists: list[list[Any]] = [[] for _ in interruptible(range(groups.count))]
    for group, piece in zip(interruptible(groups.of_row.tolist()), pieces, strict=True):
        lists[group] += piece or ()
    return [kind.column([tuple(items) or None for items in lists])]


polymorphic("array", _make_list)
polymorphic("array_agg", _make_aggregate)


@array_function(("array_cat", "||"), ARRAY, ARRAY, returns=ARRAY, strict=False)
def array_cat(kind: ArrayType, left: Items | None, right: Items | None) -> Items | None:
    _check_length(len(left or ()) + len(right or ()))
    return right if left is None else left + (right or ())


@array_function(("array_append", "||"), ARRAY, ITEM, returns=ARRAY, strict=False)
def array_append(kind: ArrayType, items: Items | None, item: Any) -> Items:
    return (items or ()) + (item,)


@array_function(("array_prepend", "||"), ITEM, ARRAY, returns=ARRAY, strict=False)
def array_prepend(kind: ArrayType, item: Any, items: Items | None) -> Items:
    return (item, *(items or ()))


@array_function("array_set", ARRAY, INTEGER, ITEM, returns=ARRAY, strict=False)
def array_set(kind: ArrayType, items: Items | None, index: int | None, item: Any) -> Items:
    """`SET a[index] = item`. An array that is too short grows, with NULLs in the gap."""
    if index is None:
        raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, "array subscript in assignment must not be null")
    if index < 1 or (index > 1 and not items):
        raise unsupported(OTHER_SHAPES)
    _check_length(index)
    before, after = (items or ())[: index - 1], (items or ())[index:]
    return before + (None,) * (index - 1 - len(before)) + (item,) + after


def _check_length(length: int) -> None:
    if length > MOST_ITEMS:
        raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"array size exceeds the maximum allowed ({MOST_ITEMS})")
    check_room(16 * length)


# Subscripts and sizes


@array_function("{}[{}]", ARRAY, INTEGER, returns=ITEM)
def subscript(kind: ArrayType, items: Items, index: int) -> Any:
    return items[index - kind.first] if 0 <= index - kind.first < len(items) else None


@array_function("{}[{}:{}]", ARRAY, INTEGER, INTEGER, returns=ARRAY)
def array_slice(kind: ArrayType, items: Items, low: int, high: int) -> Items:
    return items[max(low - kind.first, 0) : max(high - kind.first + 1, 0)]


@array_function("cardinality", ARRAY, returns=INTEGER)
def cardinality(kind: ArrayType, items: Items) -> int:
    return len(items)


@array_function("array_ndims", ARRAY, returns=INTEGER)
def array_ndims(kind: ArrayType, items: Items) -> int | None:
    """An empty array has no dimensions, so this and the next three functions give NULL for it."""
    return 1 if items else None


@array_function("array_length", ARRAY, INTEGER, returns=INTEGER)
def array_length(kind: ArrayType, items: Items, dimension: int) -> int | None:
    return len(items) if items and dimension == 1 else None


@array_function("array_lower", ARRAY, INTEGER, returns=INTEGER)
def array_lower(kind: ArrayType, items: Items, dimension: int) -> int | None:
    return kind.first if items and dimension == 1 else None


@array_function("array_upper", ARRAY, INTEGER, returns=INTEGER)
def array_upper(kind: ArrayType, items: Items, dimension: int) -> int | None:
    return kind.first + len(items) - 1 if items and dimension == 1 else None


@array_function("unnest", ARRAY, returns=ITEM, is_set=True)
def unnest(kind: ArrayType, items: Items) -> Iterator[Column]:
    return in_batches(kind.element, items)


@array_function("generate_subscripts", ARRAY, INTEGER, returns=INTEGER, is_set=True)
def generate_subscripts(kind: ArrayType, items: Items, dimension: int) -> Iterator[Column]:
    return in_batches(INTEGER, range(kind.first, kind.first + len(items)) if dimension == 1 else ())


def in_batches(sql_type: SqlType, values: Sequence[Any]) -> Iterator[Column]:
    """Return the results of a set-returning function, from single values."""
    return (sql_type.column(values[start : start + BATCH_ROWS]) for start in range(0, len(values), BATCH_ROWS))


# Searching


def _keys(kind: ArrayType, items: Items) -> Items:
    """Return values on which Python's `==` gives the answers of SQL's `=`. A NULL stays None."""
    if kind.element.equal_means_identical:
        return items
    column = kind.element.column(items)
    return tuple(column.with_none(ordered_bytes([column]).tolist()))


@array_function("array_positions", ARRAY, ITEM, returns=array_of(INTEGER), strict=False)
def array_positions(kind: ArrayType, items: Items | None, item: Any) -> Items | None:
    """In this search, and in those built on it, NULL finds NULL."""
    if items is None:
        return None
    wanted, *keys = _keys(kind, (item, *items))
    return tuple(index for index, key in enumerate(keys, kind.first) if key == wanted)


@array_function("array_position", ARRAY, ITEM, returns=INTEGER, strict=False)
def array_position(kind: ArrayType, items: Items | None, item: Any) -> int | None:
    return next(iter(array_positions(kind, items, item) or ()), None)


@array_function("array_remove", ARRAY, ITEM, returns=ARRAY, strict=False)
def array_remove(kind: ArrayType, items: Items | None, item: Any) -> Items | None:
    found = set(array_positions(kind, items, item) or ())
    return items and tuple(each for index, each in enumerate(items, kind.first) if index not in found)


@array_function("array_replace", ARRAY, ITEM, ITEM, returns=ARRAY, strict=False)
def array_replace(kind: ArrayType, items: Items | None, old: Any, new: Any) -> Items | None:
    found = set(array_positions(kind, items, old) or ())
    return items and tuple(new if index in found else each for index, each in enumerate(items, kind.first))


@array_function("@>", ARRAY, ARRAY, returns=BOOLEAN)
def contains(kind: ArrayType, whole: Items, part: Items) -> bool:
    return None not in part and set(_keys(kind, part)) <= set(_keys(kind, whole))


@array_function("<@", ARRAY, ARRAY, returns=BOOLEAN)
def is_contained(kind: ArrayType, part: Items, whole: Items) -> bool:
    return contains(kind, whole, part)


@array_function("&&", ARRAY, ARRAY, returns=BOOLEAN)
def overlaps(kind: ArrayType, left: Items, right: Items) -> bool:
    return bool(set(_keys(kind, left)) & set(_keys(kind, right)) - {None})


# To and from text


@array_function("array_to_string", ARRAY, TEXT, returns=TEXT)
@array_function("array_to_string", ARRAY, TEXT, TEXT, returns=TEXT, strict=False)
def array_to_string(kind: ArrayType, items: Items | None, separator: str | None, null: str | None = None) -> str | None:
    if items is None or separator is None:
        return None
    check_room(len(items) * (len(separator) + len(null or "")))
    texts = (null if item is None else kind.element.format(item) for item in interruptible(items))
    return separator.join(text for text in texts if text is not None)


@scalar_function
def string_to_array(text: str | None, separator: str | None, null: str | None = None) -> Annotated[Items, TEXTS] | None:
    """Without a separator, each character is an item.

    >>> string_to_array("a,,b", ",", ""), string_to_array("ab", None), string_to_array("", ",")
    (('a', None, 'b'), ('a', 'b'), ())
    """
    if not text:
        return None if text is None else ()
    check_room(_BYTES_FOR_ITEM * (len(text) if separator is None else text.count(separator or text)))
    pieces = list(text) if separator is None else text.split(separator) if separator else [text]
    return tuple(None if piece == null else piece for piece in pieces)
