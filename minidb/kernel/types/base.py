"""`SqlType`: what the engine needs to know about a type.

No operator mentions a particular type. A sort asks a column's type for something that it can compare, and the server
asks it for text. So a new type is one subclass, which needs only `parse` and `format`.

A type deals in single *values*, which are plain Python objects, and in whole `Column`s. Most jobs have a method for
each. The column's method calls the value's method in a loop, unless the type has a faster way.

                      one value     a column
    read text         parse         parse_all
    write text        format        format_all
    value <-> column                encode, decode
    compare                         comparable

>>> from minidb.kernel.types.integers import INTEGER
>>> column = INTEGER.column([INTEGER.parse(" 42 "), None])
>>> column.to_list(), INTEGER.format(42)
([42, None], '42')
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from attrs import evolve, field, frozen

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.types.column import Array, Column, bytes_array
from minidb.kernel.types.encodings import Encoding


class Category(Enum):
    """Types of one category can meet in an expression, as integer and bigint do in the two branches of a CASE."""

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
class SqlType(Record, ABC):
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
    def element(self) -> "SqlType | None":
        """The type of the items, if this is a type of arrays."""
        return None

    @property
    def fields(self) -> "tuple[Field, ...]":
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
