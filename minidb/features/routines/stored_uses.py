"""Refusing a change after which a stored query would no longer mean what it did.

    CREATE FUNCTION seniors() RETURNS SETOF student ...;
    CREATE VIEW honours AS SELECT * FROM seniors();

A view remembers the columns of the tables that it reads, but it takes a row type as it is today. After a change to the
columns of `student`, the view above would have the wrong ones. A dump and a database file keep the view as text, so its
call must also stay unambiguous, or they could not be loaded.
"""

from collections.abc import Hashable, Iterator

from minidb.features.checks import Check
from minidb.features.deparser.stored import PinnedType
from minidb.features.dependencies.drop import dependents
from minidb.features.routines.routine import Routine, overloads
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Relation, Table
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
    """Yield what calls a routine that takes or returns the type, and the views and tables that cast to it."""
    for user in catalog.users(relation.oid):
        view = getattr(user, "definition", user)  # a materialized view holds a plain one
        if isinstance(user, Routine) and relation.address in user.needed_types:
            yield from _callers(user, catalog)
        elif isinstance(view, View):
            casts = {node.oid for node, _ in nodes_in(view.query) if isinstance(node, PinnedType)}
            if relation.oid in casts:
                yield user
        elif isinstance(user, Table):
            needs = [each.needs for column in user.columns for each in column.properties]
            needs += [check.needs for check in user.constraints_of(Check)]
            if any(relation.address in each for each in needs):
                yield user


def refuse_broken_calls(old: CatalogObject | None, new: CatalogObject | None, editor: Editor) -> None:
    if not isinstance(new, Routine):
        return
    if isinstance(old, Routine) and [each.name for each in old.outputs] != [each.name for each in new.outputs]:
        for user in _callers(new, editor.catalog):
            raise unsupported(f'renaming the result of {new.title} while {user.kind} "{user.name}" calls it')

    gained = _possible_calls(new) - (_possible_calls(old) if isinstance(old, Routine) else set())
    for rival in overloads(new.name, new.schema, editor.names):
        if rival.oid != new.oid and gained & _possible_calls(rival):
            for user in *_callers(rival, editor.catalog), *_callers(new, editor.catalog):
                raise unsupported(f'an overload that makes the call in {user.kind} "{user.name}" ambiguous')


def _possible_calls(routine: Routine) -> set[Hashable]:
    """A call may leave out the last arguments, if those have defaults."""
    required = sum(not each.default for each in routine.inputs)
    counts = range(required, len(routine.inputs) + 1)
    return {(routine.schema, routine.name, *routine.signature[:count]) for count in counts}


def _callers(routine: Routine, catalog: Catalog) -> list[CatalogObject]:
    """What goes with the routine anyway, such as its comment, does not count."""
    edges = dependents(catalog, routine.address)
    return [catalog.objects[edge.dependent.oid] for edge in edges if not edge.is_automatic]


AFTER_CHANGE.extend([refuse_new_row_type, refuse_broken_calls])
