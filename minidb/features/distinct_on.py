"""DISTINCT ON: keep the first row for each value of some keys.

    SELECT DISTINCT ON (place) place, celsius FROM reading ORDER BY place, taken DESC

gives the latest reading of each place. The sort brings equal keys together and decides which row is the first. The
Unique operator then keeps each row whose keys differ from those of the row before it.

This is a small example of a whole clause: a syntax node and a rule, two stages, a plan node and an operator.
"""

from collections.abc import Iterator

from attrs import frozen

from minidb.features.deparser.printer import list_text, node_text
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, sort_rows
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.batches.hashing import group_rows
from minidb.kernel.executor.operator import Context, Operator
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.planner import logical
from minidb.kernel.planner.logical import Unary
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.records import syntax_node
from minidb.kernel.types.batch import Batch, Columns, combine

NEEDS = ("deparser",)


# The syntax


@syntax_node
class DistinctOn(ast.Clause):
    keys: tuple[ast.Expression, ...]

    is_leading = True


@rule("select_list: SELECT DISTINCT ON '(' expression,... ')' target,...")
def select_distinct_on(span: Span, keys: tuple[ast.Expression, ...], targets: tuple[ast.Target, ...]) -> ast.Select:
    return ast.Select(targets, clauses=(DistinctOn(keys, span=span),), span=span)


@node_text.register
def _distinct_on_text(clause: DistinctOn) -> str:
    return f"DISTINCT ON ({list_text(clause.keys)})"


# The two stages of DISTINCT ON. One binds its keys as those of ORDER BY are bound, and one adds the plan nodes.


@add_stage(after=bind_order_by, when=(DistinctOn,))
def bind_distinct_on(state: SelectState) -> None:
    clause = ast.find_clause(state.select.clauses, DistinctOn)
    assert clause is not None
    state.add_keys("DISTINCT ON", clause.keys)

    # The sort must bring equal keys together, so ORDER BY must start with them.
    keys = set(state.keys["DISTINCT ON"])
    sorted_by = list(dict.fromkeys(state.keys["ORDER BY"]))
    if not keys.issuperset(sorted_by[: len(keys)]):
        message = "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
        raise SqlError(SqlState.INVALID_COLUMN_REFERENCE, message, clause.keys[0].span)
    if not sorted_by:  # PostgreSQL then computes every column before it drops rows, so none may be postponed
        state.keys["SELECT"] = list(range(len(state.columns)))


@add_stage(after=sort_rows, when=(DistinctOn,))
def keep_first_rows(state: SelectState) -> None:
    """Replace the Sort of ORDER BY, if there is one, with a Sort that also has the keys which ORDER BY lacks."""
    keys, ordered = state.key_columns("DISTINCT ON"), state.key_columns("ORDER BY")
    order = state.sort_keys() + tuple(logical.Ordering(key) for key in keys if key not in ordered)
    rows = state.plan.child if isinstance(state.plan, logical.Sort) else state.plan
    state.plan = FirstOfEach(logical.Sort(rows, order), tuple(keys))


# Unique: keep the first row of each run of rows that have equal keys.
#
#     keys      a a b | b b c        The bar is the end of a batch.
#     kept      a   b |     c
#
# A run may go on in the next batch, so the operator remembers the keys of the last row that it saw.


@frozen(eq=False)
class Unique(Operator):
    child: Operator
    keys: tuple[Expression, ...]

    def batches(self, context: Context) -> Iterator[Batch]:
        previous: list[Batch] = []  # the keys of the last row so far, if there is one
        for batch in self.child.batches(context):
            keys = combine([*previous, Columns([key.evaluate(batch, context) for key in self.keys], len(batch))])
            _, firsts = group_rows(keys.columns, len(keys))
            if previous:
                firsts = firsts[1:] - 1
            previous = [keys[len(keys) - 1 :].copy()]
            if len(firsts):
                yield batch[firsts]

    def explain(self) -> list[str]:
        return ["Unique", f"Unique Key: {', '.join(map(str, self.keys))}"]


@frozen(eq=False, slots=False)
class FirstOfEach(Unary):
    """The logical node. Its input must be sorted so that rows with equal keys are together."""

    keys: tuple[Expression, ...]

    combines_rows = True


@make_operator.register
def _make_unique(plan: FirstOfEach, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    keys = planner.place_all(planner.collator.for_grouping(plan.keys), child.outputs, plan.child)
    return Planned(Unique(child.operator, keys), child.outputs)
