"""Choosing among the functions or operators of one name, by PostgreSQL's rules.

Those that cannot take the arguments are out. Then come rounds of elimination, until one is left.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import minidb.kernel.expressions.functions  # noqa: F401 - registers the built-in functions
from minidb.features.dates.arithmetic import TIMESTAMPS, for_comparison, next_date
from minidb.features.dates.dates import DATE
from minidb.features.dates.timestamps import TIMESTAMP, TIMESTAMPTZ
from minidb.features.windows.calls import WindowFunction
from minidb.kernel.binder.coercion import PREFERRED, can_coerce, coerce
from minidb.kernel.binder.postgres_signatures import postgres_accepts
from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.functions.comparisons import COMPARISONS
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import OVERLOADS, Aggregate, Function, Signature, TableFunction
from minidb.kernel.on_demand import load_extensions
from minidb.kernel.planner.collations import derive, required_collation
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.text import TEXT, UNKNOWN

_OPERATOR = re.compile(r".*([-+*/<>=~!@#%^&|`?]$|\{\})")


class _Candidate(NamedTuple):
    signature: Signature
    parameters: tuple[SqlType, ...]


def call(name: str, *arguments: Expression) -> Expression:
    """A call of the best overload, with its arguments cast to fit."""
    if name in COMPARISONS and len(arguments) == 2:
        arguments = _date_beside_timestamp(name, *arguments)
    types = tuple(argument.type.unmodified for argument in arguments)
    try:
        function, parameters = _choose(name, tuple(OVERLOADS.get(name, ())), types)
    except SqlError:
        load_extensions()
        function, parameters = _choose(name, tuple(OVERLOADS.get(name, ())), types)
    arguments = tuple(map(coerce, arguments, parameters))
    result = function.returns
    derive(arguments)  # two different COLLATE clauses are an error wherever they meet
    if result.element and not ((own := required_collation(arguments)).is_c or own.is_default):
        raise unsupported("arrays of text with a collation")  # the elements would lose it
    match function:
        case WindowFunction():
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"window function {name} requires an OVER clause")
        case Aggregate():
            return AggregateCall(result, function, arguments=arguments)
        case TableFunction() if result == TIMESTAMPTZ and TEXT not in parameters:  # these have no context to ask
            return call(name, *arguments, call("current_setting", Constant(TEXT, "timezone")))
        case TableFunction():
            return TableCall(result, function, arguments=arguments)
    assert isinstance(function, Function)
    collation = required_collation(arguments) if "collation" in function.extras else DEFAULT
    return FunctionCall(result, function, collation, arguments=arguments)


def _date_beside_timestamp(name: str, left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """Give the sides of such a comparison one type. The usual cast would fail for far-off dates.

    A constant timestamp is rounded to a date, which leaves the other side bare, for indexes and statistics.
    """
    if right.type == DATE and left.type.unmodified in TIMESTAMPS:
        right, left = _date_beside_timestamp(name.translate(str.maketrans("<>", "><")), right, left)
    elif left.type == DATE and (target := right.type.unmodified) in TIMESTAMPS:
        is_constant = all(isinstance(node, Constant | Cast | FunctionCall) for node in right.walk())
        if target == TIMESTAMP and is_constant and name in ("<", ">="):
            return left, Cast(DATE, next_date, False, arguments=(right,))
        if target == TIMESTAMP and is_constant and name in ("<=", ">"):
            return left, coerce(right, DATE)
        return Cast(target, for_comparison, False, arguments=(left,)), right
    return left, right


@lru_cache(maxsize=4096)
def _choose(name: str, overloads: tuple[Signature, ...], types: tuple[SqlType, ...]) -> _Candidate:
    candidates = [
        _Candidate(overload, parameters)
        for overload in overloads
        if (parameters := overload.parameters_for(len(types))) is not None and all(map(can_coerce, types, parameters))
    ]
    if not candidates:
        raise _no_such(name, types)
    known = set(types) - {UNKNOWN}
    alike = (known.pop(),) * len(types) if len(known) == 1 else types  # literals taken to be like the other arguments
    if _OPERATOR.match(name) and (exact := [item for item in candidates if item.parameters == alike]):
        return exact[0]

    candidates = _best(candidates, types, lambda given, wanted: given == wanted)
    candidates = _best(candidates, types, lambda given, wanted: given == wanted or _prefers(given.category, wanted))
    for position, given in enumerate(types):
        if given == UNKNOWN:
            candidates = _best_for_literal(candidates, position)
    if len(candidates) > 1:
        candidates = [item for item in candidates if all(map(can_coerce, alike, item.parameters))]
    if len(candidates) != 1:
        hint = "Could not choose the best candidate. You might need to add explicit type casts."
        raise SqlError(SqlState.AMBIGUOUS_FUNCTION, _complaint(name, types, "is not unique"), hint=hint)
    return candidates[0]


def _best(
    candidates: list[_Candidate], types: Sequence[SqlType], scores: Callable[[SqlType, SqlType], bool]
) -> list[_Candidate]:
    """Those that score at the most positions."""
    totals = [sum(map(scores, types, candidate.parameters)) for candidate in candidates]
    return [candidate for candidate, total in zip(candidates, totals, strict=True) if total == max(totals)]


def _best_for_literal(candidates: list[_Candidate], position: int) -> list[_Candidate]:
    """A quoted literal is a string if any candidate takes one there, or else what all of them take."""
    categories = {candidate.parameters[position].category for candidate in candidates}
    if Category.STRING not in categories and len(categories) > 1:
        return candidates
    category = Category.STRING if Category.STRING in categories else categories.pop()
    fitting = [candidate for candidate in candidates if candidate.parameters[position].category is category]
    return [candidate for candidate in fitting if candidate.parameters[position] in PREFERRED] or fitting


def _prefers(category: Category, wanted: SqlType) -> bool:
    return wanted.category is category and wanted in PREFERRED


def _no_such(name: str, types: tuple[SqlType, ...]) -> SqlError:
    if name in ("array", "array_agg") and types:
        return unsupported(f"arrays of {types[0].name}")
    if postgres_accepts(name, types):
        return unsupported(f"the {_kind(name)} {_written(name, types)}")
    if name in OVERLOADS:
        hint: str | None = "No overload takes these argument types. You might need to add explicit type casts."
    else:
        hint = did_you_mean(name, filter(str.isidentifier, OVERLOADS))
    return SqlError(SqlState.UNDEFINED_FUNCTION, _complaint(name, types, "does not exist"), hint=hint)


def _complaint(name: str, types: tuple[SqlType, ...], problem: str) -> str:
    if _OPERATOR.match(name) and types:
        return f"operator {problem}: {_written(name, types)}"
    return f"function {_written(name, types)} {problem}"


def _kind(name: str) -> str:
    return "operator" if _OPERATOR.match(name) else "function"


def _written(name: str, types: tuple[SqlType, ...]) -> str:
    """A call with types in place of its arguments: `lower(integer)` or `date * date`."""
    names = [sql_type.name for sql_type in types]
    if _OPERATOR.match(name) and types:
        return " ".join([*names[:-1], name, names[-1]])
    return f"{name}({', '.join(names)})"
