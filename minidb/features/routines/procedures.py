"""CALL and DO. A DO block is a procedure without a name, which is compiled, run once and forgotten.

Unlike a function, these may COMMIT, if the client has not begun a transaction. So they hold no snapshot of their own.
"""

from collections.abc import Sequence

from minidb.features.routines.binder import Resolved, resolve
from minidb.features.routines.calling import find_language, run_routine
from minidb.features.routines.grammar import CallProcedure, Do
from minidb.features.routines.nested import Call, NestedExecution, check_stack_depth
from minidb.features.routines.routine import Routine
from minidb.features.routines.values import VOID
from minidb.kernel.binder.expressions import ExpressionBinder, check_plain_call
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.objects import NO_SCHEMA
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.registry import session_of
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import Collator
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.transaction_block import TransactionBlock, TransactionStatus
from minidb.kernel.types.base import Field
from minidb.kernel.types.batch import RowBatch


class ProcedureResult(Result):
    output_arguments: Sequence[ast.Expression | None] = ()
    """What the CALL wrote for each output parameter."""


@run_command.register
def _call(statement: CallProcedure, execution: Execution) -> Result:
    with NestedExecution(execution.block, execution.statement, execution.parameters) as start:
        context = start.new_context()
        routine, arguments, written = _resolve(statement.call, start.scope(context))
        inputs = [value for each, value in zip(routine.parameters, arguments, strict=True) if each.is_input]
        values = [single_value(Collator.of(context).apply(value), context) for value in inputs]

    (row,) = run_routine(_new_call(routine, values, context, execution))
    fields = routine.returns.fields
    if not fields:
        return ProcedureResult("CALL")
    batch = RowBatch([row or (None,) * len(fields)], [field.type for field in fields])
    result = ProcedureResult("CALL", None, fields, iter([batch]))
    result.output_arguments = [node for each, node in zip(routine.parameters, written, strict=True) if each.is_output]
    return result


def _resolve(node: ast.Call, scope: Scope) -> Resolved:
    binder = ExpressionBinder(scope, "CALL arguments")
    check_plain_call(node)
    resolved = resolve(node, binder)
    if resolved is None:
        binder.bind(node)  # this fails unless it is a built-in function
    if resolved is None or resolved.routine.kind != "procedure":
        hint = "To call a function, use SELECT."
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"{node.name} is not a procedure", node.span, hint=hint)
    return resolved


@command_fields.register
def _describe(statement: CallProcedure, scope: Scope, block: TransactionBlock) -> tuple[Field, ...] | None:
    return _resolve(statement.call, scope).routine.returns.fields or None


@run_command.register
def _do(statement: Do, execution: Execution) -> Result:
    language = find_language(statement.language)
    if statement.language == "sql":
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, 'language "sql" does not support inline code execution')
    check_stack_depth()
    with NestedExecution(execution.block, execution.statement, ()) as start:
        context = start.new_context()
    routine = Routine(0, NO_SCHEMA, "inline_code_block", (), VOID, statement.language, statement.source)
    program = language.compile(routine, session_of(context).names)
    program.run(_new_call(routine, [], context, execution))
    return Result("DO")


def _new_call(routine: Routine, values: list[object], context: Context, execution: Execution) -> Call:
    """A procedure that another one calls may do what its caller may."""
    may_vacuum, may_commit = True, execution.block.status is TransactionStatus.IDLE
    if isinstance(execution, NestedExecution):
        may_vacuum, may_commit = execution.may_vacuum, execution.may_commit
    may_commit = may_commit and not routine.is_security_definer and not routine.settings
    return Call(routine, routine.arguments(values), routine.returns, context, may_vacuum, may_commit)
