"""A frame: the variables of one call, and the means to run fragments of SQL with them.

There are two ways to get a value. Any fragment can run as a statement. But most expressions, such as `i + 1`, read no
table, and need neither a snapshot nor a plan. Such a *formula* is compiled for the row executor, and the values of its
variables are handed to it as a row. That is many times quicker. PostgreSQL calls it a simple expression.
"""

import weakref
from collections.abc import Iterable, Sequence
from functools import partial
from sys import getsizeof
from typing import NamedTuple

from attrs import evolve, frozen

from minidb.features.copy.grammar import CopyFrom, CopyTo
from minidb.features.routines.fragments import Fragment
from minidb.features.routines.nested import Call, NestedExecution
from minidb.features.routines.values import convert, first_rows, is_row_of_columns, result_type, rows_in
from minidb.kernel.binder.coercion import unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Parameters, Scope
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.executor.rows.expressions import RowFunction, compile_expression
from minidb.kernel.expressions.nodes import Expression, FunctionCall
from minidb.kernel.expressions.registry import Volatility, session_of
from minidb.kernel.memory_tracker import Reservation
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import Collator
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.batch import Row
from minidb.kernel.types.text import UNKNOWN


class Formula(NamedTuple):
    assumptions: list[object]
    """The catalog, the settings and the types of the variables that it was compiled with."""
    type: SqlType = UNKNOWN
    compute: RowFunction | None = None
    """None if the fragment must run as a statement."""


@frozen
class _AsVariables(Parameters):
    variables: tuple[logical.Variable, ...] = ()

    def bind(self, node: ast.Parameter) -> Expression:
        return self.variables[node.number - 1]


class Frame:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.context = call.context
        self.state: Session = session_of(call.context).state
        self.values = list(call.arguments)
        self.may_commit = call.may_commit
        self.results: list[object] = []
        """The value that the call returns, or all the values of a set."""
        self._reservation = Reservation() if call.routine.returns_set else None
        self._only_reads = call.routine.volatility != "volatile"

    def renew_context(self) -> None:
        """Take note of new settings, of a change to the catalog, or of the end of the transaction."""
        state = self.state
        transaction, names = state.block.open(), state.names(as_query=False)
        self.context = evolve(self.context, settings=state.settings, names=names, session=Access(state, names))
        self.context.transaction, self.context.transaction_start = transaction, transaction.start_time

    # Statements

    def start(self, fragment: Fragment) -> Result:
        return self.execute(*fragment.with_values(self.values))

    def execute(self, statement: Prepared, parameters: Sequence[TypedValue]) -> Result:
        """A routine that is not VOLATILE may only read, and sees the rows as the statement that called it does."""
        tree = statement.tree
        if isinstance(tree, ast.TransactionControl) or (isinstance(tree, CopyFrom | CopyTo) and tree.path is None):
            raise unsupported("this statement inside a routine")
        if self._only_reads and not _only_reads(statement):
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "a function that is not VOLATILE can only read")

        snapshot = self.context.snapshot if self._only_reads else None
        nested = partial(
            NestedExecution, snapshot=snapshot, may_vacuum=self.call.may_vacuum, may_commit=self.may_commit
        )
        (result,) = self.state.run(statement, parameters, commit=False, execution_class=nested)
        if not statement.has_plan:
            self.renew_context()
        return result

    # Expressions, each of which is a SELECT of one value

    def evaluate(self, fragment: Fragment) -> TypedValue:
        if value := self.try_formula(fragment):
            return value
        row_type, rows = first_rows(self.start(fragment), 2)
        fields = row_type.fields
        if len(fields) != 1:
            raise SqlError(SqlState.SYNTAX_ERROR, f"query returned {len(fields)} columns")
        if len(rows) > 1:
            raise SqlError(SqlState.CARDINALITY_VIOLATION, "query returned more than one row")
        return TypedValue(fields[0].type, rows[0][0] if rows else None)

    def try_formula(self, fragment: Fragment) -> TypedValue | None:
        if self.context.settings is not self.state.settings:
            self.renew_context()
        context = self.context
        prepared, inputs = fragment.with_values(self.values)
        types = [each.type for each in inputs]

        assumptions = [weakref.ref(session_of(context).names.catalog), context.settings, *types]
        formula: Formula | None = fragment.formula
        if formula is None or formula.assumptions != assumptions:
            formula = fragment.formula = self._compile(prepared.tree, types, assumptions)
        if formula.compute is None:
            return None
        return TypedValue(formula.type, formula.compute(tuple([each.value for each in inputs]), context))

    def _compile(self, tree: ast.Statement, types: list[SqlType], assumptions: list[object]) -> Formula:
        targets = tree.body.targets if isinstance(tree, ast.Query) and isinstance(tree.body, ast.Select) else ()
        has_only_targets = tree == ast.Query(ast.Select(targets, span=tree.span), span=tree.span)
        if len(targets) != 1 or not has_only_targets or UNKNOWN in types:
            return Formula(assumptions)
        variables = tuple(logical.Variable(sql_type, "?") for sql_type in types)
        scope = Scope(session_of(self.context).names, _AsVariables(variables=variables))
        try:
            bound = unknown_as_text(ExpressionBinder(scope, "a formula").bind(targets[0].expression))
        except SqlError:  # it has a subquery, for example. If it is wrong, the statement will say why.
            return Formula(assumptions)

        # A STABLE function that uses the session must have the snapshot of a new statement, to see our latest writes.
        calls = [node.function for node in bound.walk() if isinstance(node, FunctionCall)]
        needs_snapshot = any("session" in each.extras and each.volatility < Volatility.VOLATILE for each in calls)
        if needs_snapshot and not self._only_reads:
            return Formula(assumptions)
        placed = logical.by_position(Collator.of(self.context).apply(bound), variables)
        return Formula(assumptions, bound.type, compile_expression(placed))

    # Results

    def add_result(self, value: TypedValue) -> None:
        returns = self.call.returns
        if returns.fields and value.value is not None and len(value.type.fields) != len(returns.fields):
            raise SqlError(SqlState.DATATYPE_MISMATCH, "returned value does not match the function's row type")
        result = convert(value, returns, self.context).value
        self.results.append(result)
        if self._reservation:
            self._reservation.add(2 * sum(map(getsizeof, (result, *result) if type(result) is tuple else [result])))

    def add_rows(self, result: Result) -> int:
        """Add a query's rows to the results, and return their number. Unless those are a set, one row is enough."""
        rows: Iterable[Row]
        if self.call.routine.returns_set:
            row_type, rows = result_type(result), rows_in(result)
        else:
            row_type, rows = first_rows(result, 1)
        before, fields = len(self.results), row_type.fields
        is_whole = is_row_of_columns(fields, self.call.returns)
        for row in rows:
            self.add_result(TypedValue(row_type, row) if is_whole else TypedValue(fields[0].type, row[0]))
        return len(self.results) - before


def _only_reads(statement: Prepared) -> bool:
    tree = statement.tree
    return isinstance(tree, ast.Query) and not statement.is_write and not any(each.locks_rows for each in tree.clauses)
