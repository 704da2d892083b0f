"""The plan node for a write inside WITH, and its operator."""

from collections.abc import Iterator

from attrs import evolve

from minidb.features.common_tables import operators
from minidb.features.common_tables.binder import bind_common_table, with_table_names
from minidb.features.common_tables.plan import With
from minidb.features.writable_with.grammar import WritingTable
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.operator import Context
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Project
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.batch import Batch


class WithWrite(With):
    always_runs = True


@bind_common_table.register
def _bind_write(table: WritingTable, scope: Scope, is_recursive: bool) -> tuple[Bound, type[With]]:
    if any(isinstance(node, WritingTable) for node, _ in ast.nodes_in(table.query)):
        message = "WITH clause containing a data-modifying statement must be at the top level"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, table.span)
    bound = bind_statement(table.query, scope)
    if bound.names is None:  # it has no RETURNING, so none of its columns has to be kept
        return Bound(Project(bound.plan, ()), None), WithWrite
    return with_table_names(table, bound), WithWrite


@make_operator.register
def _make_with_write(plan: WithWrite, planner: Planner) -> Planned:
    planner.estimator.table_parameters[plan.table_parameter] = plan.definition
    child = planner.choose(plan.child)
    return Planned(Writing(planner.choose_exact(plan.definition), child.operator, plan.table_parameter), child.outputs)


class Writing(operators.With):
    """The write runs as far as its rows are read. When the rest of the statement has ended, it runs to its end."""

    def batches(self, context: Context) -> Iterator[Batch]:
        is_outermost = context.postponed is None
        if is_outermost:
            context = evolve(context, postponed=[])
        written = operators.Replay(self.definition.materialized_batches(context))
        yield from self.child.batches(context.with_rows(self.table_parameter, written))
        for _ in written:
            pass
        for last_step in context.postponed if is_outermost and context.postponed else ():
            last_step()
