"""json_build_object, in which SQLAlchemy asks for a column's details. Its result can only be sent or cast to text."""

import json

import numpy as np

from minidb.features.arrays.spelled import SpelledType
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.registry import ANY, column_function
from minidb.kernel.types.base import Category
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TextType


class JsonType(SpelledType):
    category = Category.BINARY
    zero = "null"
    can_be_stored = False

    def parse(self, text: str) -> str:
        raise unsupported("reading JSON")

    def format(self, value: str) -> str:
        return value

    def read(self, spelling: bytes) -> str:
        return spelling.decode()

    def comparable(self, *columns: Column) -> list[Array]:
        raise SqlError(SqlState.UNDEFINED_FUNCTION, "could not identify an equality operator for type json")


JSON = JsonType("json", "json", 114, np.dtype("S"))
register_type(JSON)


@column_function("json_build_object", ANY, returns=JSON, strict=False)
def json_build_object(*arguments: Column) -> Column:
    keys, values = arguments[::2], arguments[1::2]
    if len(keys) != len(values):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "argument list must have even number of elements")
    if any(key.null_mask().any() for key in keys):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "a key of an object cannot be null")
    has_plain_values = all(isinstance(value.type, TextType | IntegerType) or value.type == BOOLEAN for value in values)
    if not (has_plain_values and all(isinstance(key.type, TextType) for key in keys)):
        raise unsupported("JSON of anything but text, integers and booleans")
    texts = [[json.dumps(item, ensure_ascii=False) for item in column.to_list()] for column in arguments]
    rows = (map("{} : {}".format, row[::2], row[1::2]) for row in zip(*texts, strict=True))
    return JSON.encode(["{" + ", ".join(pairs) + "}" for pairs in rows])
