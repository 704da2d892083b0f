"""A collation that CREATE COLLATION has put in the catalog, and how a name finds it."""

from attrs import field, frozen

from minidb.features.deparser.definitions import collation_name
from minidb.features.deparser.stored import PINNERS, ObjectReference
from minidb.kernel.binder.expressions import COLLATION_FINDERS, named_collation
from minidb.kernel.catalog.namespace import PG_CATALOG, Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.types.collation import Collation, find_collation


@frozen(eq=False)
class NamedCollation(CatalogObject):
    kind = "collation"
    name_space = "collation"

    collation: Collation
    """Each column that uses it keeps this, which has the same oid."""


@frozen
class PinnedCollation(ast.CollationName, ObjectReference):
    """The name after COLLATE in a stored tree. It still finds its collation when the search path has changed."""

    oid: int = field(kw_only=True)

    def by_name(self, names: Namespace) -> ast.Node:
        return collation_name(named_collation(self, names), names)


def find_named_collation(name: ast.CollationName, names: Namespace) -> Collation | None:
    """Return None to leave the name to the kernel. The built-in collations come first, as pg_catalog does."""
    if isinstance(name, PinnedCollation):
        return _collation(name.oid, names)
    if name.schema == PG_CATALOG:
        return None
    for schema in (names.schema(name.schema).name,) if name.schema else names.search_path:
        if address := names.catalog.addresses.get((NamedCollation.name_space, schema, name.text)):
            is_hidden = not name.schema and _is_built_in(name.text)
            return None if is_hidden else _collation(address.oid, names)
    return None


def pin_collation(node: ast.Node, names: Namespace) -> ast.Node:
    if isinstance(node, ast.CollationName) and (oid := named_collation(node, names).oid):
        return PinnedCollation(node.text, node.schema, oid=oid, span=node.span)
    return node


COLLATION_FINDERS.append(find_named_collation)
PINNERS.append(pin_collation)


def _collation(oid: int, names: Namespace) -> Collation:
    found = names.by_oid(oid)
    assert isinstance(found, NamedCollation)
    return found.collation


def _is_built_in(name: str) -> bool:
    try:
        find_collation(name)
    except SqlError:
        return False
    return True
