"""The interpreter: it walks the tree of a body, and has a function that runs each kind of statement.

Usually the next statement follows. EXIT, CONTINUE and RETURN skip ahead instead. Such a statement returns itself as a
*signal*, and each statement around it passes the signal on, until one is the loop or the block that is meant:

    <<outer>> LOOP                    3. The signal is for this loop, which ends.
        WHILE a LOOP                  2. This one has another label. It ends, and passes the signal on.
            EXIT outer;               1. The signal starts here.

A block with handlers sets a savepoint. If one of its statements fails, the block's writes are rolled back, while its
variables keep their values.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import singledispatch
from typing import TypeAlias

from minidb.features.plpgsql import syntax
from minidb.features.plpgsql.activation import Activation
from minidb.features.plpgsql.messages import catches, error_parts, run_raise
from minidb.features.routines.fragments import Fragment, VariableName
from minidb.features.routines.procedures import ProcedureResult
from minidb.features.routines.values import first_rows, typed_fields, with_element
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

Signal: TypeAlias = syntax.Jump | syntax.Return | None


@singledispatch
def run(statement: syntax.Statement, frame: Activation) -> Signal:
    raise TypeError(f"nothing runs a {type(statement).__name__}")


def run_all(body: syntax.Body, frame: Activation) -> Signal:
    check_interrupts()
    enclosing, signal = frame.statement, None
    for frame.statement in body:
        if signal := run(frame.statement, frame):
            break
    frame.statement = enclosing
    return signal


run.register(syntax.Raise, run_raise)


@run.register
def _assign(statement: syntax.Assign, frame: Activation) -> None:
    value = frame.evaluate(statement.value)
    if statement.index:
        index = frame.value_as(INTEGER, statement.index, "array subscript in assignment")
        value = with_element(statement.target.read(frame.values), index, value, frame.context)
    frame.assign(statement.target, value)


@run.register
def _if(statement: syntax.If, frame: Activation) -> Signal:
    for condition, body in statement.branches:
        if frame.is_true(condition):
            return run_all(body, frame)
    return run_all(statement.otherwise, frame)


@run.register
def _jump(statement: syntax.Jump, frame: Activation) -> Signal:
    return statement


# Blocks and their handlers


@run.register
def _block(block: syntax.Block, frame: Activation) -> Signal:
    run_all(block.declarations, frame)
    signal = _run_with_handlers(block, frame) if block.handlers else run_all(block.body, frame)
    is_mine = isinstance(signal, syntax.Jump) and block.label and signal.label == block.label
    return None if is_mine else signal


def _run_with_handlers(block: syntax.Block, frame: Activation) -> Signal:
    transaction = frame.state.transaction
    try:
        with _subtransaction(frame):
            return run_all(block.body, frame)
    except SqlError as error:
        bodies = [body for codes, body in block.handlers if any(catches(code, error.state) for code in codes)]
        is_lost = frame.state.transaction is not transaction or frame.state.block.status is TransactionStatus.FAILED
        if not bodies or is_lost:
            raise
        for variable, part in zip(block.diagnostics, error_parts(frame.located(error)), strict=True):
            frame.values[variable.slot] = TypedValue(TEXT, part)
        outer_error, frame.handled = frame.handled, error
    try:
        return run_all(bodies[0], frame)
    finally:
        frame.handled = outer_error


@contextmanager
def _subtransaction(frame: Activation) -> Iterator[None]:
    """Undo all that was done inside, if it ends with an error."""
    state, may_commit = frame.state, frame.may_commit
    transaction, settings = state.block.open(), state.saved()
    savepoint = transaction.savepoint()
    frame.may_commit = False
    try:
        yield
    except SqlError:
        if state.transaction is transaction:
            state.block.portals.roll_back_to(savepoint)
            transaction.undo(savepoint)
            state.restore(settings)
        raise
    finally:
        transaction.savepoints.remove(savepoint)
        frame.may_commit = may_commit


@run.register
def _end_transaction(statement: syntax.EndTransaction, frame: Activation) -> None:
    """The next transaction begins at once."""
    if not frame.may_commit:
        hint = "Only a procedure or a DO may do this, outside BEGIN and outside any block that has EXCEPTION."
        raise SqlError(SqlState.INVALID_TRANSACTION_TERMINATION, "invalid transaction termination", hint=hint)
    frame.state.block.end(statement.commits)
    frame.renew_context()


# RETURN


@run.register
def _return(statement: syntax.Return, frame: Activation) -> Signal:
    if statement.value:
        frame.add_result(frame.evaluate(statement.value))
    elif statement.is_next:
        frame.add_result(frame.outputs())
    return None if statement.is_next else statement


@run.register
def _return_query(statement: syntax.ReturnQuery, frame: Activation) -> None:
    """Unlike RETURN NEXT, this converts nothing, so the query's columns must have the very types of the result."""
    result, returns = frame.start_query(statement.query), frame.call.returns
    wanted = [field.type for field in returns.fields] or [returns]
    given = [field.type for field in result.fields or ()]
    if [each.oid for each in given] != [each.oid for each in wanted]:
        result.close()
        detail = f"Returned types ({', '.join(map(str, given))}) do not match ({', '.join(map(str, wanted))})."
        message = "structure of query does not match function result type"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, detail=detail)
    frame.note_rows(frame.add_rows(result))


# Statements of SQL


@run.register
def _run_sql(statement: syntax.RunSql, frame: Activation) -> None:
    result, is_static = frame.start_sql(statement.query), isinstance(statement.query, Fragment)
    if isinstance(result, ProcedureResult) and is_static:
        _assign_outputs(result, frame)
        return

    if statement.into:
        if result.fields is None:
            raise SqlError(SqlState.SYNTAX_ERROR, "INTO used with a command that cannot return data")
        is_write = result.command != "SELECT"
        row_type, rows = first_rows(result, 2 if statement.strict or (is_write and is_static) else 1)
        if len(rows) > 1:
            raise SqlError(SqlState.TOO_MANY_ROWS, "query returned more than one row")
        if statement.strict and not rows:
            raise SqlError(SqlState.NO_DATA_FOUND, "query returned no rows")
        frame.assign_row(statement.into, TypedValue(row_type, rows[0] if rows else None))
        count = len(rows)
    elif result.fields is not None and not statement.discards_rows:
        result.close()
        hint = "If you want to discard the results of a SELECT, use PERFORM instead."
        raise SqlError(SqlState.SYNTAX_ERROR, "query has no destination for result data", hint=hint)
    else:
        count = sum(map(len, result)) or result.row_count or 0
    frame.note_rows(count, sets_found=is_static and result.command in ("SELECT", "INSERT", "UPDATE", "DELETE"))


def _assign_outputs(result: ProcedureResult, frame: Activation) -> None:
    """After a CALL, each variable that was passed for an OUT parameter gets that parameter's value."""
    row_type, rows = first_rows(result, 1)
    values = typed_fields(TypedValue(row_type, rows[0])) if rows else []
    for argument, value in zip(result.output_arguments, values, strict=True):
        if not isinstance(argument, VariableName) or argument.reference.variable.is_constant:
            raise SqlError(SqlState.SYNTAX_ERROR, "the argument for an output parameter is not writable")
        frame.assign(argument.reference, value)
