"""Running a statement only to look at it."""

from collections.abc import Iterator
from contextlib import contextmanager

from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.tools.interrupts import CtrlC


@contextmanager
def trial(session: Session) -> Iterator[None]:
    """All that is written or set inside is rolled back. An error does not fail the transaction around it."""
    is_nested = session.status is not TransactionStatus.IDLE
    control(session, "SAVEPOINT trial" if is_nested else "BEGIN")
    try:
        with CtrlC(session):
            yield
    finally:
        control(session, "ROLLBACK TO trial; RELEASE trial" if is_nested else "ROLLBACK")


def control(session: Session, sql: str) -> None:
    try:
        for statement in session.parse(sql):
            session.execute(statement)
    except SqlError as error:
        error.span = None  # it is a place in a text that the user never saw
        raise


def one_statement(session: Session, sql: str) -> ast.Plannable:
    match session.parse(sql):
        case [statement] if isinstance(statement, ast.Plannable):
            return statement
    raise SqlError(SqlState.SYNTAX_ERROR, "this command takes one query, INSERT, UPDATE or DELETE")
