"""PL/pgSQL as one of the `LANGUAGES`: how a body is compiled, and how a call of it starts and ends."""

from functools import partial

from minidb.features.plpgsql.activation import Activation
from minidb.features.plpgsql.parser import Parser
from minidb.features.plpgsql.statements import Statement
from minidb.features.routines.calling import LANGUAGES, TRIGGER_VARIABLES, Language, Program
from minidb.features.routines.fragments import Variable
from minidb.features.routines.nested import Call, with_context
from minidb.features.routines.routine import Routine
from minidb.features.routines.values import TRIGGER, VOID
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT


def compile_body(routine: Routine, names: Namespace) -> Program:
    parser = None
    try:
        parser = Parser(routine, names)
        for number, parameter in enumerate(routine.parameters, 1):
            variable = parser.declare(parameter.name or f"${number}", parameter.type, routine.name)
            parser.give_name(f"${number}", variable)
        for name in TRIGGER_VARIABLES if routine.returns == TRIGGER else ():
            parser.declare(name, None, routine.name)
        parser.declare("found", BOOLEAN, routine.name)
        parser.declare(" row_count", BIGINT)
        return Program(partial(_run_call, parser.program(), parser.variables), parser.may_use_tables)
    except SqlError as error:
        place = f" near line {parser.line}" if parser else ""
        raise with_context(error, f'compilation of PL/pgSQL function "{routine.name}"{place}') from None


def _run_call(block: Statement, variables: list[Variable], call: Call) -> Activation:
    frame, routine = Activation(call, variables), call.routine
    try:
        block.run(frame)
        if not frame.results and not routine.returns_set:
            if not routine.outputs and routine.returns != VOID:
                message = "control reached end of function without RETURN"
                raise SqlError(SqlState.FUNCTION_EXECUTED_NO_RETURN_STATEMENT, message)
            frame.add_result(frame.outputs())
    except SqlError as error:
        frame.located(error)
        raise
    return frame


LANGUAGES["plpgsql"] = Language(13_500, compile_body)
