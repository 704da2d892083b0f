"""`Column` and `SqlType`: many values of one type in one NumPy array, and what the engine knows about that type.

Python is slow for each step that it takes, and NumPy is fast for each value. So the batch executor takes one step for a
whole column. NULLs are marked in a second array:

    values   [ 7     7     9   ]
    nulls    [False True  False]       stands for 7, NULL, 9

A column is *packed* when every value has the same width. Numbers are then machine words, and text is bytes that are
padded with zeros. A value that does not fit, such as a 10 MB string, makes it a column of Python objects. That is
slower, but the large value does not widen its neighbours.

>>> from minidb.kernel.types.text import TEXT
>>> column = TEXT.column(["heap", None, "B+tree"])
>>> column.values.dtype, column[np.array([2, 1])].to_list()
(dtype('S6'), ['B+tree', None])
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise
from sys import getsizeof
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from attrs import evolve, field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import STEP_BYTES, interruptible_list
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.steps import STEP_ROWS, joined, taken
from minidb.kernel.types.steps import Array as Array

Rows: TypeAlias = Array | slice
"""Which rows of a column or batch: their positions, or a slice."""

MAX_PACKED_BYTES = 256
"""A string that is longer than this makes its column hold Python objects."""


@frozen(eq=False)
class Column(Record):
    """Nobody writes into a column's arrays, so columns freely share them, with each other and with heap pages."""

    type: SqlType
    values: Array
    nulls: Array | None = None
    """True where a row is NULL. `values` holds some valid but meaningless value there."""
    scale: int = 0
    """For a type that `has_scale`, how many digits of each packed value follow the decimal point."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Rows) -> Column:
        if self.is_constant and not isinstance(rows, slice):
            return self.repeat(len(rows))
        nulls = None if self.nulls is None else self.nulls[rows]
        return Column(self.type, taken(self.values, rows), nulls, self.scale)

    @property
    def is_packed(self) -> bool:
        return self.values.dtype.kind != "O"

    @property
    def is_constant(self) -> bool:
        """Whether this column came from `repeat`. A function then needs to look only at the first row."""
        return self.values.strides == (0,) and len(self) > 0 and (self.nulls is None or self.nulls.strides == (0,))

    @property
    def is_all_null(self) -> bool:
        return self.nulls is not None and bool(self.nulls.all())

    @property
    def size(self) -> int:
        """The bytes that its rows take, if none shares its value with another."""
        objects = 0 if self.is_packed else sum(_object_sizes(self))
        return self.values.nbytes + objects + (0 if self.nulls is None else len(self))

    def null_mask(self) -> Array:
        return np.zeros(len(self), bool) if self.nulls is None else self.nulls

    def to_list(self) -> list[Any]:
        """Return the rows as single values of the type, with None for NULL."""
        return self.with_none(self.type.decode(self))

    def with_none(self, items: list[Any]) -> list[Any]:
        """Put None in `items`, which has an entry for each row, wherever the row is NULL."""
        if self.nulls is not None:
            for row in np.flatnonzero(self.nulls).tolist():
                items[row] = None
        return items

    def repeat(self, count: int) -> Column:
        """Return the first row `count` times over. This takes no memory, because the step from row to row is 0 bytes.

        >>> from minidb.kernel.types.integers import INTEGER
        >>> INTEGER.column([7]).repeat(1000).values.strides
        (0,)
        """
        nulls = None if self.nulls is None else _repeated(self.nulls, count)
        return Column(self.type, _repeated(self.values, count), nulls, self.scale)

    def copy(self) -> Column:
        return Column(self.type, self.values.copy(), None if self.nulls is None else self.nulls.copy(), self.scale)

    def spread(self, present: Array) -> Column:
        """Move the rows to where `present` is true, and make the rows between them NULL.

        >>> from minidb.kernel.types.integers import INTEGER
        >>> INTEGER.column([7, 9]).spread(np.array([True, False, True])).to_list()
        [7, None, 9]
        """
        if not len(self):
            return self.type.column([None]).repeat(len(present))
        source_rows = np.maximum(np.cumsum(present) - 1, 0)
        moved = self[source_rows]
        return Column(self.type, moved.values, moved.null_mask() | ~present, self.scale)


def concatenate(columns: Sequence[Column]) -> Column:
    """Copy columns of one type end to end. If some are packed and others are not, all are unpacked first.

    >>> from minidb.kernel.types.text import TEXT
    >>> concatenate([TEXT.column(["a"]), TEXT.column([None, "wider"])]).to_list()
    ['a', None, 'wider']
    """
    sql_type = columns[0].type
    # A column of NULLs has no real values, so it has no say in the form of the result.
    with_values = [column for column in columns if len(column) and not column.is_all_null] or [columns[0]]
    if len({(column.is_packed, column.scale) for column in with_values}) > 1:
        return concatenate([sql_type.unpack(column) for column in columns])
    model = with_values[0]
    arrays = [
        column.values if column.is_packed == model.is_packed else _filler(model, len(column)) for column in columns
    ]
    has_nulls = any(column.nulls is not None for column in columns)
    nulls = np.concatenate([column.null_mask() for column in columns]) if has_nulls else None
    return Column(sql_type, joined(arrays), nulls, model.scale)


def even_runs(columns: Sequence[Column], most_rows: int) -> list[slice]:
    """Cut rows into runs that each hold about a megabyte of objects at most. A larger row is a run by itself.

    >>> from minidb.kernel.types.text import TEXT
    >>> even_runs([TEXT.column(["a", "b", "c", "x" * 10**7, "d"])], most_rows=2)
    [slice(0, 2, None), slice(2, 3, None), slice(3, 4, None), slice(4, 5, None)]
    """
    count = len(columns[0])
    cuts = {*range(0, count, most_rows), count}
    sizes = [np.fromiter(_object_sizes(column), np.int64, count) for column in columns if not column.is_packed]
    if sizes:
        row_sizes = np.sum(sizes, 0)
        megabytes_so_far = row_sizes.cumsum() // STEP_BYTES
        crossing = np.flatnonzero(np.diff(megabytes_so_far, prepend=0))  # the rows that begin another megabyte
        huge = crossing[row_sizes[crossing] > STEP_BYTES]
        cuts.update(crossing.tolist(), (huge + 1).tolist())
    return [slice(*ends) for ends in pairwise(sorted(cuts))]


def _object_sizes(column: Column) -> Iterator[int]:
    return map(getsizeof, interruptible(column.values))


def _repeated(array: Array, count: int) -> Array:
    if array.dtype.hasobject:
        return np.broadcast_to(array[:1], count)
    return np.ndarray((count,), array.dtype, array[:1], strides=(0,))  # the same, in a tenth of the time


def _filler(model: Column, count: int) -> Array:
    """Return values in the form of `model`, to fill the places of `count` NULLs."""
    if model.is_packed:
        return np.zeros(count, model.values.dtype)
    return object_array([model.type.unpack(model.type.column([None])).values[0]] * count)


def object_array(items: Sequence[Any]) -> Array:
    """Return an array of exactly these objects. `np.array` would look inside them for more dimensions."""
    return np.fromiter(items, object, len(items))


def bytes_array(items: Sequence[bytes]) -> Array:
    """Return byte strings as an array, which is packed if they are all short.

    NumPy pads a packed string with zero bytes, so no string may end in one.

    >>> bytes_array([b"heap", b"page"]).dtype, bytes_array([b"heap", b"x" * 1000]).dtype
    (dtype('S4'), dtype('O'))
    """
    width = max(map(len, items), default=0)
    if width > MAX_PACKED_BYTES:
        return object_array(items)
    return np.fromiter(interruptible(items) if len(items) > STEP_ROWS else items, f"S{width or 1}", len(items))


# `SqlType`: what the engine needs to know about a type.
#
# No operator mentions a particular type. A sort asks a column's type for something that it can compare, and the server
# asks it for text. So a new type is one subclass, which needs only `parse` and `format`.
#
# A type deals in single *values*, which are plain Python objects, and in whole `Column`s. Most jobs have a method for
# each. The column's method calls the value's method in a loop, unless the type has a faster way.
#
#                       one value     a column
#     read text         parse         parse_all
#     write text        format        format_all
#     value <-> column                encode, decode
#     compare                         comparable


class Category(Enum):
    """Types of one category can meet in an expression, as integer and bigint do in two rows of VALUES."""

    BOOLEAN = auto()
    NUMBER = auto()
    STRING = auto()
    DATETIME = auto()
    TIMESPAN = auto()
    BINARY = auto()
    ARRAY = auto()
    ENUM = auto()
    RECORD = auto()
    OTHER = auto()
    UNKNOWN = auto()


class NeedsSessionError(SqlError):
    """`parse` raises this for text such as 'today', which only the type that `in_session` returns can read."""


@frozen(cache_hash=True)
class SqlType(Record):  # not an ABC, because that would make every isinstance much slower
    """A type of SQL.

    >>> from minidb.kernel.types.integers import INTEGER
    >>> column = INTEGER.column([INTEGER.parse(" 42 "), None])
    >>> column.to_list(), INTEGER.format(42)
    ([42, None], '42')
    """

    name: str
    """The name in messages, such as `integer`."""
    short_name: str
    """The name in PostgreSQL's catalog, such as `int4`. A cast gives this name to its result column."""
    oid: int
    """The number by which PostgreSQL's clients know the type."""
    dtype: np.dtype[Any]
    """The NumPy type of a packed column."""
    modifiers: tuple[int, ...] = ()
    """The numbers in `varchar(20)` or `numeric(10, 2)`."""
    domain: Any = field(default=None, kw_only=True, eq=False, repr=False)
    """Extension point: the domain that a column or a cast has named. Its values are simply those of this type."""

    category: ClassVar[Category]
    family: ClassVar[str | None] = None
    """PostgreSQL compares two types of one family, such as integer and bigint, without casting either."""
    zero: ClassVar[Any] = 0
    """Any valid value. It fills the place of a NULL in an array."""
    is_ascii: ClassVar[bool] = False
    """Whether the text of every value is ASCII, and so needs no conversion for any client (idea 4)."""
    has_scale: ClassVar[bool] = False
    """Whether a packed value has a meaning only together with `Column.scale`."""
    parse_reads_session: ClassVar[bool] = False
    format_reads_session: ClassVar[bool] = False
    """These two say which of the methods need `in_session`."""
    can_be_stored: ClassVar[bool] = True
    is_parsed_in_workers: ClassVar[bool] = True
    is_reference: ClassVar[bool] = False
    """Whether its values name things in the catalog. A cast to it then calls the function that has its name."""

    @property
    def element(self) -> SqlType | None:
        """The type of the items, if this is a type of arrays."""
        return None

    @property
    def fields(self) -> tuple[Field, ...]:
        """The columns, if this is a type of rows."""
        return ()

    @property
    def catalog_oid(self) -> int | None:
        """The object of the catalog that gives this type its name, such as an enum. A built-in type has none."""
        return self.domain.oid if self.domain else None

    @property
    def is_comparable(self) -> bool:
        """False for a type that has no `=`, such as json. Its `comparable` raises an error."""
        return self.element is None or self.element.is_comparable

    @property
    def equal_means_identical(self) -> bool:
        """False if two values can be equal and yet print differently, as the floats 0 and -0 do."""
        return True

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.modifiers))})" if self.modifiers else self.name

    # Single values

    @abstractmethod
    def parse(self, text: str) -> Any:
        """Return the value that `text` spells. This ignores the modifiers, which `fit` applies."""

    @abstractmethod
    def format(self, value: Any) -> str:
        """Return the value as PostgreSQL prints it."""

    def in_session(self, settings: Settings, transaction_start: float | None = None) -> Self:
        """Extension point: return a copy of this type that parses and formats as the session's settings say.

        A timestamp with time zone uses this to print in the session's zone. The copy is never stored.
        """
        return self

    def invalid(self, text: str) -> SqlError:
        return SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'invalid input syntax for type {self.name}: "{text}"')

    def as_stored(self, value: Any) -> Any:
        """Return a single value as a column would give it back. This refuses what no column can hold."""
        if value is None or (type(value) is int and self.dtype.kind == "i"):
            return value
        return self.column([value]).to_list()[0]

    def value_decoder(self, scale: int) -> Callable[[Any], Any] | None:
        """A type that overrides `decode` can return a function here that does the same for one packed item."""
        return None

    # Columns

    def column(self, values: Sequence[Any]) -> Column:
        """Build a column from single values, with None for NULL."""
        nulls = [value is None for value in values]
        if not any(nulls):
            return self.encode(values)
        filler = next((value for value in values if value is not None), self.zero)
        filled = self.encode([filler if value is None else value for value in values])
        return evolve(filled, nulls=np.array(nulls))

    def encode(self, values: Sequence[Any]) -> Column:
        """Build a column from values that are not NULL. It is packed if the values allow that."""
        return Column(self, np.array(values, self.dtype))

    def decode(self, column: Column) -> list[Any]:
        """The reverse of `encode`. It ignores which rows are NULL."""
        values: list[Any] = column.values.tolist()
        return values

    def unpack(self, column: Column) -> Column:
        """Return the same rows as a column of Python objects."""
        return Column(self, column.values.astype(object), column.nulls)

    def dump_object(self, item: Any) -> bytes:
        """Turn an item of an unpacked column into bytes, which the heap stores out of line."""
        return bytes(item)

    def load_object(self, data: bytes) -> Any:
        """The reverse of `dump_object`."""
        return data

    def parse_all(self, texts: Array) -> Column:
        """Parse an array of UTF-8 strings."""
        return self.encode(interruptible_list(self.parse(text.decode()) for text in texts.tolist()))

    def format_all(self, column: Column) -> Array:
        """Format a column, as an array of UTF-8 strings."""
        return bytes_array([self.format(value).encode() for value in interruptible(self.decode(column))])

    def cast_to_text(self, column: Column) -> Array:
        """Return the strings that a cast to text gives. For nearly all types they are the printed ones."""
        return self.format_all(column)

    def comparable(self, *columns: Column) -> list[Array]:
        """Return an array for each column, on which NumPy's `<` and `==` give SQL's answers.

        Comparing, sorting and grouping all go through here. The arrays hold booleans, integers, bytes or objects.
        Those of one call can be compared with each other, but those of two calls cannot.
        """
        return [column.values for column in columns]

    # Modifiers

    @property
    def unmodified(self) -> Self:
        return evolve(self, modifiers=(), domain=None) if self.modifiers or self.domain else self

    @property
    def literal_type(self) -> Self:
        """Extension point: the type that reads a quoted literal, before a cast applies this type's modifiers."""
        return self.unmodified

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        """Check the modifiers, and return this type with them."""
        raise SqlError(SqlState.SYNTAX_ERROR, f'type modifier is not allowed for type "{self.short_name}"')

    def fit(self, column: Column, explicit: bool) -> Column:
        """Round, pad or refuse values that are not NULL, as the modifiers say. An `explicit` cast may also cut them."""
        return column

    @property
    def typmod(self) -> int:
        """The modifiers as the one number that PostgreSQL's clients expect."""
        return self.modifiers[0] if self.modifiers else -1


class Field(NamedTuple):
    """The description of a column of a result."""

    name: str
    type: SqlType
    stored_as: Encoding | None = None
    """For text from a table, the encoding that it has there. In a batch it is always UTF-8."""


class TypedValue(NamedTuple):
    """A statement's parameter. One of type `unknown` is a string that takes its type from where it is used."""

    type: SqlType
    value: Any
