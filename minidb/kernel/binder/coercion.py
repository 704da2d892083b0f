"""Coercion: giving an expression the type that its place calls for, by PostgreSQL's rules.

The binder adds the casts that the user left out. In `price > 5`, where price is a float, it casts the 5. A quoted
literal has the type `unknown` until then, so '5' can be text in one place and a number in another.

>>> result, branches = unify("CASE", [Constant(INTEGER, 1), Constant(BIGINT, 2), Constant(UNKNOWN, "3")])
>>> result.name, [branch.value for branch in branches]
('bigint', [1, 2, 3])

A call of a function or an operator has no one type to ask for, because its name may have several *overloads*. The
candidates are the overloads to which every argument can be cast implicitly. Then rounds of elimination follow, until
one is left. For `integer + bigint`:

    candidate           exact matches
    integer + integer                     not a candidate, because bigint to integer is not implicit
    bigint + bigint     1                 chosen in the first round
    double + double     0

>>> call("+", Constant(INTEGER, 1), Constant(BIGINT, 2)).type.name
'bigint'
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from sys import getsizeof
from typing import NamedTuple

import minidb.kernel.expressions.functions  # noqa: F401 - registers the built-in functions
from minidb.kernel.errors import SqlError, SqlState, did_you_mean
from minidb.kernel.expressions.calls import AggregateCall, TableCall
from minidb.kernel.expressions.functions.integers import INTEGERS
from minidb.kernel.expressions.nodes import Cast, Constant, Expression, FunctionCall, Placeholder
from minidb.kernel.expressions.registry import (
    ANY,
    OVERLOADS,
    Aggregate,
    CastRoute,
    Coercion,
    Function,
    Signature,
    TableFunction,
    find_cast,
    find_overload,
    find_value_cast,
    overloads_for,
)
from minidb.kernel.memory_tracker import STEP_BYTES
from minidb.kernel.on_demand import load_offered
from minidb.kernel.planner.collations import derive, required_collation
from minidb.kernel.types.base import Category, NeedsSessionError, SqlType
from minidb.kernel.types.collation import DEFAULT
from minidb.kernel.types.integers import BIGINT, INTEGER
from minidb.kernel.types.names import PREFERRED, find_type
from minidb.kernel.types.text import TEXT, UNKNOWN


class Watched(str):
    """A quoted literal that records each type that it is read as. A feature that stores expressions needs to know."""

    def __init__(self, original: str) -> None:
        self.original = original
        self.types: set[SqlType] = set()

    def read_as(self, target: SqlType) -> str:
        self.types.add(target)
        return self.original


def same_family(one: SqlType, other: SqlType) -> bool:
    """Whether PostgreSQL compares the two types as they are, with a cast on neither side."""
    return one.family is not None and one.family == other.family


def can_coerce(source: SqlType, target: SqlType, coercion: Coercion = Coercion.IMPLICIT) -> bool:
    if source == UNKNOWN or target == ANY:
        return True
    route = find_cast(source, target)
    return route is not None and route.coercion <= coercion


def coerce(expression: Expression, target: SqlType, explicit: bool = False) -> Expression:
    """Cast an expression to `target`. The caller decides whether that cast is allowed in this place."""
    if expression.type == UNKNOWN and target != ANY:
        expression = _give_type(expression, TEXT if target.is_reference else target.literal_type)
    source = expression.type
    is_same = target == source and not (explicit and source.domain)
    if is_same or target == ANY or (target == source.unmodified and not explicit):
        return expression
    route = find_cast(source, target)
    if route is None:
        raise SqlError(SqlState.CANNOT_COERCE, f"cannot cast type {source.name} to {target.name}")
    if isinstance(expression, Placeholder) and source.family == target.family == "integer":
        return expression.read_as(target)
    if target.is_reference:
        function = find_overload(target.short_name, (source.unmodified,))
        assert isinstance(function, Function)
        return FunctionCall(target, function, arguments=(expression,))
    if isinstance(expression, Constant):
        constant = _cast_constant(expression, target, route, explicit)
        if constant is not None:
            return constant
    return Cast(target, route.convert, explicit, arguments=(expression,))


def _cast_constant(constant: Constant, target: SqlType, route: CastRoute, explicit: bool) -> Constant | None:
    """Do a constant's cast now, once. Return None if it must wait until the statement runs."""
    try:
        if constant.type == INTEGER and constant.value is not None:  # the commonest case needs no column
            convert = find_value_cast(INTEGER, target, route.convert)
            if convert is not None:
                return Constant(target, convert(constant.value), span=constant.span)
        cast = Cast(target, route.convert, explicit, arguments=(constant,))
        if cast.reads_session:
            return None
        value = cast.apply(constant.column).to_list()[0]
    except SqlError:  # it is an error only if some row gets that far
        return None
    return Constant(target, value, span=constant.span) if getsizeof(value) < STEP_BYTES else None  # keep plans small


def _give_type(expression: Expression, target: SqlType) -> Expression:
    """Read a quoted literal, a NULL or a parameter as a value of the target type."""
    if isinstance(expression, Placeholder):
        return expression.read_as(target)
    assert isinstance(expression, Constant)
    text = expression.value.read_as(target) if isinstance(expression.value, Watched) else expression.value
    try:
        value = None if text is None else target.parse(text)
    except NeedsSessionError:  # a cast from text will read it when the statement runs
        return coerce(Constant(TEXT, text, span=expression.span), target)
    except SqlError as error:
        raise error.at(expression.span) from None
    return Constant(target, value, span=expression.span)


def unknown_as_text(expression: Expression) -> Expression:
    """Make a literal text if nothing else has given it a type."""
    return coerce(expression, TEXT) if expression.type == UNKNOWN else expression


def argument_of(construct: str, expression: Expression, target: SqlType) -> Expression:
    """Coerce the argument of a construct that needs one type, as WHERE needs a boolean."""
    if not can_coerce(expression.type, target, Coercion.ASSIGNMENT):
        message = f"argument of {construct} must be type {target}, not type {expression.type.name}"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
    return coerce(expression, target)


def common_type(construct: str, expressions: Sequence[Expression]) -> SqlType:
    """Return the one type that the branches of a CASE, or the rows of a VALUES list, can all be cast to."""
    types = {expression.type for expression in expressions}
    if len(types) == 1 and UNKNOWN not in types and not expressions[0].type.domain:
        return types.pop()
    typed = [expression for expression in expressions if expression.type != UNKNOWN]
    # Of neighbours that have the same type, one is enough. That makes a long list short.
    typed = [next(run) for _, run in groupby(typed, lambda expression: expression.type)]

    best = typed[0].type.unmodified if typed else TEXT
    for expression in typed:
        other = expression.type.unmodified
        if other.category is not best.category:
            message = f"{construct} types {best} and {other} cannot be matched"
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, expression.span)
        is_wider = can_coerce(best, other) and not can_coerce(other, best)
        if is_wider and best not in PREFERRED:
            best = other

    for expression in typed:
        if not can_coerce(expression.type, best):
            message = f"{construct} could not convert type {expression.type.name} to {best}"
            raise SqlError(SqlState.CANNOT_COERCE, message, expression.span)
    return best


def unify(construct: str, expressions: Sequence[Expression]) -> tuple[SqlType, tuple[Expression, ...]]:
    """Return the common type of some expressions, and the expressions cast to it."""
    target = common_type(construct, expressions)
    return target, tuple(coerce(expression, target) for expression in expressions)


# Choosing an overload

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
