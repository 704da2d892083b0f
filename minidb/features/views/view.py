"""A view, as the catalog keeps it."""

from collections.abc import Mapping

from attrs import frozen

from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address, CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.parser import ast


@frozen(eq=False)
class RememberedRelation(Relation):
    """A relation with the name and the columns that it had when a view was made. Its oid leads to today's."""


@frozen(eq=False)
class View(Relation):
    kind = "view"

    query: ast.Query
    relations: Mapping[ast.TableName, RememberedRelation]
    """What each name in the query meant when the view was made."""
    needs: frozenset[Address]
    """The relations, columns, keys and other objects that the query uses."""
    check_option: str | None = None
    """It is "local" or "cascaded", if the view has one."""

    def only_source(self, names: Namespace) -> CatalogObject | None:
        """If the query is a plain SELECT from one relation, return that relation as it is now."""
        match self.query:
            case ast.Query(ast.Select(source=ast.FromTable(table)), clauses=()):
                return names.by_oid(self.relations[table].oid)
        return None


@dependencies_of.register
def _dependencies(view: View) -> list[Dependency]:
    return [Dependency(view.address, needed) for needed in view.needs]
