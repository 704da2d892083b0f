"""Types and collations. Both say how values are ordered, by giving each a key.

A type's value is stored as its key followed by its text. The author's code runs when a value is read in or handed to
a function, and all else, from sorting to sending, works on those bytes.

What tables and indexes hold must stay in order. So a type or a collation that is defined again is a new one, and what
was made with the old one keeps that.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any, TypeVar

import numpy as np

from minidb.extend.blame import blaming, raised, wrong_result
from minidb.extend.keys import key_bytes
from minidb.kernel.expressions.functions.aggregates import register_extremes
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.expressions.registry import Coercion, cast
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.on_demand import bump_registry_version, load_offered
from minidb.kernel.types.base import Array, Category, Column, SqlType, bytes_array
from minidb.kernel.types.collation import ADDED_COLLATIONS, Collation
from minidb.kernel.types.names import TYPES_BY_NAME, register_type
from minidb.kernel.types.text import TEXT

Class = TypeVar("Class", bound=type)
Key = TypeVar("Key", bound=Callable[[str], Any])

_BETWEEN = b"\1"
_KEY, _TEXT = 0, 2  # of the three parts that `partition` gives
_OIDS = count(15_000)  # above those of PostgreSQL's own types, and below those of tables
_CLASSES: dict["ClassType", Any] = {}
"""In a worker, this is empty."""


def data_type(cls: Class) -> Class:
    """A class with a static `parse(text)`, a `__str__` that it can read back, and perhaps a `sort_key()`."""
    if not hasattr(cls, "parse") or cls.__str__ is object.__str__:  # type: ignore[comparison-overlap]
        raise TypeError(f"{cls.__qualname__} needs the methods parse(text) and __str__()")
    if cls.__lt__ is not object.__lt__ and not hasattr(cls, "sort_key"):  # type: ignore[operator]
        raise TypeError(f"{cls.__qualname__} has an order in Python, and needs a method sort_key() to have it in SQL")
    load_offered()
    if (name := cls.__name__.lower()) in TYPES_BY_NAME and not isinstance(TYPES_BY_NAME[name], ClassType):
        raise ValueError(f"the type {name} is built in, so give yours another name")
    new = _class_type(name, next(_OIDS))
    for old in _CLASSES:  # so that the columns of an earlier definition can still be used with this one
        if old.name == name:
            cast(old, new, Coercion.IMPLICIT)(lambda column: new.parse_all(column.type.format_all(column)))
    _CLASSES[new] = cls
    cls.__sql_type__ = new  # type: ignore[attr-defined]
    if cls.__eq__ is object.__eq__:  # type: ignore[comparison-overlap]
        cls.__eq__, cls.__hash__ = _equal, _hash  # type: ignore[assignment, method-assign]
    register_type(new)
    bump_registry_version()
    return cls


class ClassType(SqlType):
    category = Category.BINARY
    zero = b""
    is_parsed_in_workers = False

    def __reduce__(self) -> tuple[Any, ...]:
        return _class_type, (self.name, self.oid)

    def stored(self, instance: Any) -> bytes:
        with blaming(type(instance)):
            return _key(instance) + _BETWEEN + bytes(TEXT.encode([str(instance)]).values[0])

    def instances(self, column: Column, cls: Any = None) -> list[Any]:
        cls = cls or _CLASSES[self]
        with blaming(cls.parse):
            return interruptible_list(
                None if value is None else cls.parse(self.format(value)) for value in column.to_list()
            )

    def parse(self, text: str) -> bytes:
        cls = _CLASSES[self]
        with blaming(cls.parse):
            try:
                instance = cls.parse(text)
            except ValueError as cause:
                error, place = self.invalid(text), raised(cls.parse, cause).context
                error.detail = f"{cause} ({place})"  # COPY has its own use for the context
                raise error from cause
        if not isinstance(instance, cls):
            raise wrong_result(cls.parse, instance, f"a {cls.__name__}")
        return self.stored(instance)

    def format(self, value: bytes) -> str:
        return value.partition(_BETWEEN)[_TEXT].decode()

    def encode(self, values: Sequence[bytes]) -> Column:
        return Column(self, bytes_array(values))

    def format_all(self, column: Column) -> Array:
        return _part(column.values, _TEXT)

    def comparable(self, *columns: Column) -> list[Array]:
        return [_part(column.values, _KEY) for column in columns]


@cache
def _class_type(name: str, oid: int) -> ClassType:
    """A worker comes here too, when it first meets the type."""
    sql_type = ClassType(name, name, oid, np.dtype("S"))
    register_comparisons(sql_type)
    register_extremes(sql_type)
    return sql_type


def _key(instance: Any) -> bytes:
    method = getattr(instance, "sort_key", instance.__str__)
    return key_bytes(method(), method)


def _equal(one: Any, other: Any) -> bool:
    """For a class that has no equality of its own, so that an index kind can keep its instances in a dict."""
    return type(one) is type(other) and _key(one) == _key(other)


def _hash(instance: Any) -> int:
    return hash(_key(instance))


def _part(values: Array, which: int) -> Array:
    """The key or the text of each stored value."""
    if values.dtype.kind == "S" and len(values):
        part: Array = np.strings.partition(values, _BETWEEN)[which]
        return part.astype(f"S{part.itemsize or 1}")
    return bytes_array([value.partition(_BETWEEN)[which] for value in interruptible(values)])


def collation(key: Key) -> Key:
    """A function from a string to its key, as for `sorted`. Strings with equal keys are ordered by their bytes."""
    name = key.__name__.lower()
    if name in ("default", "ucs_basic") or (name in ADDED_COLLATIONS and not ADDED_COLLATIONS[name].own_key):
        raise ValueError(f"the collation {name} is built in, so give yours another name")

    def own_key(text: str) -> bytes:  # it will not pickle, which keeps it in the leader
        with blaming(key):
            return key_bytes(key(text), key) + text.encode()

    ADDED_COLLATIONS[name] = Collation(name, "und", own_key=own_key)  # the locale is for upper() and lower()
    bump_registry_version()
    return key
