"""Binding a view where a statement reads it, and binding a new view's query to learn what it needs."""

from attrs import field, frozen

from minidb.features.repeat_limit import count_reading
from minidb.features.views.view import RememberedRelation, View
from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Named, Scope, Source
from minidb.kernel.binder.sources import bind_relation
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Relation
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import Plan, Variable


@frozen(slots=False)
class ViewScope(Scope):
    """The scope inside a view. A relation's name means what it meant when the view was made."""

    relations: dict[ast.TableName, RememberedRelation] = field(factory=dict, kw_only=True)

    def relation(self, name: ast.TableName) -> Relation:
        return self.relations[name]


@frozen(slots=False)
class RecordingScope(ViewScope):
    """The scope of CREATE VIEW. It records each relation and each column that the query uses."""

    origins: dict[Variable, Address] = field(factory=dict, kw_only=True)
    """The column that each variable of a relation stands for."""
    used: set[Variable] = field(factory=set, kw_only=True)

    def relation(self, name: ast.TableName) -> Relation:
        found = Scope.relation(self, name)
        self.relations[name] = RememberedRelation(found.oid, found.schema, found.name, found.columns)
        return self.relations[name]

    def column(self, node: ast.ColumnName) -> Variable:
        variable = super().column(node)
        self.used.add(variable)
        return variable

    def star(self, node: ast.Star) -> list[Named]:
        columns = super().star(node)
        self.used.update(column.variable for column in columns)
        return columns

    def needs(self) -> list[Address]:
        columns = [address for variable, address in self.origins.items() if variable in self.used]
        return [*columns, *(relation.address for relation in self.relations.values())]


def view_plan(view: View, scope: Scope) -> Plan:
    """Bind the view's query. It sees none of the names of the statement around it."""
    count_reading(view.query, scope)
    names = Guard.installed.inside(view, scope.names)
    inside = ViewScope(names, bind_query=scope.bind_query, counters=scope.counters, relations=dict(view.relations))
    return inside.query(view.query).plan


@bind_relation.register
def bind_view(view: View, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    plan = view_plan(view, scope)
    columns = [Named(column.name, variable) for column, variable in zip(view.columns, plan.outputs, strict=True)]
    return plan, Source(view.name, columns, item.table.schema or view.schema, plan=plan)


@bind_relation.register
def bind_remembered(old: RememberedRelation, item: ast.FromTable, scope: Scope, qualified: bool) -> tuple[Plan, Source]:
    """Read today's relation, but show it under its old name and with its old columns, which are matched by number."""
    current = scope.names.by_oid(old.oid)
    assert isinstance(current, Relation)
    plan, source = bind_relation(current, item, scope, qualified)
    variables = {column.number: named.variable for column, named in zip(current.columns, source.columns, strict=True)}
    if isinstance(scope, RecordingScope):
        scope.origins.update({variable: Address(old.oid, "column", number) for number, variable in variables.items()})
    # The view does not read a column that has been dropped, but an alias list may still count it.
    columns = [Named(each.name, variables.get(each.number) or Variable(each.type, each.name)) for each in old.columns]
    return plan, source._replace(name=old.name, columns=columns, schema=item.table.schema or old.schema)
