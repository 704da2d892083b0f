"""The statements of a body. The parser makes a tree of them, and each has a method `run` that calls its children's.

Usually the next statement follows. EXIT, CONTINUE and RETURN skip ahead instead. Such a statement returns itself as a
*signal*, and each statement around it passes the signal on, until one is the loop or the block that is meant:

    <<outer>> LOOP                    3. The signal is for this loop, which ends.
        WHILE a LOOP                  2. This one has another label. It ends, and passes the signal on.
            EXIT outer;               1. The signal starts here.

Some statements need no class, because they are short for others. CASE and ASSERT become an `If`, and GET DIAGNOSTICS
becomes assignments from hidden variables. The parser has already turned each name of a variable into a `Variable`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol, TypeAlias

from attrs import frozen

from minidb.features.arrays.functions import array_set
from minidb.features.arrays.types import ArrayType
from minidb.features.plpgsql.activation import Activation
from minidb.features.plpgsql.messages import catches, error_parts
from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.features.routines.values import convert
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.session.transaction_block import TransactionStatus
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

Signal: TypeAlias = "Jump | Return | None"


class Statement(Protocol):
    def run(self, frame: Activation) -> Signal: ...


@frozen
class Body:
    """Several statements, one after another."""

    statements: Sequence[Statement] = ()

    def run(self, frame: Activation) -> Signal:
        check_interrupts()
        for statement in self.statements:
            if signal := statement.run(frame):
                return signal
        return None


@frozen
class Located:
    """A statement with its place in the text, such as "line 3 at IF". An error's CONTEXT shows that."""

    place: str
    statement: Statement

    def run(self, frame: Activation) -> Signal:
        enclosing, frame.place = frame.place, self.place
        signal = self.statement.run(frame)
        frame.place = enclosing
        return signal


@frozen
class Assign:
    """`target := value`, or `target[index] := value`. A declaration without a value assigns NULL."""

    target: Reference
    value: Fragment
    index: Fragment | None = None

    def run(self, frame: Activation) -> None:
        value = frame.evaluate(self.value)
        if self.index:
            index = frame.value_as(INTEGER, self.index, "array subscript in assignment")
            kind, items = self.target.read(frame.values)
            if not isinstance(kind, ArrayType):
                message = f"cannot subscript type {kind} because it does not support subscripting"
                raise SqlError(SqlState.DATATYPE_MISMATCH, message)
            item = convert(value, kind.element, frame.context).value
            value = TypedValue(kind, array_set(kind, items, index, item))
        frame.assign(self.target, value)


@frozen
class If:
    branches: list[tuple[Fragment, Statement]]
    otherwise: Statement = Body()

    def run(self, frame: Activation) -> Signal:
        for condition, body in self.branches:
            if frame.is_true(condition):
                return body.run(frame)
        return self.otherwise.run(frame)


@frozen
class Jump:
    """EXIT or CONTINUE."""

    continues: bool
    label: str | None

    def run(self, frame: Activation) -> Signal:
        return self


@frozen
class Return:
    value: Fragment | None
    is_next: bool

    def run(self, frame: Activation) -> Signal:
        if self.value:
            frame.add_result(frame.evaluate(self.value))
        elif self.is_next:
            frame.add_result(frame.outputs())
        return None if self.is_next else self


@frozen
class Block:
    label: str | None
    declarations: Body
    body: Statement

    def run(self, frame: Activation) -> Signal:
        self.declarations.run(frame)
        signal = self.body.run(frame)
        is_mine = isinstance(signal, Jump) and self.label and signal.label == self.label
        return None if is_mine else signal


# Handlers and transactions


class Handler(NamedTuple):
    """`WHEN conditions THEN body`. A condition is a SQLSTATE, or "others"."""

    conditions: list[str]
    body: Body


@frozen
class Try:
    """The body of a block that has EXCEPTION. If it fails, its writes are rolled back. Variables keep their values."""

    body: Body
    handlers: list[Handler]
    diagnostics: list[Variable]
    """The variables in which the handlers find the parts of the error."""

    def run(self, frame: Activation) -> Signal:
        state, transaction = frame.state, frame.state.transaction
        try:
            with _subtransaction(frame):
                return self.body.run(frame)
        except SqlError as error:
            bodies = [body for codes, body in self.handlers if any(catches(code, error.state) for code in codes)]
            is_lost = state.transaction is not transaction or state.block.status is TransactionStatus.FAILED
            if not bodies or is_lost:
                raise
            for variable, part in zip(self.diagnostics, error_parts(frame.located(error)), strict=True):
                frame.values[variable.slot] = TypedValue(TEXT, part)
            outer_error, frame.handled = frame.handled, error
        try:
            return bodies[0].run(frame)
        finally:
            frame.handled = outer_error


@contextmanager
def _subtransaction(frame: Activation) -> Iterator[None]:
    """Set a savepoint, and undo all that was done inside if it ends with an error."""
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


@frozen
class EndTransaction:
    """COMMIT or ROLLBACK. The next transaction begins at once."""

    commits: bool

    def run(self, frame: Activation) -> None:
        if not frame.may_commit:
            hint = "Only a procedure or a DO may do this, outside BEGIN and outside any block that has EXCEPTION."
            raise SqlError(SqlState.INVALID_TRANSACTION_TERMINATION, "invalid transaction termination", hint=hint)
        frame.state.block.end(self.commits)
        frame.renew_context()
