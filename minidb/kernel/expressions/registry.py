"""How a Python function becomes a SQL function: by a decorator, which files it here under its name and types.

An operator is a function named `+` or `<`. A function never sees a NULL unless it asks to: rows with a NULL
argument are taken out before the call, and their result is NULL.
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum, auto
from functools import partial
from itertools import product
from types import CodeType
from typing import Any, TypeVar

import numpy as np
from attrs import frozen

from minidb.kernel.expressions.context import Context
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.column import Array, Column
from minidb.kernel.types.text import UnknownType

Body = TypeVar("Body", bound=Callable[..., Any])
Types = SqlType | tuple[SqlType, ...]
"""A tuple makes an overload for each of its types. Several tuples in one signature advance in step."""

ANY = UnknownType("any", "any", 2276, np.dtype("S"))
"""A parameter that takes every type as it comes."""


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
    """The keyword-only parameters of the body: `collation`, `rows` (their number), or any of `CONTEXT_ARGUMENTS`."""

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
BINARY_COERCIBLE: set[tuple[SqlType, SqlType]] = set()
"""The casts that change no value, and only give it another type."""
CONTEXT_ARGUMENTS: dict[str, Callable[[Context], Any]] = {
    "context": lambda context: context,
    "session": lambda context: context.session,
}
"""Extension point: what a function can learn about its statement, by having a keyword-only parameter of that name."""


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
            [names] if isinstance(names, str) else names, each_overload(returns, *parameters)
        ):
            register_function(name, tuple(types), result, body, body, keyword_only(body), strict, volatility)
        return body

    return decorate


def value_body(name: str, *parameters: Types) -> Callable[[Body], Body]:
    """Give a function that is already registered a second body, which the row executor calls with single values.

    The two bodies must give the same results and the same errors.
    """

    def decorate(body: Body) -> Body:
        for types in each_overload(*parameters) if parameters else [()]:
            VALUE_BODIES[find_overload(name, types)] = body
        return body

    return decorate


def table_function(name: str, *parameters: SqlType, returns: SqlType) -> Callable[[Body], Body]:
    def decorate(body: Body) -> Body:
        register(TableFunction(name, parameters, returns, body))
        return body

    return decorate


def cast(source: SqlType, target: SqlType, coercion: Coercion) -> Callable[[Body], Body]:
    """Register a conversion of a column without NULLs. Casts to and from text need none: they parse and format."""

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


def register_function(
    name: str,
    parameters: tuple[SqlType, ...],
    returns: SqlType,
    body: Callable[..., Column],
    written: Callable[..., Any],
    extras: tuple[str, ...],
    strict: bool,
    volatility: Volatility | None,
) -> None:
    """`body` is what runs. `written` is what the author wrote, which `body` may wrap."""
    variadic = bool(_code(written).co_flags & inspect.CO_VARARGS)
    if volatility is None:
        volatility = Volatility.IMMUTABLE if CONTEXT_ARGUMENTS.keys().isdisjoint(extras) else Volatility.STABLE
    register(Function(name, parameters, returns, body, strict, variadic, volatility, extras))


def _code(function: Callable[..., Any]) -> CodeType:
    return (function.func if isinstance(function, partial) else function).__code__


def keyword_only(function: Callable[..., Any]) -> tuple[str, ...]:
    code = _code(function)
    return code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]


def each_overload(*types: Types) -> Iterator[tuple[SqlType, ...]]:
    count = max(len(item) if isinstance(item, tuple) else 1 for item in types)
    return zip(*(item if isinstance(item, tuple) else (item,) * count for item in types), strict=True)
