"""Keeping a table's columns as they are while a stored query relies on its row type.

    CREATE FUNCTION seniors() RETURNS SETOF student ...;
    CREATE VIEW honours AS SELECT * FROM seniors();

A view remembers the columns of the tables that it reads, but it takes a row type as it is today. After a change to the
columns of `student`, the view above would have the wrong ones.
"""

from collections.abc import Iterator

from minidb.features.deparser.stored import PinnedType
from minidb.features.dependencies.drop import dependents
from minidb.features.routines.routine import Routine
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.ddl.editor import AFTER_CHANGE, Editor
from minidb.kernel.errors import unsupported
from minidb.kernel.parser.ast import nodes_in


def refuse_new_row_type(old: CatalogObject | None, new: CatalogObject | None, editor: Editor) -> None:
    if isinstance(old, Relation) and isinstance(new, Relation) and _shape(old) != _shape(new):
        for user in _users_of_row_type(new, editor.catalog):
            raise unsupported(f'changing the columns of "{new.name}" while {user.kind} "{user.name}" uses its row type')


def _shape(relation: Relation) -> list[tuple[str, int]]:
    return [(column.name, column.type.oid) for column in relation.columns]


def _users_of_row_type(relation: Relation, catalog: Catalog) -> Iterator[CatalogObject]:
    """Yield what calls a routine that takes or returns the type, and the views that cast to it."""
    for user in catalog.users(relation.oid):
        view = getattr(user, "definition", user)  # a materialized view holds a plain one
        if isinstance(user, Routine) and relation.address in user.needed_types:
            yield from (catalog.objects[edge.dependent.oid] for edge in dependents(catalog, user.address))
        elif isinstance(view, View):
            if any(isinstance(node, PinnedType) and node.oid == relation.oid for node, _ in nodes_in(view.query)):
                yield user


AFTER_CHANGE.append(refuse_new_row_type)
