"""Binding USING and NATURAL. Each shared name gives a condition, and a merged column that hides the two it joins."""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.using_joins.grammar import UsingJoin
from minidb.kernel.binder.coercion import unify
from minidb.kernel.binder.overloads import call
from minidb.kernel.binder.scope import Named, Scope
from minidb.kernel.binder.sources import From, bind_from_item, bind_sides, join_plan, named_join, side_by_side
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.conditional import Coalesce
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Definition, Project, Variable, passed_on


@bind_from_item.register
def _bind_using_join(node: UsingJoin, scope: Scope, qualified: bool) -> From:
    left, right = bind_sides(node, scope)
    both = side_by_side(left.scope, right.scope, node)
    merged: dict[str, Definition] = {}
    conditions = []
    for name in _shared_names(node, left.scope, right.scope):
        column = ast.ColumnName(name.text, span=name.span)
        sides = [evolve(side.scope, outer=None).column(column) for side in (left, right)]
        merged[name.text] = _merge(name.text, sides, node.kind)
        conditions.append(call("=", *sides))

    plan = join_plan(node, left, right, tuple(conditions))
    computed = tuple(item for item in merged.values() if item.variable != item.expression)
    if computed:
        plan = Project(plan, passed_on(plan.outputs) + computed)
    columns = [Named(name, item.variable) for name, item in merged.items()]
    columns += [column for column in both.columns if column.name not in merged]
    return named_join(plan, evolve(both, columns=tuple(columns)), node.alias)


def _shared_names(node: UsingJoin, left: Scope, right: Scope) -> Sequence[ast.Name]:
    if not node.using:
        names = {column.name for column in right.columns}
        return [ast.Name(column.name, span=node.span) for column in left.columns if column.name in names]
    for position, name in enumerate(node.using):
        if name in node.using[:position]:
            message = f'column name "{name.text}" appears more than once in USING clause'
            raise SqlError(SqlState.DUPLICATE_COLUMN, message, name.span)
    return node.using


def _merge(name: str, sides: Sequence[Variable], kind: ast.JoinKind) -> Definition:
    """The merged column takes its value from the side that is sure to have one."""
    common, (first, second) = unify("JOIN/USING", sides)
    if kind == "full":
        value: Expression = Coalesce(common, arguments=(first, second))
    elif kind == "inner":  # both sides have one, so prefer the side that needs no cast
        value = second if sides[0].type != common == sides[1].type else first
    else:
        value = first if kind == "left" else second
    merged = Variable(common, name, derive(sides).collation)
    if isinstance(value, Variable) and (value.type, value.collation) == (merged.type, merged.collation):
        merged = value
    return Definition(merged, value)
