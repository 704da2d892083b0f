"""The two stages of WITH TIES. The kernel still applies OFFSET, and the count applies to the rows that it leaves."""

from minidb.features.fetch_first.grammar import WithTies
from minidb.features.windows.binder import numbered
from minidb.kernel.binder.coercion import argument_of
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, bind_row_count, limit_rows
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import repeated_clause
from minidb.kernel.planner import logical
from minidb.kernel.types.integers import BIGINT


@add_stage(before=bind_order_by)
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


@add_stage(after=limit_rows)
def limit_with_ties(state: SelectState) -> None:
    clause = ast.find_clause(state.query.clauses, WithTies)
    if clause is None:
        return
    count = bind_row_count(clause.count, "LIMIT", state.scope)
    plan = numbered(state.plan, "rank", (), state.sort_keys())
    place = plan.outputs[-1]
    plan = logical.Filter(plan, (call("<=", place, Coalesce(BIGINT, arguments=(count, place))),))
    state.plan = logical.Limit(
        plan, call("*", argument_of("LIMIT", call("sign", count), BIGINT), Constant(BIGINT, 2**62))
    )
