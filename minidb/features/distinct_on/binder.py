"""The two stages of DISTINCT ON. One binds its keys as those of ORDER BY are bound, and one adds the plan nodes."""

from minidb.features.distinct_on.grammar import DistinctOn
from minidb.features.distinct_on.operator import FirstOfEach
from minidb.kernel.binder.select import SelectState, add_stage, bind_order_by, sort_rows
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.planner import logical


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
