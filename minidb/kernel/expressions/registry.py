"""How a Python function becomes a SQL function: by a decorator, which files it here under its name and types.

An operator is a function named `+` or `<`. A function never sees a NULL unless it asks to: rows with a NULL
argument are taken out before the call, and their result is NULL.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from enum import IntEnum, auto
from functools import partial
from itertools import product, starmap
from types import CodeType, NoneType, UnionType
from typing import Annotated, Any, AnyStr, TypeVar, Union, get_args, get_origin

import numpy as np
from attrs import frozen

from minidb.features.bytea.type import BYTEA
from minidb.features.numeric.type import NUMERIC
from minidb.kernel.guard import gathered
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.text import TEXT, UnknownType

Body = TypeVar("Body", bound=Callable[..., Any])
Types = SqlType | tuple[SqlType, ...]
"""A tuple makes an overload for each of its types. Several tuples in one signature advance in step."""
Integer = Annotated[int, INTEGER]

ANY = UnknownType("any", "any", 2276, np.dtype("S"))
"""A parameter that takes every type as it comes."""

_PYTHON_TYPES: dict[Any, Types] = {
    bool: BOOLEAN,
    int: BIGINT,
    float: DOUBLE,
    Decimal: NUMERIC,
    str: TEXT,
    bytes: BYTEA,
    AnyStr: (TEXT, BYTEA),
}


class Volatility(IntEnum):
    IMMUTABLE = auto()  # the arguments alone decide the result
    STABLE = auto()  # the same throughout a statement, as now() is
    VOLATILE = auto()  # new for each row, as random() is
    LEADER_ONLY = auto()  # volatile, and it needs the catalog, which workers do not have


@frozen(eq=False)
class Signature:
    """One overload of a name. It travels to a worker as its name and types, and is looked up again there."""

    name: str
    parameters: tuple[SqlType, ...]
    returns: SqlType

    def __reduce__(self) -> tuple[Any, ...]:
        return find_overload, (self.name, self.parameters)

    def parameters_for(self, count: int) -> tuple[SqlType, ...] | None:
        """The types that a call with `count` arguments must have, or None if it cannot have that many."""
        return self.parameters if count == len(self.parameters) else None


@frozen(eq=False)
class Function(Signature):
    """Gives one value for each row."""

    body: Callable[..., Column]
    strict: bool = True
    variadic: bool = False
    volatility: Volatility = Volatility.IMMUTABLE
    extras: tuple[str, ...] = ()
    """The keyword-only parameters of the body: `context`, `session`, `clock`, `collation`, `rows` (their number)."""

    def parameters_for(self, count: int) -> tuple[SqlType, ...] | None:
        repeats = count - len(self.parameters)
        if repeats == 0 or (repeats > 0 and self.variadic):
            return self.parameters + self.parameters[-1:] * repeats
        return None


@frozen(eq=False)
class TableFunction(Signature):
    """Gives any number of rows for one call: it takes single values, and yields columns of a batch's size."""

    body: Callable[..., Iterator[Column]]
    fields: tuple[Function, ...] = ()
    """If each value is a whole row, the functions that take its columns out."""


@frozen(eq=False)
class Groups:
    """Which group each row is in. A group may have no rows."""

    of_row: Array
    count: int

    def sizes(self) -> Array:
        return np.array([len(self.of_row)]) if self.count == 1 else np.bincount(self.of_row, minlength=self.count)


@frozen(eq=False)
class Aggregate(Signature):
    """Gives one value for each group, in three steps that work on all groups at once.

    A *state* is a few columns with a row for each group, such as a sum and a count. Because states can be merged,
    each batch and each worker can reduce its own rows first.
    """

    start: Callable[..., Sequence[Column]]
    """`start(groups, *arguments)` is the state of some rows. Rows whose first argument is NULL are left out."""
    merge: Callable[..., Sequence[Column]]
    """`merge(groups, *state)` is the state of some states."""
    finish: Callable[..., Column]
    """`finish(*state)` is the result."""
    compares: bool = False
    """Whether it orders its argument, so that a collation has a say."""
    strict: bool = True
    """If not, `start` gets the NULLs too."""


class Coercion(IntEnum):
    """How plainly a cast must be asked for."""

    IMPLICIT = auto()  # anywhere: integer to bigint
    ASSIGNMENT = auto()  # when storing into a column: bigint to integer
    EXPLICIT = auto()  # only with CAST: text to integer


OVERLOADS: defaultdict[str, list[Signature]] = defaultdict(list)
CASTS: dict[tuple[SqlType, SqlType], tuple[Coercion, Callable[[Column], Column]]] = {}
VALUE_BODIES: dict[Signature, Callable[..., Any]] = {}
VALUE_CASTS: dict[tuple[SqlType, SqlType], Callable[..., Any]] = {}
"""These two hold the bodies that work on single values, for the row executor. Most functions and casts have none."""


def register(signature: Signature) -> None:
    OVERLOADS[signature.name].append(signature)


def find_overload(name: str, parameters: tuple[SqlType, ...]) -> Signature:
    if all(overload.parameters != parameters for overload in OVERLOADS.get(name, ())):
        load_extensions()
    return next(overload for overload in OVERLOADS[name] if overload.parameters == parameters)


def column_function(
    names: str | tuple[str, ...],
    *parameters: Types,
    returns: Types,
    strict: bool = True,
    volatility: Volatility | None = None,
) -> Callable[[Body], Body]:
    """Register a function from columns to a column. Stack the decorator to give it unlike signatures."""

    def decorate(body: Body) -> Body:
        for name, (result, *types) in product(
            [names] if isinstance(names, str) else names, _each(returns, *parameters)
        ):
            _register_function(name, tuple(types), result, body, body, strict, volatility)
        return body

    return decorate


def value_body(name: str, *parameters: Types) -> Callable[[Body], Body]:
    """Give a function that is already registered a second body, which the row executor calls with single values.

    The two bodies must give the same results and the same errors.
    """

    def decorate(body: Body) -> Body:
        for types in _each(*parameters) if parameters else [()]:
            VALUE_BODIES[find_overload(name, types)] = body
        return body

    return decorate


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

        def for_each_row(returns: SqlType, *columns: Column, rows: int, **extras: Any) -> Column:
            arguments: Iterable[tuple[Any, ...]] = zip(*(column.to_list() for column in columns), strict=True)
            call = partial(body, **extras) if extras else body
            return returns.column(gathered(starmap(call, arguments if columns else [()] * rows)))

        for name, (returns, *types) in product(names, _each(*map(_sql_type, annotations))):
            run = partial(for_each_row, returns)
            for count in range(required, len(types) + 1):
                _register_function(name, tuple(types[:count]), returns, run, body, strict, volatility)
        return body

    return decorate


def table_function(name: str, *parameters: SqlType, returns: SqlType) -> Callable[[Body], Body]:
    def decorate(body: Body) -> Body:
        register(TableFunction(name, parameters, returns, body))
        return body

    return decorate


def cast(source: SqlType, target: SqlType, coercion: Coercion) -> Callable[[Body], Body]:
    """Register a conversion of a column without NULLs. Casts to and from text need none: they parse and format.

    One to or from timestamptz finds the session's clock on the column's type.
    """

    def decorate(body: Body) -> Body:
        CASTS[source, target] = coercion, body
        return body

    return decorate


def value_cast(source: SqlType, target: SqlType) -> Callable[[Body], Body]:
    """Give a cast a second body, which the row executor calls with a single value that is not NULL."""

    def decorate(body: Body) -> Body:
        VALUE_CASTS[source, target] = body
        return body

    return decorate


def _register_function(
    name: str,
    parameters: tuple[SqlType, ...],
    returns: SqlType,
    body: Callable[..., Column],
    written: Callable[..., Any],
    strict: bool,
    volatility: Volatility | None,
) -> None:
    """`body` is what runs. `written` is what the author wrote, which `body` may wrap."""
    extras = _keyword_only(written) if body is written else tuple({"rows", *_keyword_only(written)})
    variadic = bool(_code(written).co_flags & inspect.CO_VARARGS)
    volatility = volatility or (
        Volatility.STABLE if {"context", "session", "clock"} & {*extras} else Volatility.IMMUTABLE
    )
    register(Function(name, parameters, returns, body, strict, variadic, volatility, extras))


def _code(function: Callable[..., Any]) -> CodeType:
    return (function.func if isinstance(function, partial) else function).__code__


def _keyword_only(function: Callable[..., Any]) -> tuple[str, ...]:
    code = _code(function)
    return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]


def _each(*types: Types) -> Iterator[tuple[SqlType, ...]]:
    count = max(len(item) if isinstance(item, tuple) else 1 for item in types)
    return zip(*(item if isinstance(item, tuple) else (item,) * count for item in types), strict=True)


def _sql_type(annotation: Any) -> Types:
    if get_origin(annotation) in (Union, UnionType):
        return _sql_type(get_args(annotation)[0])
    sql_type: Types = get_args(annotation)[1] if get_origin(annotation) is Annotated else _PYTHON_TYPES[annotation]
    return sql_type
