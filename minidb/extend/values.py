"""Plain Python values to columns and back, as a function's annotations say."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from minidb.extend.blame import definition, wrong_result
from minidb.extend.orders import ClassType
from minidb.features.bytea import BYTEA
from minidb.features.dates.intervals import INTERVAL
from minidb.features.dates.types import DATE, TIME, TIMESTAMP
from minidb.features.numeric.type import NUMERIC
from minidb.features.python_values import objects_of, python_parameter
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import interruptible
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT

_SQL_TYPES: dict[type, SqlType] = {
    bool: BOOLEAN,
    int: BIGINT,
    float: DOUBLE,
    Decimal: NUMERIC,
    str: TEXT,
    bytes: BYTEA,
    date: DATE,
    datetime: TIMESTAMP,
    time: TIME,
    timedelta: INTERVAL,
}


class Declared:
    """What one annotation says: a class, its SQL type, and whether None is welcome."""

    def __init__(self, annotation: Any, owner: Any, what: str) -> None:
        parts = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
        classes = [part for part in parts if part is not NoneType]
        self.cls: Any = classes[0] if len(classes) == 1 and isinstance(classes[0], type) else NoneType
        self.takes_none = NoneType in parts
        self._owner = owner
        sql_type = _SQL_TYPES.get(self.cls) or getattr(self.cls, "__sql_type__", None)
        if not sql_type:
            names = ", ".join(cls.__name__ for cls in _SQL_TYPES)
            raise TypeError(f"{what} of {owner.__qualname__} needs an annotation: one of {names}, or a data_type")
        self.type: SqlType = sql_type

    def values(self, column: Column) -> list[Any]:
        return python_values(column, self.cls)

    def parse(self, text: str) -> Any:
        """As the type does, but that this works in a worker too."""
        return self.type.stored(self.cls.parse(text)) if isinstance(self.type, ClassType) else self.type.parse(text)

    def column(self, values: Sequence[Any]) -> Column:
        if not set(map(type, values)) <= {self.cls, NoneType}:
            values = [None if value is None else self._widened(value) for value in interruptible(values)]
        if isinstance(self.type, ClassType):
            return self.type.column(
                [None if value is None else self.type.stored(value) for value in interruptible(values)]
            )
        if self.cls in (bool, int, float, Decimal, str, bytes):
            return self._encoded(values)
        typed = [python_parameter(value) for value in interruptible(values)]
        for value, item in zip(values, typed, strict=True):
            if value is not None and item.type != self.type:
                raise wrong_result(self._owner, value, "one without a time zone")
        return self.type.column([item.value for item in typed])

    def _encoded(self, values: Sequence[Any]) -> Column:
        try:
            return self.type.column(values)
        except OverflowError:
            message = f"{self._owner.__qualname__} gave a number that is out of range for {self.type}"
            raise SqlError(SqlState.NUMERIC_VALUE_OUT_OF_RANGE, message, context=definition(self._owner)) from None
        except SqlError as error:  # such as text with a zero byte
            error.context = definition(self._owner)
            raise

    def _widened(self, value: Any) -> Any:
        """An int will do for a float or a Decimal. NumPy would also take 2.5 for an int, and "no" for true."""
        if isinstance(value, np.bool_ | np.floating):
            value = value.item()
        if isinstance(value, self.cls) and not (self.cls is date and isinstance(value, datetime)):
            return value
        if isinstance(value, Integral) and self.cls in (int, float, Decimal):
            return Decimal(int(value)) if self.cls is Decimal else int(value)
        raise wrong_result(self._owner, value, self.cls.__name__)


def python_values(column: Column, cls: Any = None) -> list[Any]:
    """The objects that the Python API would give, but that a data_type's values are instances of its class."""
    if isinstance(column.type, ClassType):
        return column.type.instances(column, cls)
    return objects_of(column.type, column)
