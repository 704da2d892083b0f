"""`FROM unnest(a, b)`: several arrays side by side. It is a function that returns rows, and pads the short arrays.

SELECT * FROM unnest(ARRAY[1, 2], ARRAY['x'])        gives (1, 'x') and (2, NULL)
"""

from collections.abc import Iterator, Sequence
from itertools import islice, zip_longest

from minidb.features.arrays.spelled import Items, Types
from minidb.features.conditionals.nodes import Coalesce
from minidb.features.whole_rows.types import record_type
from minidb.kernel.binder.coercion import CALL_HOOKS
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.expressions.registry import Signature, TableFunction, polymorphic
from minidb.kernel.types.base import Category, Column, Field
from minidb.kernel.types.batch import BATCH_ROWS


def _make_unnest(types: Types) -> TableFunction | None:
    row_type = record_type(Field("unnest", each.element) for each in types if each.element)

    def side_by_side(*arrays: Items) -> Iterator[Column]:
        rows = zip_longest(*arrays)
        while batch := list(islice(rows, BATCH_ROWS)):
            yield row_type.encode(batch)

    return TableFunction("unnest", types, row_type, side_by_side) if len(row_type.fields) == len(types) > 1 else None


def _take_null_as_empty(function: Signature, arguments: Sequence[Expression]) -> Expression | None:
    """A NULL argument would otherwise mean no rows at all."""
    if not (isinstance(function, TableFunction) and function.name == "unnest" and len(arguments) > 1):
        return None
    arrays = tuple(Coalesce(each.type, arguments=(each, Constant(each.type, ()))) for each in arguments)
    return TableCall(function.returns, function, arguments=arrays)


polymorphic("unnest", _make_unnest)
CALL_HOOKS[Category.RECORD] = _take_null_as_empty
