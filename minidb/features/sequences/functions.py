"""nextval, currval, lastval and setval. Each takes the name of a sequence as a string.

A sequence's counter is shared by all sessions. But currval and lastval give the number that *this* session drew last,
so each session remembers its own numbers.
"""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import numpy as np
from attrs import Factory, define, evolve

from minidb.features.scalar_functions import scalar_function_named
from minidb.features.sequences.sequence import Sequence, SequenceName, find_sequence, owned_sequences
from minidb.features.session_functions.names import named_by
from minidb.kernel.binder.coercion import call
from minidb.kernel.binder.expressions import ExpressionBinder, add_binder, check_plain_call
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import ROW_ORDER_TESTS
from minidb.kernel.expressions.nodes import Expression, FunctionCall, calls_to
from minidb.kernel.expressions.registry import Volatility, column_function
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.records import Record
from minidb.kernel.session.state import Access, SessionState
from minidb.kernel.types.base import Array, Column
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT


@define(eq=False)
class Drawn(Record):
    """The numbers that one session has drawn. A rollback does not take them back."""

    last_values: dict[int, int] = Factory(dict)
    """By the oid of the sequence."""
    last_oid: int = 0


_DRAWN: WeakKeyDictionary[SessionState, Drawn] = WeakKeyDictionary()


def drawn_by(state: SessionState) -> Drawn:
    return _DRAWN.setdefault(state, Drawn())


def _before_changing(session: Access) -> None:
    """As in PostgreSQL, the transaction gets an id. With a database file, its commit then waits for the log."""
    session.state.check_writable()
    assert session.state.transaction is not None
    session.state.transaction.ensure_id()


def draw(name: str, count: int, session: Access) -> Array:
    """Take the next numbers from a sequence."""
    _before_changing(session)
    sequence = find_sequence(name, session.names)
    numbers = sequence.take(count)
    drawn = drawn_by(session.state)
    drawn.last_values[sequence.oid] = int(numbers[-1])
    drawn.last_oid = sequence.oid
    return numbers


@column_function("nextval", TEXT, returns=BIGINT, volatility=Volatility.LEADER_ONLY)
def nextval(names: Column, *, session: Access) -> Column:
    for name in set(names.to_list()) if session.names.role else ():
        Guard.installed.require(find_sequence(name, session.names), session.names, "USAGE", "UPDATE")
    return _unchecked_nextval(names, session=session)


def _unchecked_nextval(names: Column, *, session: Access) -> Column:
    if names.is_constant:  # this is the usual case, and the whole batch then draws in one step
        return Column(BIGINT, draw(names[:1].to_list()[0], len(names), session))
    return Column(BIGINT, np.array([draw(name, 1, session)[0] for name in names.to_list()], np.int64))


@scalar_function_named("currval", volatility=Volatility.LEADER_ONLY)
def currval(name: str, *, session: Access) -> int:
    return _last_value(find_sequence(name, session.names).oid, session)


@scalar_function_named("lastval", volatility=Volatility.LEADER_ONLY)
def lastval(*, session: Access) -> int:
    return _last_value(drawn_by(session.state).last_oid, session)


def _last_value(oid: int, session: Access) -> int:
    sequence = session.names.catalog_of(oid).objects.get(oid)
    value = drawn_by(session.state).last_values.get(oid)
    if sequence:
        Guard.installed.require(sequence, session.names, "USAGE", "SELECT")
    if sequence is None or value is None:
        subject = f'currval of sequence "{sequence.name}"' if sequence else "lastval"
        raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f"{subject} is not yet defined in this session")
    return value


@scalar_function_named("setval", volatility=Volatility.LEADER_ONLY)
def setval(name: str, value: int, is_called: bool = True, *, session: Access) -> int:
    _before_changing(session)
    sequence = find_sequence(name, session.names)
    Guard.installed.require(sequence, session.names, "UPDATE")
    sequence.set(value, is_called)
    if is_called:
        drawn_by(session.state).last_values[sequence.oid] = value
    return value


@scalar_function_named("pg_get_serial_sequence", volatility=Volatility.LEADER_ONLY)
def serial_sequence(table: str, column: str, *, session: Access) -> str | None:
    names = session.names
    named = names.by_oid(named_by(table, names).oid)
    owner = names.relation(named.name, named.schema)
    for sequence in owned_sequences(owner.column_address(owner.position_of(column)), names.catalog):
        return f"{quote_identifier(sequence.schema)}.{quote_identifier(sequence.name)}"
    return None


def may_share_a_sequence(expressions: Iterable[Expression]) -> bool:
    """Say whether two calls may use the same sequence, as `nextval('s'), currval('s')` do.

    If the first column were computed for a whole batch before the second, every row would get the same currval.
    """
    calls = calls_to(expressions, "nextval", "currval", "setval", "lastval")
    distinct = {name.oid for call in calls for name in call.arguments if isinstance(name, SequenceName)}
    return len(calls) > max(len(distinct), 1)


ROW_ORDER_TESTS.append(may_share_a_sequence)


# Calls of nextval, currval and setval. A sequence that is named by a literal is looked up once, while binding.


@add_binder(ast.Call)
def bind_sequence_call(node: ast.Call, binder: ExpressionBinder) -> Expression | None:
    """Return None for any other call, and for one without arguments."""
    if (argument := sequence_argument(node)) is None:
        return None
    check_plain_call(node)
    names = binder.scope.names
    if not isinstance(argument, ast.String):
        return call(node.name, binder.bind(argument), *map(binder.bind, node.arguments[1:]))
    sequence = find_sequence(argument.value, names)
    bound = call(node.name, sequence_name(sequence, names), *map(binder.bind, node.arguments[1:]))
    if (
        sequence.is_identity and node.span == NOWHERE
    ):  # no user wrote it: it is the column's own, and needs no privilege
        assert isinstance(bound, FunctionCall)
        return evolve(bound, function=evolve(bound.function, body=_unchecked_nextval))
    return bound


def sequence_argument(node: ast.Node) -> ast.Expression | None:
    """If `node` is such a call, return the argument that names the sequence, without any cast to regclass."""
    match node:
        case ast.Call(name="nextval" | "currval" | "setval", arguments=(first, *_)):
            return first.operand if isinstance(first, ast.Cast) and first.type.name == "regclass" else first
    return None


def sequence_name(sequence: Sequence, names: Namespace) -> SequenceName:
    """The name includes the schema only if the search path would not find this sequence."""
    found = names.find(sequence.name)
    is_visible = found is not None and found.oid == sequence.oid
    parts = [sequence.name] if is_visible else [sequence.schema, sequence.name]
    return SequenceName(TEXT, str(sequence.oid), ".".join(map(quote_identifier, parts)))
