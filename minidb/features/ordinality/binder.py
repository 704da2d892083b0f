"""Binding WITH ORDINALITY. The kernel binds the function, and one more column is then added to its plan."""

from attrs import evolve

from minidb.features.ordinality.grammar import NumberedFunction
from minidb.features.ordinality.operator import NumberingProjectSet
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.scope import Named, Scope, aliased
from minidb.kernel.binder.sources import From, bind_from_function, bind_from_item
from minidb.kernel.expressions.calls import Lifted, TableCall
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.planner import logical
from minidb.kernel.planner.physical import Planned, Planner, make_operator
from minidb.kernel.types.integers import BIGINT


class Ordinal(Lifted):
    """Stands for the number of a row."""

    def __str__(self) -> str:
        return "ordinality"


class NumberedSet(logical.ProjectSet):
    """The logical node. The last of its calls is an `Ordinal`."""


@make_operator.register
def _make_numbering(plan: NumberedSet, planner: Planner) -> Planned:
    child = planner.choose(plan.child)
    calls = planner.place_calls(plan.calls[:-1], TableCall, child.outputs, plan.child)
    return Planned(NumberingProjectSet(child.operator, calls), child.outputs + logical.variables(plan.calls))


@bind_from_item.register
def _bind_numbered(item: NumberedFunction, scope: Scope, qualified: bool) -> From:
    alias = item.alias and evolve(item.alias, columns=())  # its list may name the new column too, so that comes last
    plan, scope = bind_from_function(evolve(item, alias=alias), scope)
    assert isinstance(plan, logical.Project)

    rows = plan.child
    number: Expression = Constant(BIGINT, 1)  # an ordinary function gives one row
    if isinstance(rows, logical.ProjectSet):
        counter = define(Ordinal(BIGINT))
        rows, number = NumberedSet(rows.child, (*rows.calls, counter)), counter.variable
    column = define(number, "ordinality")

    (source,) = scope.sources
    source = source._replace(columns=[*source.columns, Named("ordinality", column.variable)])
    plan = logical.Project(rows, (*plan.columns, column))
    return From(plan, scope.with_sources(aliased(source, item.alias)))
