"""The registry of functions, operators, aggregates and casts. A decorator adds a Python function to it.

One name can have many *overloads*, which differ in the types of their parameters. An operator is a function with a name
such as `+` or `<`. This would add an operator on integers:

    @column_function("<->", INTEGER, INTEGER, returns=INTEGER)
    def distance(left: Column, right: Column) -> Column:
        return Column(INTEGER, abs(left.values - right.values))

The function never sees a NULL unless it asks to. Rows with a NULL argument are taken out before the call, and their
result is NULL. The binder chooses among the overloads of a name, in `binder/coercion.py`.

>>> import minidb.kernel.expressions.functions
>>> from minidb.kernel.types.integers import INTEGER
>>> find_overload("sum", (INTEGER,)).returns.name
'bigint'
"""

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum, auto
from functools import lru_cache, partial
from typing import Any, NamedTuple, Protocol, Self, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from attrs import field, frozen

from minidb.kernel.on_demand import load_offered
from minidb.kernel.records import Record
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import Array, Category, Column, SqlType, TypedValue
from minidb.kernel.types.text import UnknownType

Body = TypeVar("Body", bound=Callable[..., Any])
Types = SqlType | tuple[SqlType, ...]
"""A tuple makes an overload for each of its types. Several tuples in one signature advance in step."""
SessionAccess: TypeAlias = Any
"""An `Access`, from session/state.py. A function that takes `session`, or is `LEADER_ONLY`, stays out of workers."""

ANY = UnknownType("any", "any", 2276, np.dtype("S"))
"""The type of a parameter that accepts every type, without a cast."""


class Context(Protocol):
    """What a function may know about the statement that calls it."""

    @property
    def settings(self) -> Settings: ...

    @property
    def transaction_start(self) -> float:
        """In seconds since 1970."""

    @property
    def parameters(self) -> Sequence[TypedValue]: ...

    @property
    def session(self) -> SessionAccess | None:
        """None in a worker."""


def session_of(context: Context) -> SessionAccess:
    assert context.session is not None, "only the leader has a session"
    return context.session


class Volatility(IntEnum):
    """What a function's result depends on. This says how early, how seldom and where it may be called."""

    IMMUTABLE = auto()  # the arguments alone decide the result
    STABLE = auto()  # the same throughout a statement, as now() is
    VOLATILE = auto()  # new for each row, as random() is
    LEADER_ONLY = auto()  # volatile, and it needs the catalog, which workers do not have


@frozen(eq=False)
class Signature(Record):
    """One overload of a name. It is sent to a worker as its name and types, and is looked up again there."""

    name: str
    parameters: tuple[SqlType, ...]
    returns: SqlType

    def __reduce__(self) -> tuple[Any, ...]:
        return find_overload, (self.name, self.parameters)

    def parameters_for(self, count: int) -> tuple[SqlType, ...] | None:
        """Return the types that a call with `count` arguments must have, or None if it cannot have that many."""
        return self.parameters if count == len(self.parameters) else None


@frozen(eq=False)
class Function(Signature):
    """A function that gives one value for each row."""

    body: Callable[..., Column]
    strict: bool = True
    """Whether any NULL argument makes the result NULL."""
    variadic: bool = False
    """Whether the last parameter may be repeated."""
    volatility: Volatility = Volatility.IMMUTABLE
    extras: tuple[str, ...] = ()
    """The keyword-only parameters of the body: `collation`, `rows` (their number), or any of `CONTEXT_ARGUMENTS`."""

    @classmethod
    def of(
        cls,
        name: str,
        parameters: tuple[SqlType, ...],
        returns: SqlType,
        body: Callable[..., Any],
        strict: bool,
        volatility: Volatility | None,
    ) -> Self:
        """Read the other fields from the body's own parameters.

        This looks at its code object, because `inspect.signature` is too slow to call for every function at the start.
        """
        code = (body.func if isinstance(body, partial) else body).__code__
        variadic = bool(code.co_flags & inspect.CO_VARARGS)
        extras = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        if volatility is None:
            volatility = Volatility.IMMUTABLE if CONTEXT_ARGUMENTS.keys().isdisjoint(extras) else Volatility.STABLE
        return cls(name, parameters, returns, body, strict, variadic, volatility, extras)

    def parameters_for(self, count: int) -> tuple[SqlType, ...] | None:
        repeats = count - len(self.parameters)
        if repeats == 0 or (repeats > 0 and self.variadic):
            return self.parameters + self.parameters[-1:] * repeats
        return None


@frozen(eq=False)
class TableFunction(Signature):
    """A function that gives any number of rows. Its body takes single values, and yields one column after another."""

    body: Callable[..., Iterator[Column]]
    fields: tuple[Function, ...] = ()
    """If each value is a whole row, the functions that take its columns out."""
    column_name: str | None = field(default=None, kw_only=True)
    """What FROM calls its one column. Usually that is the name of the function, or its alias."""


@frozen(eq=False)
class Groups(Record):
    """Which group each row is in. A group may have no rows."""

    of_row: Array
    count: int

    def sizes(self) -> Array:
        if self.count == 1:
            return np.array([len(self.of_row)], np.int64)
        return np.bincount(self.of_row, minlength=self.count).astype(np.int64, copy=False)


@frozen(eq=False)
class Aggregate(Signature):
    """A function that gives one value for each group. It has three steps, and each works on all groups at once.

    A *state* is a few columns with a row for each group, such as a sum and a count. Because states can be merged,
    each batch and each worker can reduce its own rows first. For `avg` of one group:

        rows 1, 2    start ->   count 2, total 3    ┐
                                                    ├ merge ->   count 3, total 9    finish ->   3
        row 6        start ->   count 1, total 6    ┘
    """

    start: Callable[..., Sequence[Column]]
    """`start(groups, *arguments)` returns the state of some rows. Rows whose first argument is NULL are left out."""
    merge: Callable[..., Sequence[Column]]
    """`merge(groups, *state)` combines the states that belong to the same group."""
    finish: Callable[..., Column]
    """`finish(*state)` returns the result."""
    compares: bool = False
    """Whether it compares its argument's values, and so depends on their collation."""
    strict: bool = True
    """If this is false, `start` gets the NULLs too."""
    depends_on_order: bool = False
    """Whether its result lists the rows in the order in which they came."""


@frozen(eq=False)
class Polymorphic(Signature):
    """An endless family of overloads, such as `cardinality` of each type of array. A member is made when needed."""

    make: Callable[[tuple[SqlType, ...]], Signature | None]
    kind: type[SqlType]
    """Only a call that has an argument of this class can mean a member."""

    def member(self, types: tuple[SqlType, ...]) -> Signature | None:
        return self.make(types) if any(isinstance(each, self.kind) for each in types) else None


OVERLOADS: defaultdict[str, list[Signature]] = defaultdict(list)
VALUE_BODIES: WeakKeyDictionary[Signature, Callable[..., Any]] = WeakKeyDictionary()
"""The bodies that work on single values, for the row executor. Most functions have none."""
CONTEXT_ARGUMENTS: dict[str, Callable[[Context], Any]] = {
    "context": lambda context: context,
    "session": lambda context: context.session,
}
"""Extension point: what a function can learn about its statement, by having a keyword-only parameter of that name."""


def register(signature: Signature) -> None:
    OVERLOADS[signature.name].append(signature)


def polymorphic(name: str, make: Callable[..., Signature | None], kind: type[SqlType] = SqlType) -> None:
    """Extension point: `make` gets the types of a call's arguments, and returns the overload for them, if any.

    A worker makes the overload again from its `parameters`. The cache lets two calls that are written alike be equal.
    """
    register(Polymorphic(name, (), ANY, lru_cache(maxsize=1024)(make), kind))


def overloads_for(name: str, types: tuple[SqlType, ...]) -> tuple[Signature, ...]:
    """Return the overloads of a name. Of a polymorphic family, this has only the member for these types."""
    made = [each.member(types) if isinstance(each, Polymorphic) else each for each in OVERLOADS.get(name, ())]
    return tuple(filter(None, made))


def find_overload(name: str, parameters: tuple[SqlType, ...]) -> Signature:
    for overload in overloads_for(name, parameters):
        if overload.parameters == parameters:
            return overload
    load_offered()
    return next(overload for overload in overloads_for(name, parameters) if overload.parameters == parameters)


def column_function(
    names: str | tuple[str, ...],
    *parameters: Types,
    returns: Types,
    strict: bool = True,
    volatility: Volatility | None = None,
) -> Callable[[Body], Body]:
    """Extension point: register a function from columns to a column. Repeat the decorator for more signatures."""

    def decorate(body: Body) -> Body:
        for name in [names] if isinstance(names, str) else names:
            for result, *types in each_overload(returns, *parameters):
                register(Function.of(name, tuple(types), result, body, strict, volatility))
        return body

    return decorate


def value_body(name: str, *parameters: Types) -> Callable[[Body], Body]:
    """Extension point: give a registered function a second body, which the row executor calls with single values.

    The two bodies must give the same results and the same errors.
    """

    def decorate(body: Body) -> Body:
        for types in each_overload(*parameters) if parameters else [()]:
            VALUE_BODIES[find_overload(name, types)] = body
        return body

    return decorate


def table_function(name: str, *parameters: SqlType, returns: SqlType) -> Callable[[Body], Body]:
    """Register a generator of columns."""

    def decorate(body: Body) -> Body:
        register(TableFunction(name, parameters, returns, body))
        return body

    return decorate


def each_overload(*types: Types) -> Iterator[tuple[SqlType, ...]]:
    """Expand a signature that has tuples in it.

    >>> list(each_overload(("int4", "int8"), "text"))
    [('int4', 'text'), ('int8', 'text')]
    """
    count = max(len(item) if isinstance(item, tuple) else 1 for item in types)
    return zip(*(item if isinstance(item, tuple) else (item,) * count for item in types), strict=True)


# Casts
#
# Some casts are registered, such as those among the numbers. Any type can also be cast to text by printing its values,
# and from text by parsing them, so a new type has those two casts for free.


class Coercion(IntEnum):
    """Where a cast may be used."""

    IMPLICIT = auto()  # anywhere: integer to bigint
    ASSIGNMENT = auto()  # when storing into a column: bigint to integer
    EXPLICIT = auto()  # only with CAST: text to integer


class CastRoute(NamedTuple):
    coercion: Coercion
    convert: Callable[[Column, SqlType], Column]


CASTS: dict[tuple[SqlType, SqlType], tuple[Coercion, Callable[[Column], Column]]] = {}
VALUE_CASTS: dict[tuple[SqlType, SqlType], Callable[..., Any]] = {}
BINARY_COERCIBLE: set[tuple[SqlType, SqlType]] = set()
"""The casts that change no value, and only give it another type."""
CAST_MAKERS: dict[Category, Callable[[SqlType, SqlType], CastRoute | None]] = {}
"""Extension point: what `polymorphic` is for functions. For two types of its category, each may return a cast."""


def cast(source: SqlType, target: SqlType, coercion: Coercion) -> Callable[[Body], Body]:
    """Extension point: register a conversion of a column without NULLs. To and from text, a type needs none."""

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


def find_cast(source: SqlType, target: SqlType) -> CastRoute | None:
    """Return the way from one type to another, if there is one.

    >>> from minidb.kernel.types.integers import BIGINT, INTEGER
    >>> from minidb.kernel.types.text import TEXT
    >>> [find_cast(source, INTEGER).coercion.name for source in (INTEGER, BIGINT, TEXT)]
    ['IMPLICIT', 'ASSIGNMENT', 'EXPLICIT']
    """
    source, target = source.unmodified, target.unmodified
    if source == target:
        return CastRoute(Coercion.IMPLICIT, _unchanged)
    if (source, target) in CASTS:
        coercion, _ = CASTS[source, target]
        return CastRoute(coercion, _by_registered_cast)
    if source.category is target.category and source.category in CAST_MAKERS:
        return CAST_MAKERS[source.category](source, target)
    if target.category is Category.STRING:
        coercion = Coercion.IMPLICIT if source.category is Category.STRING else Coercion.ASSIGNMENT
        return CastRoute(coercion, to_text)
    if source.category is Category.STRING:
        return CastRoute(Coercion.EXPLICIT, _from_text)
    return None


def find_value_cast(source: SqlType, target: SqlType, convert: object) -> Callable[..., Any] | None:
    """Return the function that does to a single value what `convert` does to a column, if there is one."""
    if convert is _unchanged and not target.modifiers:
        return _same_value
    if convert is to_text and (source.unmodified, target) in BINARY_COERCIBLE:
        return _same_value
    return VALUE_CASTS.get((source.unmodified, target)) if convert is _by_registered_cast else None


def _same_value(value: Any) -> Any:
    return value


def to_text(column: Column, target: SqlType) -> Column:
    return target.parse_all(column.type.cast_to_text(column))


def _from_text(column: Column, target: SqlType) -> Column:
    return target.parse_all(column.values)


def _unchanged(column: Column, target: SqlType) -> Column:
    return column


def _by_registered_cast(column: Column, target: SqlType) -> Column:
    """A plan holds this function and not the cast itself, so that it can be sent to a worker."""
    _, convert = CASTS[column.type.unmodified, target]
    return convert(column)
