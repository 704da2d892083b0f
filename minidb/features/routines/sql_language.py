"""The language SQL. A body is a list of statements, and the rows of the last are the result.

    CREATE FUNCTION enrol(who text) RETURNS bigint LANGUAGE sql AS $$
        INSERT INTO student (name) VALUES (who);
        SELECT count(*) FROM student
    $$

A parameter is named as `who` or as `$1`. If a column has the same name, the column is meant.
"""

from collections.abc import Sequence
from functools import partial

from minidb.features.routines.calling import LANGUAGES, Language, Program
from minidb.features.routines.fragments import Fragment, Variable
from minidb.features.routines.frames import Frame
from minidb.features.routines.nested import Call, with_context
from minidb.features.routines.routine import Routine
from minidb.features.routines.values import TRIGGER, VOID, is_row_of_columns
from minidb.kernel.binder.coercion import can_coerce
from minidb.kernel.binder.scope import Parameters, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import Coercion
from minidb.kernel.parser.parser import parse
from minidb.kernel.types.base import Field, SqlType, TypedValue


def _fragments(routine: Routine) -> list[Fragment]:
    if routine.returns == TRIGGER:
        raise SqlError(SqlState.INVALID_FUNCTION_DEFINITION, "SQL functions cannot return type trigger")
    names: dict[tuple[str, ...], Variable] = {}
    inputs = [(slot, each) for slot, each in enumerate(routine.parameters) if each.is_input]
    for number, (slot, parameter) in enumerate(inputs, 1):
        name = parameter.name or f"${number}"
        names[f"${number}",] = names[name,] = names[routine.name, name] = Variable(slot, name, parameter.type)
    return [Fragment(tree, names, "use_column") for tree in parse(routine.source, insert_shortcut=False)]


def _compile(routine: Routine, names: Namespace) -> Program:
    try:
        return Program(partial(_run, _fragments(routine)))
    except SqlError as error:
        raise with_context(error, f'SQL function "{routine.name}"') from None


def _check(routine: Routine, names: Namespace) -> None:
    """Bind the statements, with NULL for each parameter."""
    nulls, fields = [TypedValue(each.type, None) for each in routine.parameters], None
    try:
        for fragment in _fragments(routine):
            prepared, parameters = fragment.with_values(nulls)
            scope = Scope(names, Parameters(parameters))
            fields = bind_statement(prepared.tree, scope).fields if prepared.has_plan else None
        _check_result(fields, routine.returns)
    except SqlError as error:
        raise with_context(error, f'SQL function "{routine.name}"') from None


def _check_result(fields: Sequence[Field] | None, returns: SqlType) -> None:
    given = [field.type for field in fields or ()]
    wanted = [field.type for field in returns.fields] if is_row_of_columns(fields or (), returns) else [returns]
    fits = len(given) == len(wanted) and all(map(partial(can_coerce, coercion=Coercion.ASSIGNMENT), given, wanted))
    if returns != VOID and not fits:
        message = f"return type mismatch in function declared to return {returns}"
        detail = f"Its final statement returns ({', '.join(map(str, given))})."
        raise SqlError(SqlState.INVALID_FUNCTION_DEFINITION, message, detail=detail)


def _run(fragments: list[Fragment], call: Call) -> Frame:
    frame, number = Frame(call._replace(may_commit=False)), 0
    try:
        for number, fragment in enumerate(fragments, 1):
            if number < len(fragments) or call.returns == VOID:
                sum(map(len, frame.start(fragment)))  # a query runs only as its rows are read
            elif not call.returns.fields and (value := frame.try_formula(fragment)):
                if value.type is not call.returns:
                    _check_result([Field("", value.type)], call.returns)
                frame.add_result(value)
            else:
                result = frame.start(fragment)
                _check_result(result.fields, call.returns)
                frame.add_rows(result)
    except SqlError as error:
        raise with_context(error, f'SQL function "{call.routine.name}" statement {number}') from None
    if not frame.results and not call.routine.returns_set:
        frame.results.append(None)
    return frame


LANGUAGES["sql"] = Language(14, _compile, _check)
