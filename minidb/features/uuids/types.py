"""The type, and gen_random_uuid.

>>> UUID.parse("{A0EEBC99-9C0B4EF8-BB6D6BB9-BD380A11}")
'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
"""

import re
import uuid
from typing import Annotated, Any

import numpy as np

from minidb.features.arrays.spelled import CanonicalText
from minidb.features.arrays.types import add_array_type
from minidb.features.python_values import objects_of, other_parameter
from minidb.features.scalar_functions import scalar_function_named
from minidb.kernel.expressions.functions.comparisons import register_comparisons, register_value_comparisons
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.types.base import Category, Column, TypedValue
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.names import register_type
from minidb.kernel.types.wire import BinaryType, check_width

_SPELLING = re.compile(r"(\{)?(?:[0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}(?(1)\})")


class UuidType(CanonicalText, BinaryType):
    category = Category.OTHER
    zero = "00000000-0000-0000-0000-000000000000"
    is_ascii = True

    def parse(self, text: str) -> str:
        if not _SPELLING.fullmatch(text):
            raise self.invalid(text)
        return str(uuid.UUID(text))

    def send(self, value: str, encoding: Encoding) -> bytes:
        return uuid.UUID(value).bytes

    def receive(self, data: bytes, encoding: Encoding) -> str:
        check_width(data, 16)
        return str(uuid.UUID(bytes=bytes(data)))


UUID = UuidType("uuid", "uuid", 2950, np.dtype("S"))
register_type(UUID)
register_comparisons(UUID)
register_value_comparisons(UUID)
add_array_type(UUID, 2951)


@scalar_function_named("gen_random_uuid", volatility=Volatility.VOLATILE)
def gen_random_uuid() -> Annotated[str, UUID]:
    return str(uuid.uuid4())


@objects_of.register
def _objects(sql_type: UuidType, column: Column) -> list[Any]:
    return [text and uuid.UUID(text) for text in column.to_list()]


@other_parameter.register
def _parameter(value: uuid.UUID) -> TypedValue:
    return TypedValue(UUID, str(value))
