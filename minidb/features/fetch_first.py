"""FETCH FIRST, which is how the SQL standard spells LIMIT, and its option WITH TIES.

    SELECT name FROM runner ORDER BY seconds FETCH FIRST 3 ROWS WITH TIES

gives the three fastest runners, and anyone else whose time equals that of the third. Without WITH TIES, the grammar
makes a plain LIMIT. With it, there is a clause, two stages, a plan node and an operator.
"""

from collections.abc import Iterator

import numpy as np
from attrs import frozen

from minidb.features.deparser.printer import node_text
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, bind_row_count, limit_rows
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.batches.operators import checked_bounds, single_value
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.queries import Ending, repeated_clause
from minidb.kernel.parser.rules import Lexeme, rule
from minidb.kernel.planner.logical import Unary
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.records import syntax_node
from minidb.kernel.types.batch import Batch, Columns, combine

NEEDS = ("deparser",)


# The syntax


@syntax_node
class WithTies(ast.Clause):
    """It stands in place of the query's `limit`."""

    count: ast.Expression


@rule("limit: FETCH (FIRST | NEXT) [simple_expression] (ROW | ROWS) (ONLY | WITH @TIES)")
def fetch_first(span: Span, count: ast.Expression | None, ties: Lexeme | None) -> Ending:
    count = count or ast.Number("1", span=span)
    return Ending(clauses=(WithTies(count, span=span),)) if ties else Ending(limit=count)


@rule("limit: LIMIT expression ',' expression")
def limit_with_comma(span: Span, offset: ast.Expression, count: ast.Expression) -> None:
    """This third spelling is MySQL's. PostgreSQL knows it only to give a hint."""
    hint = "Use separate LIMIT and OFFSET clauses."
    raise SqlError(SqlState.SYNTAX_ERROR, "LIMIT #,# syntax is not supported", span, hint=hint)


@node_text.register
def _with_ties_text(clause: WithTies) -> str:
    return f"FETCH FIRST ({node_text(clause.count)}) ROWS WITH TIES"


# The two stages of WITH TIES. The kernel still applies OFFSET, and the count applies to the rows that it leaves.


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


# Limit With Ties: pass on `count` rows, and then each further row whose keys equal those of the last one.
#
#     keys      1 2 2 2 3        With a count of 2, the first four rows are passed on.
#
# The input is sorted, so the first row that differs ends the ties, and the operator stops pulling there.


@frozen(eq=False)
class LimitWithTies(Operator):
    child: Operator
    count: Expression
    keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        _, wanted = checked_bounds(None, single_value(self.count, context))
        if wanted == 0:
            return
        for batch in self.child.batches(context):
            counted = min(wanted, len(batch))
            wanted -= counted
            if counted:
                last = self._keys(batch[counted - 1 : counted], context).copy()
            end = counted
            if counted < len(batch):
                end += _count_ties(last, self._keys(batch[counted:], context))
            if end:
                yield batch[:end]
            if end < len(batch):
                return

    def _keys(self, batch: Batch, context: Context) -> Batch:
        return Columns([key.evaluate(batch, context) for key in self.keys], len(batch))

    def explain(self) -> list[str]:
        return [f"Limit With Ties: {self.count}"]


def _count_ties(last: Batch, following: Batch) -> int:
    """Count the rows of `following` that equal the one row of `last`."""
    rows = combine([last, following])
    groups, _ = group_rows(rows.columns, len(rows))
    return int(np.count_nonzero(groups.of_row[1:] == groups.of_row[0]))


@frozen(eq=False, slots=False)
class FirstWithTies(Unary):
    """The logical node. Its input must be sorted by the keys."""

    count: Expression
    keys: tuple[Expression, ...]

    combines_rows = True


@make_operator.register
def _make_limit_with_ties(plan: FirstWithTies, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    (count,) = planner.place_all([plan.count], (), plan.child)
    keys = planner.place_all(planner.collator.for_grouping(plan.keys), child.outputs, plan.child)
    return Planned(LimitWithTies(child.operator, count, keys), child.outputs)
