"""Choosing among the functions or operators of one name, by PostgreSQL's rules.

The candidates are the overloads to which every argument can be cast implicitly. Then rounds of elimination follow,
until one is left. For `integer + bigint`:

    candidate           exact matches
    integer + integer                     not a candidate, because bigint to integer is not implicit
    bigint + bigint     1                 chosen in the first round
    double + double     0

>>> from minidb.kernel.expressions.nodes import Constant
>>> from minidb.kernel.types.integers import INTEGER
>>> call("+", Constant(INTEGER, 1), Constant(BIGINT, 2)).type.name
'bigint'
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import minidb.kernel.expressions.functions  # noqa: F401 - registers the built-in functions
from minidb.kernel.binder.coercion import can_coerce, coerce
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.expressions.registry import OVERLOADS, Aggregate, Function, Signature, TableFunction, overloads_for
from minidb.kernel.on_demand import load_offered
from minidb.kernel.planner.collations import derive, required_collation
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.names import PREFERRED, find_type
from minidb.kernel.types.text import UNKNOWN

_OPERATOR = re.compile(r".*([-+*/<>=~!@#%^&|`?]$|\{\})")


class _Candidate(NamedTuple):
    signature: Signature
    parameters: tuple[SqlType, ...]


CALL_HOOKS: dict[Category | type[Signature], Callable[[Signature, Sequence[Expression]], Expression | None]] = {}
"""Extension point: each hook sees the chosen overload and the arguments, before these are cast.

Its key picks the overloads: those of one class, or those that take or return a type of one category.
It may refuse the call, return an expression to use in its place, or return None.
"""
MISSING_CALL_HOOKS: list[Callable[[str, tuple[SqlType, ...]], None]] = []
"""Extension point: each hook sees a call that no overload takes, and may raise a more helpful error."""

_NEEDED_TYPES: dict[tuple[str, tuple[SqlType, ...]], str] = {
    ("sum", (BIGINT,)): "numeric",
    **{("avg", (integer,)): "numeric" for integer in INTEGERS},
    **{(name, (UNKNOWN,)): "interval" for name in ("sum", "avg", "-")},
    **{(name, (UNKNOWN, UNKNOWN)): "interval" for name in "+-*/"},
}
"""PostgreSQL's answer to each of these calls depends on an overload for a type that the kernel lacks.

Without that type the rules would choose the overload for floats, and give another answer. So the call is refused.
"""


def call(name: str, *arguments: Expression) -> Expression:
    """Return a call of the best overload, with its arguments cast to fit."""
    types = tuple(argument.type.unmodified for argument in arguments)
    try:
        function, parameters = choose(name, overloads_for(name, types), types)
    except SqlError:  # a module that is loaded on demand may have the overload
        load_offered()
        function, parameters = choose(name, overloads_for(name, types), types)
    categories = dict.fromkeys(sql_type.category for sql_type in (function.returns, *parameters))
    for key in type(function), *categories:
        replacement = CALL_HOOKS[key](function, arguments) if key in CALL_HOOKS else None
        if replacement is not None:
            return replacement

    arguments = tuple(map(coerce, arguments, parameters))
    derive(arguments)  # two different COLLATE clauses are an error wherever they meet
    match function:
        case Aggregate():
            return AggregateCall(function.returns, function, arguments=arguments)
        case TableFunction():
            return TableCall(function.returns, function, arguments=arguments)
    assert isinstance(function, Function)
    collation = required_collation(arguments) if "collation" in function.extras else DEFAULT
    return FunctionCall(function.returns, function, collation, arguments=arguments)


@lru_cache(maxsize=4096)
def choose(name: str, overloads: tuple[Signature, ...], types: tuple[SqlType, ...]) -> _Candidate:
    """`overloads` is an argument so that the cache does not hide an overload that is registered later."""
    if (name, types) in _NEEDED_TYPES:
        find_type(_NEEDED_TYPES[name, types])  # this raises an error if the type is missing
    candidates = []
    for overload in overloads:
        parameters = overload.parameters_for(len(types))
        if parameters is not None and all(map(can_coerce, types, parameters)):
            candidates.append(_Candidate(overload, parameters))
    if not candidates:
        raise _no_such(name, types)

    # Guess that a quoted literal has the type of the other arguments. For an operator, an exact match then wins.
    known = set(types) - {UNKNOWN}
    alike = (known.pop(),) * len(types) if len(known) == 1 else types
    exact = [item for item in candidates if item.parameters == alike]
    if exact and is_operator(name):
        return exact[0]

    # The rounds: the most exact matches, the most preferred types, the best type for each literal, and the guess.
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
    """Keep the candidates for which `scores` holds at the most positions."""
    totals = [sum(map(scores, types, candidate.parameters)) for candidate in candidates]
    return [candidate for candidate, total in zip(candidates, totals, strict=True) if total == max(totals)]


def _best_for_literal(candidates: list[_Candidate], position: int) -> list[_Candidate]:
    """Read a quoted literal as a string if any candidate takes one there, or else as the category that all take."""
    categories = {candidate.parameters[position].category for candidate in candidates}
    if Category.STRING not in categories and len(categories) > 1:
        return candidates
    category = Category.STRING if Category.STRING in categories else categories.pop()
    fitting = [candidate for candidate in candidates if candidate.parameters[position].category is category]
    preferred = [candidate for candidate in fitting if candidate.parameters[position] in PREFERRED]
    return preferred or fitting


def _prefers(category: Category, wanted: SqlType) -> bool:
    return wanted.category is category and wanted in PREFERRED


def _no_such(name: str, types: tuple[SqlType, ...]) -> SqlError:
    for hook in MISSING_CALL_HOOKS:
        hook(name, types)
    if name in OVERLOADS:
        hint: str | None = "No overload takes these argument types. You might need to add explicit type casts."
    else:
        hint = did_you_mean(name, filter(str.isidentifier, OVERLOADS))
    return SqlError(SqlState.UNDEFINED_FUNCTION, _complaint(name, types, "does not exist"), hint=hint)


def _complaint(name: str, types: tuple[SqlType, ...], problem: str) -> str:
    if is_operator(name) and types:
        return f"operator {problem}: {written_call(name, types)}"
    return f"function {written_call(name, types)} {problem}"


def is_operator(name: str) -> bool:
    """An operator's name ends in a symbol. A form of SQL's own, such as `{} IS NULL`, counts as one too."""
    return _OPERATOR.match(name) is not None


def written_call(name: str, types: tuple[SqlType, ...]) -> str:
    """Write a call with types in place of its arguments: `lower(integer)` or `date * date`."""
    names = [sql_type.name for sql_type in types]
    if is_operator(name) and types:
        return " ".join([*names[:-1], name, names[-1]])
    return f"{name}({', '.join(names)})"
