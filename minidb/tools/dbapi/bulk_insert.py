"""`executemany` of a plain INSERT, with thousands of rows in each statement.

Running a statement costs far more than storing a row. So the rows of parameters are turned into columns, and the INSERT
reads those as if they had been a long VALUES list:

    INSERT INTO t VALUES (?, ?)   with   (1, "a"), (2, "b")        Insert on t  <-  Values [1, 2], ["a", "b"]

The outcome must be the same as for one row at a time. So a statement is *plain* only if no row can depend on the rows
before it. And if anything fails, the work is undone and those rows run singly, which raises the very same error.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import numpy as np
from attrs import evolve, frozen

from minidb.features.python_values import python_parameter
from minidb.features.sequences.functions import drawn_by
from minidb.features.sequences.sequence import SequenceName, find_sequence
from minidb.kernel.binder.coercion import can_coerce, coerce
from minidb.kernel.binder.scope import Bound, InferredParameters, Parameters
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Expression, FunctionCall, InputColumn
from minidb.kernel.expressions.registry import Coercion, Volatility
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.prepared import Prepared, make_plan
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Column, SqlType, TypedValue, concatenate
from minidb.kernel.types.batch import BATCH_ROWS, Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT, UNKNOWN

FEWEST_ROWS = 32
"""Fewer rows than this are quicker one at a time."""
SQL_TYPES: dict[type, SqlType] = {NoneType: UNKNOWN, str: UNKNOWN, bool: BOOLEAN, int: BIGINT, float: DOUBLE}
PLAIN_KINDS = frozenset(SQL_TYPES)
"""The Python values that go into a column as they are. A row holds any other value as a `TypedValue`."""

Row = tuple[Any, ...]


class NotPlainError(Exception):
    """These rows must run one at a time."""


def typed(value: object) -> TypedValue:
    return value if isinstance(value, TypedValue) else python_parameter(value)


def insert_in_bulk(session: Session, statement: Prepared, rows: list[Row], counts: list[int | None]) -> Iterator[Row]:
    """Insert most of the rows, and add their number to `counts`. Yield the others, which the caller must run at once.

    The first row of each batch is always left to the caller, who then begins a transaction and looks for a cancel.
    """
    for start in range(0, len(rows), BATCH_ROWS):
        first, *others = rows[start : start + BATCH_ROWS]
        yield first
        is_worth_trying = len(others) >= FEWEST_ROWS and session.settings.enable_insert_shortcut
        if is_worth_trying and _has_plain_form(statement.tree, len(first)) and _try_insert(session, statement, others):
            counts.append(len(others))
        else:
            yield from others


def _has_plain_form(tree: ast.Statement, parameter_count: int) -> bool:
    """Whether it inserts one row, and each parameter is one whole value of that row."""
    match tree:
        case ast.Insert(source=ast.Query(body=ast.Values(rows=(tuple() as cells,))), clauses=()):
            whole = [cell.number for cell in cells if isinstance(cell, ast.Parameter)]
            anywhere = [node for node, _ in ast.nodes_in(tree) if isinstance(node, ast.Parameter)]
            return len(set(whole)) == len(anywhere) == parameter_count
    return False


def _try_insert(session: Session, statement: Prepared, rows: list[Row]) -> bool:
    """Insert the rows with one statement. If that fails, leave everything as it was, and return False."""
    with Execution(session.block, statement, ()) as execution:
        context = execution.new_context()
        assert context.transaction is not None and context.names is not None
        drawn = drawn_by(execution.state)
        last_values = drawn.last_values.copy()
        counters = []
        try:
            insert = _bind(execution, context, rows)
            for name in _sequences_used(insert):
                sequence = find_sequence(name.value, context.names)
                counters.append((sequence, sequence.counter.last, sequence.counter.is_called))
            execution.start(make_plan(statement, Bound(insert, None), context), context)
            return True
        except (SqlError, NotPlainError):
            context.transaction.undo(context.transaction.command_id)
            for sequence, last, is_called in counters:  # no other session can have drawn from it meanwhile
                sequence.set(last, is_called)
            drawn.last_values = last_values
    return False


# The plan


@frozen
class ColumnParameters(Parameters):
    """Each parameter stands for a column of the input."""

    variables: tuple[logical.Variable, ...] = ()

    def bind(self, node: ast.Parameter) -> Expression:
        return self.variables[node.number - 1]


def _bind(execution: Execution, context: Context, rows: list[Row]) -> logical.Modify:
    """Bind once to learn the types of the parameters, and again to make them columns of those types."""
    tree = execution.statement.tree
    inferred = InferredParameters()
    bind_statement(tree, execution.scope(context, inferred))
    variables = tuple(logical.Variable(sql_type, "?") for sql_type in inferred.types)
    insert = bind_statement(tree, execution.scope(context, ColumnParameters(variables=variables))).plan
    match insert:
        case logical.Modify(child=logical.Project(child=logical.ONE_ROW) as row) if _rows_are_independent(insert):
            by_parameter = zip(*rows, strict=True)
            columns = [
                _column(values, each.type, context) for values, each in zip(by_parameter, variables, strict=True)
            ]
            source = logical.Values(variables, (Columns(columns, len(rows)),))
            return evolve(insert, child=evolve(row, child=source))
    raise NotPlainError


def _rows_are_independent(insert: logical.Modify) -> bool:
    """A subquery, a foreign key, a trigger or a user's function could read the table itself.

    Of the volatile calls, only nextval can be undone.
    """
    table = insert.table
    if type(insert) is not logical.Modify:  # a feature watches this write, as it does for a table with triggers
        return False
    needed = [address for each in table.constraints if each not in table.row_constraints for address in each.needs]
    if insert.child.subqueries or any(address.oid == table.oid for address in needed):
        return False
    checks = [node for check in table.row_constraints for node in check.condition.walk()]
    for call in [node for node in _nodes(insert) + checks if isinstance(node, FunctionCall)]:
        is_nextval = call.function.name == "nextval" and isinstance(call.arguments[0], SequenceName)
        if (call.function.volatility >= Volatility.VOLATILE or "session" in call.function.extras) and not is_nextval:
            return False
    return all(check.condition.volatility < Volatility.VOLATILE for check in table.row_constraints)


def _sequences_used(insert: logical.Modify) -> list[SequenceName]:
    return [node for node in _nodes(insert) if isinstance(node, SequenceName)]


def _nodes(insert: logical.Modify) -> list[Expression]:
    """Return all the nodes of the expressions that compute a new row."""
    return [node for expression in insert.child.expressions for node in expression.walk()]


# The columns


def _column(values: Sequence[Any], target: SqlType, context: Context) -> Column:
    """Convert one parameter's values. If they have several types, convert those of each type apart."""
    sql_types = {SQL_TYPES.get(kind) for kind in set(map(type, values)) - {NoneType}} or {UNKNOWN}
    source = sql_types.pop()
    if source and not sql_types:
        with suppress(OverflowError):  # an int that needs more than 64 bits
            return _cast(values, source, target, context)

    positions: dict[SqlType, list[int]] = defaultdict(list)
    typed_values = list(map(typed, values))
    for position, value in enumerate(typed_values):
        positions[value.type].append(position)
    parts = [_cast([typed_values[at].value for at in own], each, target, context) for each, own in positions.items()]
    return concatenate(parts)[np.concatenate(list(positions.values())).argsort()]


def _cast(values: Sequence[Any], source: SqlType, target: SqlType, context: Context) -> Column:
    """A string is like a quoted literal, so the target type reads it as text."""
    if not can_coerce(source, target, Coercion.ASSIGNMENT):
        raise NotPlainError
    source = TEXT if source == UNKNOWN else source
    cast = coerce(InputColumn(source, 0, "?"), target)
    return cast.evaluate(Columns([source.column(values)], len(values)), context)
