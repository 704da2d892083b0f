"""A trigger, as the catalog keeps it. It is an object of its own, which is dropped automatically with its relation."""

from collections.abc import Hashable

from attrs import evolve, frozen

from minidb.features.deparser.trees import map_nodes
from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address, CatalogObject, FullName
from minidb.kernel.catalog.table import Relation
from minidb.kernel.parser import ast

VERBS = ("INSERT", "DELETE", "UPDATE", "TRUNCATE")


@frozen(eq=False)
class Trigger(CatalogObject):
    kind = "trigger"
    name_space = "trigger"

    table: int
    """The oid of its table or view."""
    timing: str
    verbs: tuple[str, ...]
    level: str
    function: int
    arguments: tuple[str, ...]
    columns: tuple[int, ...] = ()
    """The numbers of the columns after UPDATE OF."""
    condition: ast.Expression | None = None
    """The WHEN. It names each column by its number, as in `new."3"`, so that a rename need not change it."""
    needs: frozenset[Address] = frozenset()
    is_enabled: bool = True

    def full_names(self) -> list[tuple[FullName, Address]]:
        """Only the triggers of one relation compete for names."""
        return [((self.name_space, str(self.table), self.name), self.address)]

    def uses(self) -> set[Hashable]:
        return super().uses() | {(self.name_space, self.table)}


@dependencies_of.register
def _dependencies(trigger: Trigger) -> list[Dependency]:
    others = [Dependency(trigger.address, needed) for needed in (Address(trigger.function), *trigger.needs)]
    return [*others, Dependency(trigger.address, Address(trigger.table), is_automatic=True)]


def triggers_of(relation: Relation, names: Namespace) -> list[Trigger]:
    """Return them in the order in which they fire, which is that of their names."""
    found = names.catalog_of(relation.oid).users((Trigger.name_space, relation.oid))
    return sorted([each for each in found if isinstance(each, Trigger)], key=lambda trigger: trigger.name)


def enabled_triggers(relation: Relation, verb: str, names: Namespace) -> list[Trigger]:
    return [each for each in triggers_of(relation, names) if each.is_enabled and verb in each.verbs]


def with_column_names(condition: ast.Expression, relation: Relation) -> ast.Expression:
    """Return a stored condition with the names that its columns have now."""
    return renamed_columns(condition, {str(column.number): column.name for column in relation.columns})


def renamed_columns(condition: ast.Expression, new_names: dict[str, str]) -> ast.Expression:
    def change(node: ast.Node) -> ast.Node:
        return evolve(node, name=new_names[node.name]) if isinstance(node, ast.ColumnName) and node.table else node

    renamed: ast.Expression = map_nodes(condition, change)
    return renamed
