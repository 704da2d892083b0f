"""The types json and jsonb. A single value is the document's text."""

import json
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from minidb.features.arrays.spelled import CanonicalText
from minidb.features.arrays.types import add_array_type
from minidb.features.json.documents import check, dump, kind_of, load, sorted_keys
from minidb.features.numeric.type import NUMERIC, decimal_bytes
from minidb.features.python_values import objects_of, other_parameter
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.functions.comparisons import register_comparisons
from minidb.kernel.expressions.registry import Coercion, cast, find_cast
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.types.base import Array, Category, Column, SqlType, TypedValue, object_array
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.names import register_type
from minidb.kernel.types.wire import BinaryType

_VERSION = b"\1"
"""The binary format of a jsonb is this byte, and then its text."""


class JsonType(CanonicalText):
    category = Category.OTHER
    zero = "null"
    equal_means_identical = False
    is_comparable = False

    def parse(self, text: str) -> str:
        check(text)
        return str(text)

    def comparable(self, *columns: Column) -> list[Array]:
        message = "could not identify an equality operator for type json"
        raise SqlError(SqlState.UNDEFINED_FUNCTION, message, hint="Use jsonb.")


class JsonbType(JsonType, BinaryType):
    is_comparable = True

    def parse(self, text: str) -> str:
        return dump(load(text))

    def send(self, value: str, encoding: Encoding) -> bytes:
        return _VERSION + encoding.from_utf8(value.encode())

    def receive(self, data: bytes, encoding: Encoding) -> str:
        if data[:1] != _VERSION:
            raise SqlError(SqlState.INVALID_BINARY_REPRESENTATION, "unsupported jsonb version number")
        return self.parse(encoding.read(data[1:]))

    def comparable(self, *columns: Column) -> list[Array]:
        """In PostgreSQL an empty array at the top comes before every other value."""

        def key(text: str) -> bytes:
            return b"" if text == "[]" else _sort_key(load(text))

        return [object_array(interruptible_list(map(key, self.decode(column)))) for column in columns]


def _sort_key(value: Any) -> bytes:
    """The first byte orders the kinds. An array or an object with more members comes after one with fewer."""
    match value:
        case None:
            return b"1"
        case str():
            return b"2" + value.encode() + b"\0"
        case Decimal():
            return b"3" + decimal_bytes(value)
        case bool():
            return b"4" + bytes([value])
        case list():
            return b"5" + len(value).to_bytes(4) + b"".join(map(_sort_key, value))
    pairs = (_sort_key(key) + _sort_key(value[key]) for key in sorted_keys(value))
    return b"6" + len(value).to_bytes(4) + b"".join(pairs)


JSON = JsonType("json", "json", 114, np.dtype("S"))
JSONB = JsonbType("jsonb", "jsonb", 3802, np.dtype("S"))
register_type(JSON)
register_type(JSONB)
register_comparisons(JSONB)
add_array_type(JSON, 199)
add_array_type(JSONB, 3807)

cast(JSON, JSONB, Coercion.ASSIGNMENT)(lambda column: JSONB.parse_all(column.values))
cast(JSONB, JSON, Coercion.ASSIGNMENT)(lambda column: Column(JSON, column.values))


def _to_scalar(target: SqlType, column: Column) -> Column:
    kind, plain = ("boolean", BOOLEAN) if target == BOOLEAN else ("number", NUMERIC)
    for other in set(map(kind_of, column.to_list())) - {kind}:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"cannot cast jsonb {other} to type {target}")
    route = find_cast(plain, target)
    assert route is not None
    return route.convert(plain.parse_all(column.values), target)


for _target in BOOLEAN, SMALLINT, INTEGER, BIGINT, NUMERIC, REAL, DOUBLE:
    cast(JSONB, _target, Coercion.EXPLICIT)(partial(_to_scalar, _target))


@objects_of.register
def _objects(sql_type: JsonType, column: Column) -> list[Any]:
    return [text and json.loads(text) for text in column.to_list()]


@other_parameter.register(dict)
def _parameter(value: dict[str, Any]) -> TypedValue:
    try:
        return TypedValue(JSONB, JSONB.parse(json.dumps(value)))
    except (TypeError, ValueError) as error:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"a dictionary cannot be a parameter: {error}") from None
