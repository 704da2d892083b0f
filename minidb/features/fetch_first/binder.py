"""The two stages of WITH TIES. The kernel still applies OFFSET, and the count applies to the rows that it leaves."""

from minidb.features.fetch_first.grammar import WithTies
from minidb.features.fetch_first.operator import FirstWithTies
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, bind_row_count, limit_rows
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import repeated_clause


@add_stage(before=bind_order_by, when=(WithTies,))
def check_ties(state: SelectState) -> None:
    for clause in state.query.clauses:
        if not isinstance(clause, WithTies):
            continue
        if state.is_limited:
            raise repeated_clause("LIMIT", clause)
        if not state.query.order_by:
            message = "WITH TIES cannot be specified without ORDER BY clause"
            raise SqlError(SqlState.SYNTAX_ERROR, message, state.query.span)
        if isinstance(clause.count, ast.Keyword):
            message = "row count cannot be null in FETCH FIRST ... WITH TIES clause"
            raise SqlError(SqlState.INVALID_ROW_COUNT_IN_LIMIT_CLAUSE, message, clause.count.span)
        state.is_limited = True


@add_stage(after=limit_rows, when=(WithTies,))
def limit_with_ties(state: SelectState) -> None:
    clause = ast.find_clause(state.query.clauses, WithTies)
    assert clause is not None
    count = bind_row_count(clause.count, "LIMIT", state.scope)
    assert count is not None
    state.plan = FirstWithTies(state.plan, count, tuple(state.key_columns("ORDER BY")))
