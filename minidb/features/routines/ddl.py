"""CREATE, ALTER, DROP and COMMENT ON for routines."""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import Rename, SetSchema
from minidb.features.alter.rewrite import stored_collator
from minidb.features.deparser.stored import store, typed
from minidb.features.dependencies.drop import OBJECT_FINDERS, all_dependents
from minidb.features.routines import grammar
from minidb.features.routines.calling import find_language
from minidb.features.routines.routine import (
    Default,
    Parameter,
    Procedure,
    Routine,
    find_routine,
    parameter_type,
    routine_with_oid,
)
from minidb.features.routines.values import TRIGGER, VOID
from minidb.features.whole_rows.types import RECORD, record_type
from minidb.kernel.binder.coercion import argument_of
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.objects import Address
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.types.base import Field, SqlType
from minidb.kernel.types.floats import DOUBLE


def invalid(message: str, hint: str | None = None) -> SqlError:
    return SqlError(SqlState.INVALID_FUNCTION_DEFINITION, message, hint=hint)


@edit_catalog.register
def create_routine(statement: grammar.CreateRoutine, editor: Editor) -> Result:
    kind, returns = statement.kind.value, statement.returns
    if kind == "procedure" and returns:
        raise SqlError(SqlState.SYNTAX_ERROR, "a procedure cannot have RETURNS", statement.name.span)
    result = returns.result if returns else None
    columns, declared = (result, None) if isinstance(result, tuple) else ((), result)
    parameters, needs = bind_parameters(statement.parameters + columns, editor)
    written = {option.name: str(option.value) for option in statement.options if isinstance(option, ast.Option)}
    if "language" not in written or "as" not in written:
        raise invalid("no function body specified" if "language" in written else "no language specified")
    language = find_language(written["language"])

    routine = (Procedure if kind == "procedure" else Routine)(
        editor.new_oid(),
        editor.schema_for(statement.name),
        statement.name.name,
        parameters,
        _result_type(kind, declared, parameters, editor),
        written["language"],
        written["as"],
        bool(returns and returns.set_word),
        needs=needs,
    )
    routine = save(_with_options(routine, statement.options, editor), bool(statement.or_replace), editor)
    if editor.context.settings["check_function_bodies"]:  # the routine is saved first, since it may call itself
        (language.check or language.compile)(routine, evolve(editor.names, role=None))  # privileges count when it runs
    return Result(f"CREATE {kind.upper()}")


def bind_parameters(nodes: grammar.Parameters, editor: Editor) -> tuple[tuple[Parameter, ...], frozenset[Address]]:
    """Return the parameters, and what their defaults need."""
    parameters: list[Parameter] = []
    needs = frozenset[Address]()
    for node in nodes:
        new = Parameter(node.mode, node.name.text if node.name else None, parameter_type(node.type, editor.names))
        if new.type == RECORD or new.type in (TRIGGER, VOID):
            raise unsupported(f"a parameter of type {new.type}", node.span)
        rivals = [old for old in parameters if (old.is_input and new.is_input) or (old.is_output and new.is_output)]
        if new.name and any(old.name == new.name for old in rivals):
            raise invalid(f'parameter name "{new.name}" used more than once')
        if node.default:
            if not new.is_input:
                raise invalid("only input parameters can have default values")
            default, needed = _default(node.default, new.type, editor)
            new, needs = new._replace(default=default), needs | needed
        elif new.is_input and any(old.default for old in parameters):
            raise invalid("input parameters after one with a default value must also have defaults")
        parameters.append(new)
    return tuple(parameters), needs


def _default(node: ast.Expression, sql_type: SqlType, editor: Editor) -> tuple[Default, frozenset[Address]]:
    scope = Scope(editor.names)

    def bind(tree: ast.Expression) -> Expression:
        value = ExpressionBinder(scope, "DEFAULT expressions").bind(tree)
        return stored_collator(scope).apply(argument_of("DEFAULT", value, sql_type))

    tree, bound, needs = store(node, bind, editor)
    return Default(typed(tree, sql_type) if isinstance(tree, ast.String) else tree, bound), needs


def _result_type(kind: str, node: ast.TypeName | None, parameters: Sequence[Parameter], editor: Editor) -> SqlType:
    """Output parameters decide the type. One gives its own, and several give a record. A procedure's always do."""
    outputs = [each for each in parameters if each.is_output]
    row = record_type([Field(each.name or f"column{at}", each.type) for at, each in enumerate(outputs, 1)])
    if kind == "procedure":
        return row if outputs else VOID
    if len({each.mode == "table" for each in outputs}) > 1:
        raise SqlError(SqlState.SYNTAX_ERROR, "OUT and INOUT arguments aren't allowed in TABLE functions")

    declared = parameter_type(node, editor.names) if node else None
    if outputs:
        implied = row if len(outputs) > 1 else outputs[0].type
        if declared and declared.oid != implied.oid:
            raise invalid(f"function result type must be {implied.name} because of OUT parameters")
        return implied
    if declared is None:
        raise invalid("function result type must be specified")
    if declared == RECORD:
        raise unsupported("RETURNS record without OUT parameters", hint="Use RETURNS TABLE, or OUT parameters.")
    if declared == TRIGGER and parameters:
        raise invalid("trigger functions cannot have declared arguments", "Its arguments are in TG_ARGV.")
    return declared


def _with_options(routine: Routine, nodes: grammar.Options, editor: Editor) -> Routine:
    """COST, ROWS and PARALLEL are advice for PostgreSQL's planner. They are kept for the catalog and for dumps."""
    options = {node.name: str(node.value) for node in nodes if isinstance(node, ast.Option)}
    settings = {node.name.text.lower(): str(node.value) for node in nodes if isinstance(node, ast.Set)}
    if len(options) + len(settings) < len(nodes):
        raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options")
    if routine.kind == "procedure" and options.keys() - {"language", "as", "security"}:
        raise invalid("invalid attribute in procedure definition")
    if options.get("parallel", "safe") not in ("safe", "restricted", "unsafe"):
        raise SqlError(SqlState.SYNTAX_ERROR, 'parameter "parallel" must be SAFE, RESTRICTED, or UNSAFE')
    if any(DOUBLE.parse(options.get(name, "1")) <= 0 for name in ("cost", "rows")):
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "COST and ROWS must be positive")
    if "rows" in options and not routine.returns_set:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, "ROWS is not applicable when function does not return a set")
    for name, value in settings.items():
        editor.context.settings.changed(name, value)  # for its errors
    return evolve(routine, options={**routine.options, **options}, settings={**routine.settings, **settings})


def save(routine: Routine, or_replace: bool, editor: Editor) -> Routine:
    """Put a routine into the catalog. One that replaces another takes its oid, so that its users follow."""
    ((name, _),) = routine.full_names()
    if address := editor.catalog.addresses.get(name):
        if not or_replace:
            message = f'function "{routine.name}" already exists with same argument types'
            raise SqlError(SqlState.DUPLICATE_FUNCTION, message)
        old = routine_with_oid(address.oid, editor.names)
        _check_replacement(old, routine)
        routine = evolve(routine, oid=old.oid)
        if not routine.needs.isdisjoint(all_dependents(editor.catalog, [old.address])):
            raise unsupported("a routine whose default calls that same routine")
    editor.put(routine)
    return routine


def _check_replacement(old: Routine, new: Routine) -> None:
    """The calls that views and checks have stored must stay valid."""
    hint = f"Use DROP {old.kind.upper()} {old.title} first."
    if new.kind != old.kind:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, "cannot change routine kind", hint=hint)
    if (new.returns, new.returns_set) != (old.returns, old.returns_set):
        raise invalid("cannot change return type of existing function", hint)
    for before, after in zip(old.inputs, new.inputs, strict=True):
        if before.name not in (None, after.name):
            raise invalid(f'cannot change name of input parameter "{before.name}"', hint)
        if before.default and not after.default:
            raise invalid("cannot remove parameter defaults from existing function", hint)


def _locked(node: grammar.RoutineName, kind: str, editor: Editor) -> Routine:
    routine = find_routine(node, kind, editor.names)
    editor.lock(routine)
    return routine


@edit_catalog.register
def alter_routine(statement: grammar.AlterRoutine, editor: Editor) -> Result:
    routine = _locked(statement.routine, statement.kind.value, editor)
    match statement.change:
        case Rename(new):
            save(evolve(routine, name=new.text), False, editor)
        case SetSchema(schema):
            place = ast.TableName(routine.name, schema.text, span=schema.span)
            save(evolve(routine, schema=editor.schema_for(place)), False, editor)
        case tuple(options):
            if routine.kind == "aggregate" or any(option.name in ("as", "language") for option in options):
                raise SqlError(SqlState.SYNTAX_ERROR, "ALTER cannot change this", hint="Use CREATE OR REPLACE.")
            editor.put(_with_options(routine, options, editor))
        case change:
            apply_change(change, routine.address, editor)
    return Result(f"ALTER {statement.kind.value.upper()}")


OBJECT_FINDERS.update(function=_locked, procedure=_locked, aggregate=_locked, routine=_locked)
