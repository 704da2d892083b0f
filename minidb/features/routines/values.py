"""Single values and rows, as a routine's variables hold them. Each is a `TypedValue`, and a row's value is a tuple."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import numpy as np

from minidb.features.whole_rows.binder import as_type
from minidb.features.whole_rows.types import record_type
from minidb.kernel.binder.coercion import can_coerce, coerce
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.executor.rows.expressions import RowFunction, compile_expression
from minidb.kernel.expressions.nodes import Expression, InputColumn
from minidb.kernel.expressions.registry import Coercion
from minidb.kernel.types.base import Field, SqlType, TypedValue
from minidb.kernel.types.batch import Batch, Row, RowBatch
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TEXT, UNKNOWN, TextType

NULL = TypedValue(UNKNOWN, None)


class PseudoType(TextType):
    """No column has such a type. It only says what kind of result a function has."""

    can_be_stored = False


VOID = PseudoType("void", "void", 2278, np.dtype("S"))
"""Its only value is the empty string."""
TRIGGER = PseudoType("trigger", "trigger", 2279, np.dtype("S"))
REFCURSOR = TextType("refcursor", "refcursor", 1790, np.dtype("S"))
"""The name of a portal."""

for _type in VOID, TRIGGER, REFCURSOR:
    register_type(_type)


# Conversions


def convert(given: TypedValue, target: SqlType, context: Context) -> TypedValue:
    """Convert a value as an assignment does. Rows go field by field, and one that is too short is filled with NULLs."""
    source, value = given
    is_same = source is target or (target.catalog_oid and source == target)  # a table's row is not checked again
    if not target.domain and (is_same or value is None):
        return TypedValue(target, value)
    if source.fields and target.fields:
        fields = typed_fields(given) + [NULL] * len(target.fields)
        pairs = zip(fields, target.fields, strict=False)
        return TypedValue(target, tuple(convert(each, field.type, context).value for each, field in pairs))
    cast = _cast(TEXT if source == UNKNOWN else source, target, target.domain)
    return TypedValue(target, cast((value,), context))


@lru_cache(maxsize=1024)
def _cast(source: SqlType, target: SqlType, domain: object) -> RowFunction:
    """If there is no assignment cast, the value is printed and read again. Equal types may differ in their `domain`."""
    value: Expression = InputColumn(source, 0, "value")
    if not can_coerce(source, target, Coercion.ASSIGNMENT):
        value = coerce(value, TEXT)
    return compile_expression(as_type(value, target))


# Rows


def typed_fields(row: TypedValue) -> list[TypedValue]:
    values = row.value or [None] * len(row.type.fields)
    return [TypedValue(field.type, value) for field, value in zip(row.type.fields, values, strict=True)]


def rows_in(batches: Iterable[Batch]) -> Iterator[Row]:
    for batch in batches:
        if isinstance(batch, RowBatch):
            yield from (row[: batch.width] for row in batch.rows)
        elif batch.width:
            yield from zip(*[each.to_list() for each in batch.columns], strict=True)
        else:
            yield from [()] * len(batch)


def result_type(result: Result) -> SqlType:
    return record_type(result.fields or ())


def first_rows(result: Result, count: int) -> tuple[SqlType, list[Row]]:
    """Return the type of a result's rows, and at most `count` of them. The query then stops."""
    try:
        return result_type(result), list(islice(rows_in(result), count))
    finally:
        result.close()


def is_row_of_columns(columns: Sequence[Field], returns: SqlType) -> bool:
    """Whether a query's columns are the fields of a function's result. Otherwise its one column is that result."""
    return bool(returns.fields) and not (len(columns) == 1 and columns[0].type.fields)
