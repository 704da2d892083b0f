"""Binding a call of a routine: choosing the overload, and lining the arguments up with its parameters.

    CREATE FUNCTION area(width int, height int DEFAULT 1, depth int DEFAULT 1) ...
    area(2, depth => 3)        is bound as        area(2, 1, 3)

Each routine that could take the arguments becomes a `Candidate`, whose types are in the order of the call. The kernel
then chooses among those and the built-in functions of that name, by its usual rules.
"""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve, field, frozen

from minidb.features.deparser.printer import node_text, type_name
from minidb.features.deparser.steps import Phase
from minidb.features.deparser.stored import PINNERS, QUALIFIERS, ObjectReference
from minidb.features.routines.calls import current_default, routine_call
from minidb.features.routines.definitions import dump_phase
from minidb.features.routines.grammar import NamedArgument
from minidb.features.routines.routine import Routine, overloads, routine_with_oid, signature_of
from minidb.features.routines.values import TRIGGER
from minidb.features.scalar_functions.special_forms import DERIVED_AGGREGATES, BindCall
from minidb.features.views.binder import ViewScope
from minidb.features.whole_rows.binder import as_type
from minidb.kernel.binder.coercion import choose
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, check_plain_call
from minidb.kernel.catalog.namespace import BuiltInName, Namespace
from minidb.kernel.catalog.objects import PUBLIC
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import OVERLOADS, Signature, overloads_for
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.types.base import SqlType

CALLS_BOUND = "calls of volatile routines"
"""A key of `Scope.counters`."""

BUILT_IN_PARAMETERS = {"make_interval": ("years", "months", "weeks", "days", "hours", "mins", "secs")}
"""The built-in functions that take named arguments. Each parameter is 0 by default."""


@frozen(eq=False)
class Candidate(Signature):
    routine: Routine
    positions: list[int]
    """For each argument, the position of its parameter."""


class Resolved(NamedTuple):
    """The last two fields have an item for each of `routine.passed`."""

    routine: Routine
    arguments: tuple[Expression, ...]
    written: list[ast.Expression | None]


def resolve(node: ast.Call, binder: ExpressionBinder) -> Resolved | None:
    """Return None if the call is not one of a routine."""
    routines = _routines_meant(node, binder)
    if not routines:
        return None
    candidates = [
        Candidate(node.name, tuple(routine.passed[at].type for at in positions), routine.returns, routine, positions)
        for routine in routines
        if (positions := _positions(node, routine)) is not None
    ]
    values = [each.value if isinstance(each, NamedArgument) else each for each in node.arguments]
    bound = [binder.bind(value) for value in values]

    types = tuple(each.type.unmodified for each in bound)
    is_plain = values == list(node.arguments) and not (isinstance(node, PinnedCall) and node.oid)
    signatures = _not_hidden([*(overloads_for(node.name, types) if is_plain else ()), *candidates])
    chosen = choose(node.name, signatures, types).signature
    if isinstance(node, PinnedCall):
        node.choice[:] = [chosen.routine.oid if isinstance(chosen, Candidate) else 0]
    if not isinstance(chosen, Candidate):
        return None

    given = dict(zip(chosen.positions, bound, strict=True))
    written = dict(zip(chosen.positions, values, strict=True))
    stays_bound = isinstance(node, PinnedCall) and not isinstance(binder.scope, ViewScope)  # as a CHECK does
    parameters, arguments = chosen.routine.passed, []
    for at, parameter in enumerate(parameters):
        if at not in given and parameter.default:
            given[at] = current_default(chosen.routine, at) if stays_bound else parameter.default.bound
        arguments.append(as_type(given[at], parameter.type))
    return Resolved(chosen.routine, tuple(arguments), [written.get(at) for at in range(len(parameters))])


def _routines_meant(node: ast.Call, binder: ExpressionBinder) -> list[Routine]:
    """A routine that is younger than a view cannot capture a call in it."""
    names = binder.scope.names
    if isinstance(node, PinnedCall):
        if node.choice:
            return [routine_with_oid(node.oid, names)] if node.oid else []
    elif isinstance(binder.scope, ViewScope):
        return []
    return named_by(node, names)


def named_by(node: ast.Call, names: Namespace) -> list[Routine]:
    schema, _, name = node.name.rpartition(".")
    return [] if isinstance(node.name, BuiltInName) else overloads(name, schema or None, names)


def may_use_tables(tree: ast.Node, names: Namespace) -> bool:
    """Whether a statement or an expression could read or write a table, itself or through a routine."""
    is_command = isinstance(tree, ast.Statement) and not isinstance(tree, ast.Query)
    return is_command or any(
        isinstance(node, ast.FromTable | PinnedCall)
        or (isinstance(node, ast.Call) and ("." in node.name or bool(named_by(node, names))))
        for node, _ in ast.nodes_in(tree)
    )


def _positions(node: ast.Call, routine: Routine) -> list[int] | None:
    """Return None unless the routine has a parameter for each argument, and a default for each of the others."""
    positions = _by_name(node.arguments, [each.name for each in routine.passed])
    required = {at for at, each in enumerate(routine.passed) if not each.default}
    return positions if positions is not None and required <= set(positions) else None


def _by_name(arguments: Sequence[ast.Expression], parameters: Sequence[str | None]) -> list[int] | None:
    labels = [each.name.text for each in arguments if isinstance(each, NamedArgument)]
    unnamed = len(arguments) - len(labels)
    if any(isinstance(each, NamedArgument) for each in arguments[:unnamed]):
        raise SqlError(SqlState.SYNTAX_ERROR, "positional argument cannot follow named argument")
    if len(set(labels)) < len(labels):
        raise SqlError(SqlState.SYNTAX_ERROR, "an argument name is used more than once")
    if unnamed > len(parameters) or not set(labels) <= set(parameters[unnamed:]):
        return None
    return [*range(unnamed), *(parameters.index(label, unnamed) for label in labels)]


def _not_hidden(signatures: list[Signature]) -> tuple[Signature, ...]:
    """An overload hides those that take the same types and are in a later schema of the search path."""
    schemas = [each.routine.schema if isinstance(each, Candidate) else None for each in signatures]
    first: dict[object, str | None] = {}
    pairs = zip(signatures, schemas, strict=True)
    return tuple(each for each, schema in pairs if first.setdefault(each.parameters, schema) == schema)


@add_binder(ast.Call)
def bind_call(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    resolved = resolve(node, binder)
    if resolved is None:
        return _with_built_in_names(node, binder)
    routine, arguments, _ = resolved
    if routine.kind == "aggregate":
        return routine_call(routine, (binder.bind(_collecting(node, arguments)),))

    check_plain_call(node)
    if routine.kind == "procedure":
        hint = "To call a procedure, use CALL."
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"{routine.title} is a procedure", hint=hint)
    if routine.returns == TRIGGER:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "trigger functions can only be called as triggers")
    if routine.returns_set and not binder.allows_sets:
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, f"set-returning functions are not allowed in {binder.clause}")
    binder.scope.counters[CALLS_BOUND] += routine.volatility == "volatile"
    return routine_call(routine, arguments, is_in_from=binder.clause == "functions in FROM")


def _with_built_in_names(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    """Put the named arguments of a built-in function in their places."""
    if node.name not in BUILT_IN_PARAMETERS or not any(isinstance(each, NamedArgument) for each in node.arguments):
        return None
    arguments: list[ast.Expression] = [ast.Number("0", span=node.span) for _ in BUILT_IN_PARAMETERS[node.name]]
    positions = _by_name(node.arguments, BUILT_IN_PARAMETERS[node.name])
    for at, each in zip(positions or (), node.arguments, strict=False):
        arguments[at] = each.value if isinstance(each, NamedArgument) else each
    return binder.bind(evolve(node, arguments=tuple(arguments))) if positions else None


@add_binder(NamedArgument)
def _refuse_name(node: NamedArgument, binder: ExpressionBinder) -> Expression:
    message = f'there is no such function with a parameter "{node.name.text}"'
    raise SqlError(SqlState.UNDEFINED_FUNCTION, message)


@node_text.register
def _named_text(node: NamedArgument) -> str:
    return f"{quote_identifier(node.name.text)} => {node_text(node.value)}"


# A user's aggregate is a function of the array that array_agg collects. See aggregates.py.


@frozen
class _AlreadyBound(ast.Expression):
    expression: Expression


add_binder(_AlreadyBound)(lambda node, binder: node.expression)


def _collecting(node: ast.Call, arguments: Sequence[Expression]) -> ast.Call:
    inputs = tuple(_AlreadyBound(each, span=node.span) for each in arguments)
    return ast.Call("array_agg", inputs, node.star, node.distinct, node.filter, node.order_by, span=node.span)


def _bind_over_window(node: ast.Call, binder: ExpressionBinder, bind_over: BindCall) -> Expression | None:
    resolved = resolve(node, binder)
    if resolved is None:
        return None
    if resolved.routine.kind != "aggregate":
        message = f"OVER specified, but {node.name} is not a window function nor an aggregate function"
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, message)
    return routine_call(resolved.routine, (bind_over(_collecting(node, resolved.arguments)),))


DERIVED_AGGREGATES.append(_bind_over_window)


# A call that the catalog stores, as in a view, must keep its routine through renames and new overloads.


@frozen
class PinnedCall(ast.Call, ObjectReference):
    choice: list[int] = field(factory=list, eq=False)
    """Only the binder can choose the overload. It leaves the oid here, or 0 for a built-in function."""

    @property
    def oid(self) -> int:  # type: ignore[override]
        return self.choice[0] if self.choice else 0

    def by_name(self, names: Namespace) -> ast.Call:
        name: str = _built_in_name(self.name, names)
        arguments = self.arguments
        if self.oid:
            routine = routine_with_oid(self.oid, names)
            name = routine.name if is_visible(routine, names) else f"{routine.schema}.{routine.name}"
            is_overloaded = len(overloads(routine.name, routine.schema, names)) > 1
            if is_overloaded and not (self.distinct and self.order_by):  # there the sort keys must match the arguments
                types = [routine.passed[at].type for at in _positions(self, routine) or ()]
                arguments = tuple(_with_cast(*pair, names) for pair in zip(arguments, types, strict=True))
        return ast.Call(name, arguments, self.star, self.distinct, self.filter, self.order_by, span=self.span)


def _with_cast(argument: ast.Expression, sql_type: SqlType, names: Namespace) -> ast.Expression:
    """Spell out an argument's type, so that an overload which was made later cannot capture the printed call."""
    if isinstance(argument, NamedArgument):
        return evolve(argument, value=_with_cast(argument.value, sql_type, names))
    name = type_name(sql_type.literal_type, names, argument.span)
    has_cast = isinstance(argument, ast.Cast) and argument.type == name
    return argument if has_cast else ast.Cast(argument, name, span=argument.span)


@add_binder(PinnedCall)
def _bind_pinned(node: PinnedCall, binder: ExpressionBinder) -> Expression:
    """A dump makes defaults and checks before views, so they cannot call a routine that needs a view's row type."""
    is_new, names = not node.choice, binder.scope.names
    bound = bind_call(node, binder) or binder.bind(node.by_name(names))
    is_late = is_new and node.oid and dump_phase(names.by_oid(node.oid), names) == Phase.VIEWS
    if is_late and not isinstance(binder.scope, ViewScope):
        raise unsupported(f"a function that takes or returns the rows of a view in {binder.clause}")
    return bound


def is_visible(routine: Routine, names: Namespace) -> bool:
    """Whether its bare name leads to it."""
    rivals = [each for each in overloads(routine.name, None, names) if each.signature == routine.signature]
    is_built_in = any(signature_of(each.parameters) == routine.signature for each in OVERLOADS.get(routine.name, ()))
    return not is_built_in and bool(rivals) and rivals[0].oid == routine.oid


def _pin(node: ast.Node, names: Namespace) -> ast.Node:
    if type(node) is not ast.Call:
        return node
    if not named_by(node, names):
        return evolve(node, name=BuiltInName(node.name))
    return PinnedCall(node.name, node.arguments, node.star, node.distinct, node.filter, node.order_by, span=node.span)


def _built_in_name(text: str, names: Namespace) -> BuiltInName:
    """It is printed with its schema if a routine could capture it, here or in a dump, which searches `public`."""
    name = BuiltInName(text)
    schemas = *names.search_path, PUBLIC
    name.shows_schema = any(names.catalog.users((Routine.name_space, schema, text)) for schema in schemas)
    return name


def _qualify(node: ast.Node, names: Namespace) -> ast.Node:
    if isinstance(node, ast.Call) and isinstance(node.name, BuiltInName):
        return evolve(node, name=_built_in_name(node.name, names))
    return node


PINNERS.append(_pin)
QUALIFIERS.append(_qualify)
