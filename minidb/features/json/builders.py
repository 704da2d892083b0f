"""Making a document from SQL's values: to_json, json_build_object, json_agg and their relatives.

Each builds the text of a json, with the spaces just where PostgreSQL puts them. Its twin for jsonb then tidies that.

>>> from minidb.features.arrays.types import TEXTS
>>> json_of(TEXTS, ("a", None))
'["a",null]'
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from attrs import evolve

from minidb.features.arrays.functions import merge_lists, start_lists
from minidb.features.arrays.spelled import Types
from minidb.features.dates.types import TimestampType
from minidb.features.json.documents import as_text, kind_of, quoted
from minidb.features.json.types import JSON, JSONB, JsonType
from minidb.features.numeric.type import NumericType
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import ANY, Aggregate, Context, Function, Groups, polymorphic, register
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Category, Column, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import FloatType
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.text import TEXT


def json_of(sql_type: SqlType, value: Any) -> str:
    """Return a value as JSON. An array stays an array, a row becomes an object, and most others become strings."""
    if value is None or sql_type == BOOLEAN:
        return quoted(value)
    if sql_type.element:
        return "[" + ",".join(json_of(sql_type.element, item) for item in interruptible(value)) + "]"
    if sql_type.fields:
        pairs = zip(sql_type.fields, value, strict=True)
        return "{" + ",".join(f"{quoted(each.name)}:{json_of(each.type, item)}" for each, item in pairs) + "}"
    text = sql_type.format(value)
    is_number = isinstance(sql_type, IntegerType | FloatType | NumericType) and text[-1].isdigit()  # unlike NaN
    if isinstance(sql_type, TimestampType):  # as ISO 8601 has it, with a T and with the minutes of the zone
        text = re.sub(r"(T[\d:.]+[-+]\d\d)(?!:)", r"\1:00", text.replace(" ", "T", 1))
    return text if is_number or isinstance(sql_type, JsonType) else quoted(text)


def _texts(column: Column, settings: Settings) -> list[str]:
    return interruptible_list(map(partial(json_of, column.type.in_session(settings)), column.to_list()))


def _pair(key: str, value: str) -> str:
    if kind_of(key) in ("null", "array", "object"):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f"the key of an object cannot be a JSON {kind_of(key)}")
    return f"{quoted(as_text(key))} : {value}"


def _documents(kind: SqlType, texts: Sequence[str | None]) -> Column:
    return kind.column(interruptible_list(text and kind.parse(text) for text in texts) if kind == JSONB else texts)


# Functions. Each gets the JSON of its arguments.


def _object(*parts: str) -> str:
    if len(parts) % 2:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "argument list must have even number of elements")
    return "{" + ", ".join(map(_pair, parts[::2], parts[1::2])) + "}"


def _array(*parts: str) -> str:
    return "[" + ", ".join(parts) + "]"


def _build(kind: SqlType, join: Callable[..., str], *columns: Column, rows: int, context: Context) -> Column:
    parts = zip(*(_texts(column, context.settings) for column in columns), strict=True) if columns else [()] * rows
    return _documents(kind, [join(*row) for row in parts])


def _converter(name: str, kind: SqlType, parameter: SqlType) -> Function:
    return evolve(Function.of(name, (parameter,), kind, partial(_build, kind, str), True, None), variadic=False)


def _make_converter(name: str, category: Category, types: Types) -> Function | None:
    return _converter(name, JSON, types[0]) if len(types) == 1 and types[0].category is category else None


polymorphic("row_to_json", partial(_make_converter, "row_to_json", Category.RECORD))
polymorphic("array_to_json", partial(_make_converter, "array_to_json", Category.ARRAY))
for _kind in JSON, JSONB:
    register(_converter(f"to_{_kind}", _kind, ANY))
    for _name, _join in ("object", _object), ("array", _array):
        _function = Function.of(f"{_kind}_build_{_name}", (ANY,), _kind, partial(_build, _kind, _join), False, None)
        register(_function)
        register(evolve(_function, parameters=(), variadic=False))


# Aggregates. The state of a group is an array of the members' texts. The last argument may be the session's zone.


def _start(width: int, groups: Groups, *columns: Column) -> list[Column]:
    zones = [zone for column in columns[width:] for zone in column[:1].to_list()]
    settings = Settings(timezone=zones[0]) if zones else _NO_ZONE
    texts = [_texts(column, settings) for column in columns[:width]]
    if width == 2:
        return start_lists(groups, TEXT.encode(list(map(_pair, *texts))))
    is_nested = columns[0].type.element or columns[0].type.fields  # such an item starts a new line
    items = [f"\n {text}" if is_nested and text != "null" else text for text in texts[0]]
    return start_lists(groups, TEXT.encode(items))


def _finish(kind: SqlType, template: str, lists: Column) -> Column:
    return _documents(kind, [parts and template % ", ".join(parts).removeprefix("\n ") for parts in lists.to_list()])


_NO_ZONE = Settings()
for _kind in JSON, JSONB:
    for _name, _width, _template in (f"{_kind}_agg", 1, "[%s]"), (f"{_kind}_object_agg", 2, "{ %s }"):
        _steps = partial(_start, _width), merge_lists, partial(_finish, _kind, _template)
        for _suffix, _zone in ("", ()), (" in a zone", (TEXT,)):
            _parameters = (ANY,) * _width + _zone
            register(Aggregate(_name + _suffix, _parameters, _kind, *_steps, strict=False, depends_on_order=True))
