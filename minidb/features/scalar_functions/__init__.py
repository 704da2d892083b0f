"""A short way to write a SQL function: as a Python function of single values, whose annotations give the SQL types.

    @scalar_function
    def reverse(text: str) -> str:
        return text[::-1]

The kernel's functions take whole columns. This feature wraps such a function in a loop over the rows, and registers the
result with the kernel. It is slower than array code, and most of the other features use it for their rarer functions.

The feature also has the calls that only look like those of a function, such as `int4(x)`. They use `add_binder`.
"""

import inspect
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product, starmap
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from attrs import evolve

from minidb.kernel.expressions.registry import Body, Function, Types, Volatility, each_overload, register
from minidb.kernel.memory_tracker import interruptible_list
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT

Integer = Annotated[int, INTEGER]

PYTHON_TYPES: dict[Any, Types] = {bool: BOOLEAN, int: BIGINT, float: DOUBLE, str: TEXT}
"""The SQL type that each annotation stands for. A feature that adds a type may add its class here."""


def scalar_function(body: Body) -> Body:
    """Register a function of single values under its own name. Its annotations give the SQL types.

    `Annotated[int, INTEGER]` names a type exactly, `str | None` lets NULL in, `AnyStr` is text or bytea, and a
    parameter with a default is optional.
    """
    return scalar_function_named(body.__name__.rstrip("_"))(body)


def scalar_function_named(*names: str, volatility: Volatility | None = None) -> Callable[[Body], Body]:
    """`scalar_function` for operators, overloads and synonyms."""

    def decorate(body: Body) -> Body:
        signature = inspect.signature(body, eval_str=True)
        declared = [item for item in signature.parameters.values() if item.kind is not item.KEYWORD_ONLY]
        annotations = [signature.return_annotation, *(item.annotation for item in declared)]
        strict = not any(NoneType in get_args(item.annotation) for item in declared)
        required = sum(item.default is item.empty for item in declared)

        for name, (returns, *types) in product(names, each_overload(*map(_sql_type, annotations))):
            run = partial(for_each_row, body, returns)
            for count in range(required, len(types) + 1):
                function = Function.of(name, tuple(types[:count]), returns, body, strict, volatility)
                register(evolve(function, body=run, extras=tuple({"rows", *function.extras})))
        return body

    return decorate


def for_each_row(body: Body, returns: SqlType, *columns: Column, rows: int, **given: Any) -> Column:
    """Call a function of single values for each row. It also gets what the statement has `given`, such as `session`."""
    arguments: Iterable[tuple[Any, ...]] = zip(*(column.to_list() for column in columns), strict=True)
    call = partial(body, **given) if given else body
    return returns.column(interruptible_list(starmap(call, arguments if columns else [()] * rows)))


def _sql_type(annotation: Any) -> Types:
    if get_origin(annotation) in (Union, UnionType):
        return _sql_type(get_args(annotation)[0])
    sql_type: Types = get_args(annotation)[1] if get_origin(annotation) is Annotated else PYTHON_TYPES[annotation]
    return sql_type
