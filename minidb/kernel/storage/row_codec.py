"""Converting one tuple to a row of Python values, and back.

NumPy can give one tuple as a Python tuple of its fields, which is called a record here. A record is not yet a row:
its fields are in the order of their alignment, text is bytes, and a NULL is a separate flag. A `RowCodec` works out
once, for a layout, where each column is and how to convert it.

>>> from minidb.kernel.types.batch import Columns
>>> from minidb.kernel.types.integers import INTEGER
>>> from minidb.kernel.types.text import TEXT
>>> codec = RowCodec(Layout.of(Columns([TEXT.column(["Ada", None]), INTEGER.column([1, 2])], 2)))
>>> codec.encode(("Bob", 7))
(7, b'Bob', False)
>>> codec.encode(("Barbara", 7)) is None  # this layout has four bytes for the text
True
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from minidb.kernel.storage.memory import SharedMemory
from minidb.kernel.storage.tuples import AttributeFormat, Layout, TupleBatch
from minidb.kernel.types.base import Array, SqlType
from minidb.kernel.types.text import TextType

Row: TypeAlias = tuple[Any, ...]
"""A value for each column, in the form that `Column.to_list` gives, with None for NULL."""


class _Conversion(NamedTuple):
    value_field: int | None
    """The position of the value in a record. There is none if the column is NULL in every tuple."""
    null_field: int | None
    decode: Callable[[Any], Any] | None
    """None if the column has no quick conversion, and must be read by the batch code."""
    encode: Callable[[Any], Any]
    """It returns None if the value does not fit."""


class RowCodec:
    def __init__(self, layout: Layout) -> None:
        fields = {name: position for position, name in enumerate(layout.dtype.names or ())}
        self._layout = layout
        self._empty_record = np.zeros(1, layout.dtype).item(0)
        self._conversions = [
            _Conversion(fields.get(f"value{column}"), fields.get(f"null{column}"), _decoder(form), _encoder(form))
            for column, form in enumerate(layout.attributes)
        ]
        self._value_fields = [conversion.value_field or 0 for conversion in self._conversions]
        self._needing_work = [
            (column, null_field, decode)
            for column, (_, null_field, decode, _) in enumerate(self._conversions)
            if null_field is not None or decode is not _unchanged
        ]

    def read(self, records: Array, position: int, memory: SharedMemory) -> Row:
        """Return one of the tuples in `records` as a row."""
        record = records.item(position)
        row = list(map(record.__getitem__, self._value_fields))  # this is already right for most columns
        for column, null_field, decode in self._needing_work:
            if null_field is not None and record[null_field]:
                row[column] = None
            elif decode:
                row[column] = decode(row[column])
            else:
                batch = TupleBatch(self._layout, records[position : position + 1], memory)
                row[column] = batch.column(column).to_list()[0]
        return tuple(row)

    def encode(self, row: Sequence[Any]) -> tuple[Any, ...] | None:
        """Return the record for a row, or None if the row cannot be stored inline in this layout."""
        record = list(self._empty_record)
        for value, (value_field, null_field, _, encode) in zip(row, self._conversions, strict=True):
            if value is None:
                if null_field is None:
                    return None
                record[null_field] = True
            else:
                stored = value if encode is _unchanged else encode(value)
                if stored is None or value_field is None:
                    return None
                record[value_field] = stored
        return tuple(record)


codec_for = lru_cache(maxsize=1024)(RowCodec)


def _decoder(attribute: AttributeFormat) -> Callable[[Any], Any] | None:
    if attribute.is_reference or attribute.encoding:
        return None
    return _unchanged if _is_stored_as_it_is(attribute.type) else attribute.type.value_decoder(attribute.scale)


def _encoder(attribute: AttributeFormat) -> Callable[[Any], Any]:
    if attribute.form is None or attribute.is_reference or attribute.encoding:
        return lambda value: None
    if isinstance(attribute.type, TextType):
        return partial(_encode_text, attribute.form.itemsize)
    return _unchanged if _is_stored_as_it_is(attribute.type) else partial(_encode_by_column, attribute)


def _is_stored_as_it_is(sql_type: SqlType) -> bool:
    """True for booleans, integers, floats, dates and the other types that define no conversion of their own."""
    return type(sql_type).encode is SqlType.encode and type(sql_type).decode is SqlType.decode


def _unchanged(value: Any) -> Any:
    return value


def _encode_text(width: int, text: str) -> bytes | None:
    """Invalid text is treated as not fitting, so that the batch code reports the error."""
    try:
        stored = text.encode()
    except UnicodeEncodeError:
        return None
    return stored if len(stored) <= width and "\0" not in text else None


def _encode_by_column(attribute: AttributeFormat, value: Any) -> Any:
    """The slow path, which works for any type: let the type make a column of one value."""
    column = attribute.type.column([value])
    fits = attribute.widened(AttributeFormat.of(column)) == attribute
    return column.values.item(0) if fits else None
