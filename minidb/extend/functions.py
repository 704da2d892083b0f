"""Scalar functions, aggregates and table functions over plain values. Their annotations give the SQL types."""

import inspect
import json
import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import is_dataclass
from functools import partial
from io import BytesIO
from itertools import islice, product
from typing import Any, NamedTuple, Self, TypeVar, get_args, get_origin, get_type_hints, overload

from attrs import fields

from minidb.extend.blame import blaming, rows_from, wrong_result
from minidb.extend.shipping import Parcel
from minidb.extend.values import Declared
from minidb.features.bytea import BYTEA
from minidb.kernel.expressions.registry import (
    OVERLOADS,
    Aggregate,
    Function,
    Groups,
    Signature,
    TableFunction,
    Volatility,
)
from minidb.kernel.interrupts import interruptible
from minidb.kernel.memory_tracker import Reservation, interruptible_list
from minidb.kernel.on_demand import bump_registry_version, load_offered
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.batch import BATCH_ROWS
from minidb.kernel.types.text import TEXT

Body = TypeVar("Body", bound=Callable[..., Any])

_NAME = re.compile(
    r"""[^\W\d]\w*                                  # a word
      | (?!.*(?:--|/\*))                            # or an operator, which starts no comment, and is
        (?: [-+] | [-+*/<>=]*[*/<>=]                # made of the standard's symbols with no sign at the end,
          | (?=.*[~!@\#%^&|])[-+*/<>=~!@\#%^&|]+ )  # or has another symbol in it
    """,
    re.VERBOSE,
)
_AUTHORS: dict[Signature, str] = {}
"""For each overload that an extension made, the Python name that it was made from."""


class _Whole:
    """Workers know only the built-in signatures by name, so this one goes to them whole."""

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(type(self)))


class _Function(_Whole, Function):
    pass


class _TableFunction(_Whole, TableFunction):
    pass


class _Aggregate(Aggregate):
    def __reduce__(self) -> tuple[Any, ...]:
        """Workers only collect the values, so they have no need of the author's code."""
        return Aggregate, (self.name, self.parameters, self.returns, self.start, self.merge, None)


@overload
def scalar_function(body: Body, /) -> Body: ...
@overload
def scalar_function(*, name: str | None = None, volatile: bool = False) -> Callable[[Body], Body]: ...
def scalar_function(body: Any = None, /, *, name: str | None = None, volatile: bool = False) -> Any:
    """A function of one row's values. Its `name` may be an operator's symbol.

    NULL gives NULL without a call, unless the parameter is annotated `| None`. A `volatile` function may give another
    answer for the same arguments, as one without any is taken to.
    """
    if body is None:
        return partial(scalar_function, name=name, volatile=volatile)
    written = _Annotations.of(body)
    parameters, returns = written.declared(), Declared(written.result, body, "the result")
    name = (name or body.__name__).lower()
    if not _NAME.fullmatch(name) or name in ("=>", "!="):
        raise ValueError(f"SQL cannot spell {name!r} as a function or an operator")
    run = Parcel(partial(_for_each_row, body, parameters, returns), body)
    overloads = []
    for types in written.signatures():
        # Never IMMUTABLE: a plan that is kept must not keep a result, which may hang on one of the author's variables.
        volatility = Volatility.LEADER_ONLY if volatile or not types else Volatility.STABLE
        overloads.append(_Function(name, types, returns.type, run, False, False, volatility, ("rows",)))
    _define(body, overloads)
    return body


def aggregate(body: Body) -> Body:
    """A function from a list of a group's values, for each argument, to one value. It is not called for no rows."""
    written = _Annotations.of(body)
    if not written.parameters:
        raise TypeError(f"{body.__qualname__} needs a parameter such as values: list[int]")
    parameters = [Declared(_item_of(item, body, what, "list"), body, what) for what, item in written.parameters.items()]
    returns, types = Declared(written.result, body, "the result"), tuple(item.type for item in parameters)
    start = partial(_collect, [item.takes_none for item in parameters])
    finish = partial(_finish, body, parameters, returns)
    _define(body, [_Aggregate(body.__name__.lower(), types, returns.type, start, _append, finish, strict=False)])
    return body


def table_function(body: Body) -> Body:
    """A generator of values, or of `NamedTuple`s for rows with several columns. NULL gives no rows."""
    written, name = _Annotations.of(body), body.__name__.lower()
    row = _item_of(written.result, body, "the result", "Iterator")
    encode: Callable[..., Column]
    if columns := _columns_of(row, body):
        returns, encode = TEXT, partial(_records, body, list(columns.values()))
    else:
        single = Declared(row, body, "the result")
        returns, encode = single.type, single.column  # type: ignore[assignment]
    accessors = tuple(
        _Function(field.lower(), (TEXT,), column.type, Parcel(partial(_field, position, column), body))
        for position, (field, column) in enumerate(columns.items())
    )
    run = Parcel(partial(_generate, body, written.declared(), encode), body)
    _define(body, [_TableFunction(name, types, returns, run, accessors) for types in written.signatures()])
    return body


def is_user_defined(name: str) -> bool:
    """Whether extensions made every overload of this name."""
    overloads = OVERLOADS.get(name, [])
    return bool(overloads) and all(overload in _AUTHORS for overload in overloads)


class _Annotations(NamedTuple):
    body: Any
    parameters: dict[str, Any]
    """By what an error should call each."""
    required: int
    """How many of them have no default."""
    result: Any

    @classmethod
    def of(cls, body: Any) -> Self:
        if not inspect.isroutine(body):
            raise TypeError(f"{body!r} is not a function")
        signature = inspect.signature(body, eval_str=True)
        parameters = signature.parameters.values()
        if any(item.kind > item.POSITIONAL_OR_KEYWORD for item in parameters):
            raise TypeError(f"{body.__qualname__} may have only plain parameters, with no * or **")
        annotations = {f"the parameter {item.name}": item.annotation for item in parameters}
        required = sum(item.default is item.empty for item in parameters)
        return cls(body, annotations, required, signature.return_annotation)

    def declared(self) -> list[Declared]:
        return [Declared(annotation, self.body, what) for what, annotation in self.parameters.items()]

    def signatures(self) -> list[tuple[SqlType, ...]]:
        """SQL gets an overload for each number of arguments that the function can be called with."""
        types = tuple(item.type for item in self.declared())
        return [types[:count] for count in range(self.required, len(types) + 1)]


def _item_of(annotation: Any, body: Any, what: str, container: str) -> Any:
    """The `int` of `list[int]`."""
    origin, items = get_origin(annotation), get_args(annotation)
    if not (items and isinstance(origin, type) and issubclass(origin, Iterable)):
        raise TypeError(f"{what} of {body.__qualname__} needs an annotation such as {container}[int]")
    return items[0]


def _columns_of(row: Any, body: Any) -> dict[str, Declared]:
    """The fields of a NamedTuple, or none for a single value."""
    if (get_origin(row) or row) is tuple or (is_dataclass(row) and not hasattr(row, "__sql_type__")):
        raise TypeError(f"the rows of {body.__qualname__} need a NamedTuple class, which names their columns")
    if hasattr(row, "__sql_type__") or not hasattr(row, "_fields"):
        return {}
    hints = get_type_hints(row)
    return {name: Declared(hints.get(name), body, f"the field {name}") for name in row._fields}


def _define(body: Any, overloads: Sequence[Signature]) -> None:
    """Replace whatever had the same name in SQL, and either the same types or the same name in Python."""
    load_offered()
    name, types = overloads[0].name, [_spelled(item) for item in overloads]
    old = [item for item in OVERLOADS[name] if _spelled(item) in types or _AUTHORS.get(item) == body.__qualname__]
    if any(item not in _AUTHORS for item in old):
        raise ValueError(f"{name} is built in for these types, so give yours another name")
    OVERLOADS[name] = [item for item in OVERLOADS[name] if item not in old] + [*overloads]
    # A CHECK or a DEFAULT may have an earlier definition bound into it, whose parcel now gets the new content.
    for earlier, new in product(_AUTHORS, overloads):
        if type(earlier) is type(new) is _Function and _contract(earlier) == _contract(new):
            vars(earlier.body).update(vars(new.body))
    _AUTHORS.update(dict.fromkeys(overloads, body.__qualname__))
    bump_registry_version()


def _contract(signature: Signature) -> object:
    return signature.name, signature.parameters, signature.returns


def _spelled(signature: Signature) -> list[str]:
    """By name, since a type that is defined again is another type."""
    return [parameter.name for parameter in signature.parameters]


def _for_each_row(body: Any, parameters: list[Declared], returns: Declared, *columns: Column, rows: int) -> Column:
    given = list(zip(parameters, columns, strict=False))  # the rest have defaults
    # The places of the arguments in which a NULL means that there is no call.
    strict = [at for at, (item, column) in enumerate(given) if column.nulls is not None and not item.takes_none]
    calls = zip(*(item.values(column) for item, column in given), strict=True) if given else [()] * rows
    with blaming(body):
        results = interruptible_list(
            None if strict and any(row[at] is None for at in strict) else body(*row) for row in calls
        )
    return returns.column(results)


# An aggregate's state is its group's rows, pickled. Two states are merged by writing one after the other.


def _collect(takes_none: list[bool], groups: Groups, *columns: Column) -> list[Column]:
    rows: list[list[Any]] = [[] for _ in range(groups.count)]
    strict = [at for at, column in enumerate(columns) if column.nulls is not None and not takes_none[at]]
    for group, *row in interruptible(
        zip(groups.of_row.tolist(), *(column.to_list() for column in columns), strict=True)
    ):
        if not any(row[at] is None for at in strict):
            rows[group].append(row)
    return [BYTEA.encode(interruptible_list(pickle.dumps(group) if group else b"" for group in rows))]


def _append(groups: Groups, states: Column) -> list[Column]:
    _working = Reservation(states.size)
    parts: list[list[bytes]] = [[] for _ in range(groups.count)]
    for group, state in interruptible(zip(groups.of_row.tolist(), states.values.tolist(), strict=True)):
        parts[group].append(state)
    return [BYTEA.encode(interruptible_list(map(b"".join, parts)))]


def _finish(body: Any, parameters: list[Declared], returns: Declared, states: Column) -> Column:
    def result(state: bytes) -> Any:
        _working = Reservation(10 * len(state))  # as Python's objects, the values take about that much memory
        file, rows = BytesIO(state), []
        while file.tell() < len(state):
            rows += pickle.load(file)
        columns = zip(parameters, zip(*rows, strict=True), strict=True)
        return body(*(item.values(item.type.column(values)) for item, values in columns))

    with blaming(body):
        return returns.column(interruptible_list(result(state) if state else None for state in states.values.tolist()))


def _generate(body: Any, parameters: list[Declared], encode: Callable[..., Column], *values: Any) -> Iterator[Column]:
    arguments = [item.values(item.type.column([value]))[0] for item, value in zip(parameters, values, strict=False)]
    with blaming(body):
        rows = rows_from(body, *arguments)
        while piece := interruptible_list(islice(rows, BATCH_ROWS)):
            yield encode(piece)


# A call has one value, so a row with several columns travels as a JSON array of their texts.


def _records(body: Any, columns: list[Declared], rows: list[Any]) -> Column:
    for row in rows:
        if not (isinstance(row, tuple) and len(row) == len(columns)):
            raise wrong_result(body, row, f"rows of {len(columns)} values")
    texts = [
        [None if value is None else item.type.format(value) for value in item.column(values).to_list()]
        for item, values in zip(columns, zip(*rows, strict=True), strict=True)
    ]
    return TEXT.encode([json.dumps(row, ensure_ascii=False) for row in zip(*texts, strict=True)])


def _field(position: int, column: Declared, records: Column) -> Column:
    texts = [json.loads(record)[position] for record in interruptible(records.to_list())]
    return column.type.column([None if text is None else column.parse(text) for text in texts])
