"""Set-returning functions in the select list: `SELECT name, generate_series(1, copies) FROM book`.

The kernel allows such a function only in FROM. Here it repeats each row once for each value that it returns. The call
is lifted out of its expression into a ProjectSet, which goes at one of three places in the plan:

- below the grouping, if the call is a key of GROUP BY;
- below the sort, if rows are compared by its value;
- otherwise above the sort, which then has fewer rows to sort.

The feature consists of stages, which it inserts with `add_stage`.
"""

from minidb.kernel.binder import select
from minidb.kernel.binder.lifting import contains, lift_sets
from minidb.kernel.binder.select import SelectState, add_stage
from minidb.kernel.expressions.calls import TableCall
from minidb.kernel.expressions.nodes import Expression


@add_stage(after=select.read_from)
def allow_sets(state: SelectState) -> None:
    state.binder.allows_sets = True


@add_stage(before=select.group_rows, when=(TableCall,))
def expand_group_keys(state: SelectState) -> None:
    """Wherever the query mentions such a key again, it means the key, and not another call."""
    if not contains(state.group_keys, TableCall):
        return
    state.plan, lifted = lift_sets(state.plan, state.group_keys)
    replacements = dict(zip(state.group_keys, lifted, strict=True))

    def replace(expression: Expression) -> Expression:
        return replacements.get(expression) or expression.map_arguments(replace)

    state.group_keys = lifted
    state.lift(lambda plan, expressions: (plan, [replace(expression) for expression in expressions]))


@add_stage(before=select.compute_columns, when=(TableCall,))
def expand_before_sorting(state: SelectState) -> None:
    """All the calls advance in step, so if one of them must come before the sort, they all do."""
    compared = [column for clause in state.keys for column in state.key_columns(clause)]
    if not state.query.order_by or contains(compared, TableCall):
        state.lift(lift_sets)


@add_stage(before=select.limit_rows, when=(TableCall,))
def expand_after_sorting(state: SelectState) -> None:
    if state.query.order_by:
        state.lift(lift_sets)
