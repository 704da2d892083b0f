"""A materialized view as the catalog keeps it, and what a statement that reads or writes one finds."""

from collections.abc import Iterable

from attrs import field, frozen

from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.features.materialized_views.grammar import KIND
from minidb.features.views.view import View
from minidb.kernel.binder.scope import Scope, Source
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.binder.writes import WriteTarget, write_target
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Unary
from minidb.kernel.planner.physical import Planned, Planner, make_operator


@frozen(eq=False)
class MaterializedView(Table):
    kind = KIND

    definition: View = field(kw_only=True)
    """It has the same oid, and is not in the catalog by itself."""
    is_populated: bool = field(kw_only=True)


@dependencies_of.register
def _dependencies(view: MaterializedView) -> Iterable[Dependency]:
    return [*dependencies_of.dispatch(Table)(view), *dependencies_of(view.definition)]


@write_target.register
def _refuse_write(view: MaterializedView, item: ast.FromTable, scope: Scope) -> WriteTarget:
    raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'cannot change materialized view "{view.name}"', item.span)


@frozen(eq=False, slots=False)
class Unpopulated(Unary):
    """The scan of a view that has no data. It can be bound, so that other views can be built on it, but cannot run."""

    name: str


@bind_relation.register
def _bind(view: MaterializedView, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    plan, source = bind_relation.dispatch(Table)(view, item, scope, qualified)
    return plan if view.is_populated else Unpopulated(plan, view.name), source


@make_operator.register
def _refuse_read(plan: Unpopulated, planner: Planner) -> Planned:
    message = f'materialized view "{plan.name}" has not been populated'
    hint = "Use the REFRESH MATERIALIZED VIEW command."
    raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, message, hint=hint)
