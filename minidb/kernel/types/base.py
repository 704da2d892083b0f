"""What every SQL type can do.

A type deals in single *values*, which are plain Python objects (an `int`, a `str`, a `Decimal`, a date as its day
number), and in `Column`s of them. A new type needs `parse`, `format` and `send`. The rest has defaults that suit
any type whose values are machine numbers.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from attrs import evolve, field, frozen

from minidb.features.dates.zones import Clock
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.guard import gathered, paced
from minidb.kernel.types.column import Array, Column, object_array
from minidb.kernel.types.steps import STEP_ROWS
from minidb.kernel.types.writer import Writer

if TYPE_CHECKING:
    from minidb.kernel.types.encodings import Encoding

Encoded = TypeVar("Encoded")

MAX_PACKED_BYTES = 256


class Category(Enum):
    """Types of one category can meet in an expression, as in `CASE ... THEN 1 ELSE 2.5 END`."""

    BOOLEAN = auto()
    NUMBER = auto()
    STRING = auto()
    DATETIME = auto()
    TIMESPAN = auto()
    BINARY = auto()
    ARRAY = auto()
    UNKNOWN = auto()


@frozen(cache_hash=True)
class SqlType(ABC):
    name: str
    """As messages spell it: `integer`."""
    short_name: str
    """As PostgreSQL's catalog spells it: `int4`. A cast gives this name to its result column."""
    oid: int
    """The number by which PostgreSQL's clients know the type."""
    dtype: np.dtype[Any]
    """The packed form."""
    modifiers: tuple[int, ...] = ()
    """The numbers in `varchar(20)` or `numeric(10, 2)`."""
    clock: Clock | None = field(default=None, eq=False, repr=False)
    """Only a `localized` type has one."""

    category: ClassVar[Category]
    zero: ClassVar[Any] = 0
    """Any one value, to stand under NULLs."""
    can_be_stored: ClassVar[bool] = True
    is_parsed_in_workers: ClassVar[bool] = True
    is_reference: ClassVar[bool] = False
    """Whether its values name things in the catalog. A cast to it then calls the function that has its name."""

    @property
    def has_several_spellings(self) -> bool:
        """Whether two values can be equal and yet print differently, as 1.0 and 1.00 do."""
        return False

    @property
    def element(self) -> "SqlType | None":
        """What an array holds."""
        return None

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.modifiers))})" if self.modifiers else self.name

    # Single values

    @abstractmethod
    def parse(self, text: str) -> Any:
        """The value that `text` spells. Modifiers play no part here; `fit` applies them."""

    @abstractmethod
    def format(self, value: Any) -> str:
        """The value as PostgreSQL prints it."""

    def receive(self, data: bytes, encoding: "Encoding") -> Any:
        """A value from PostgreSQL's binary format. Only a type that the protocol does not know is asked."""
        raise unsupported(f"reading {self.name} in binary")

    def localized(self, clock: Clock) -> Self:
        """The variant that reads and prints values for a session. It is made where needed, and never stored."""
        return evolve(self, clock=clock) if self.category is Category.DATETIME else self

    def invalid(self, text: str) -> SqlError:
        return SqlError(SqlState.INVALID_TEXT_REPRESENTATION, f'invalid input syntax for type {self.name}: "{text}"')

    # Columns

    def column(self, values: Sequence[Any]) -> Column:
        """A column of single values, with None for NULL."""
        nulls = [value is None for value in values]
        if not any(nulls):
            return self.encode(values)
        stand_in = next((value for value in values if value is not None), self.zero)
        return evolve(self.encode([stand_in if value is None else value for value in values]), nulls=np.array(nulls))

    def as_stored(self, value: Any) -> Any:
        """Return a single value as a column would give it back. This refuses what no column can hold."""
        if value is None or (type(value) is int and self.dtype.kind == "i"):
            return value
        return self.column([value]).to_list()[0]

    def encode(self, values: Sequence[Any]) -> Column:
        """A column of values, none of them NULL. It is packed if they allow that."""
        return Column(self, np.array(values, self.dtype))

    def decode(self, column: Column) -> list[Any]:
        """The reverse of `encode`. It pays no attention to NULLs."""
        values: list[Any] = column.values.tolist()
        return values

    def unpack(self, column: Column) -> Column:
        """The same rows as Python objects."""
        return Column(self, column.values.astype(object), column.nulls)

    def dump_object(self, item: Any) -> bytes:
        """An item of an unpacked column as bytes, for the heap to keep outside the tuple."""
        return bytes(item)

    def load_object(self, data: bytes) -> Any:
        return data

    def parse_all(self, texts: Array) -> Column:
        """`parse` for an array of UTF-8 strings. Types that are loaded in bulk do this faster."""
        return self.encode(gathered(self.parse(text.decode()) for text in texts.tolist()))

    def format_all(self, column: Column) -> Array:
        """`format` for a column, as an array of UTF-8 strings. Types that are sent in bulk do this faster."""
        return bytes_array([self.format(value).encode() for value in paced(self.decode(column))])

    def comparable(self, *columns: Column) -> list[Array]:
        """An array for each column, such that NumPy's `<` and `==`, within and between them, are SQL's.

        Comparing, sorting and grouping all go through here. The arrays hold booleans, integers, bytes or objects.
        """
        return [column.values for column in columns]

    @abstractmethod
    def send(self, column: Column, writer: Writer[Encoded]) -> Encoded:
        """Hand the column to the writer's method for this type."""

    # Modifiers

    @property
    def unmodified(self) -> Self:
        return evolve(self, modifiers=()) if self.modifiers else self

    def modified(self, modifiers: tuple[int, ...]) -> Self:
        """This type with the given modifiers, once they are checked."""
        raise SqlError(SqlState.SYNTAX_ERROR, f'type modifier is not allowed for type "{self.short_name}"')

    def fit(self, column: Column, explicit: bool) -> Column:
        """Round, pad or refuse values, none of them NULL, as the modifiers say. An `explicit` cast may also cut."""
        return column

    @property
    def typmod(self) -> int:
        """The modifiers as the one number that PostgreSQL's clients expect."""
        return self.modifiers[0] if self.modifiers else -1


class Field(NamedTuple):
    """A column of a result."""

    name: str
    type: SqlType
    stored_as: "Encoding | None" = None
    """For text from a table, the character set that it has there. In a batch it is UTF-8 all the same."""


class TypedValue(NamedTuple):
    """A statement's parameter. One of type `unknown` is a string that takes its type from where it is used."""

    type: SqlType
    value: Any


def bytes_array(items: Sequence[bytes]) -> Array:
    """Byte strings as an array, packed if they are all short. None may end in a zero byte, which is the padding.

    >>> bytes_array([b"heap", b"page"]).dtype, bytes_array([b"heap", b"x" * 1000]).dtype
    (dtype('S4'), dtype('O'))
    """
    width = max(map(len, items), default=0)
    if width > MAX_PACKED_BYTES:
        return object_array(items)
    return np.fromiter(paced(items) if len(items) > STEP_ROWS else items, f"S{width or 1}", len(items))
