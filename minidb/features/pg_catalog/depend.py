"""pg_depend and pg_description: the dependency graph and the comments, of objects of every kind.

Both views identify an object by its `Place`, so a new kind of object needs no code here, only an entry in `LISTED_IN`.
pg_dump sorts its statements by pg_depend, so the edges must have the shape that they have in PostgreSQL.
"""

from collections.abc import Iterator
from typing import NamedTuple

from minidb.features.dependencies.graph import dependencies_of, required_by
from minidb.features.pg_catalog.inventory import (
    PG_CLASS,
    PG_CONSTRAINT,
    PG_NAMESPACE,
    PG_REWRITE,
    Place,
    inventory,
    relations,
)
from minidb.features.scalar_functions import Integer, scalar_function
from minidb.features.system_types.types import LETTER, NAME, OID, Name, Oid
from minidb.features.system_views import LISTED_IN, system_view
from minidb.kernel.catalog.namespace import SYSTEM_RELATIONS
from minidb.kernel.session.state import Access
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import TEXT

# Dependencies


class Edge(NamedTuple):
    dependent: Place
    needed: Place
    letter: str
    """`n` is normal, `a` automatic, and `i` internal: the dependent is only a part of how the other is built."""


def _edges(session: Access) -> Iterator[Edge]:
    held = inventory(session)

    # PostgreSQL makes two objects of a view and of a key. The view's query is a rule, and the key has an index.
    stand_ins = {Place(PG_CLASS, it.oid): Place(PG_REWRITE, it.oid) for it in relations("v", "m")(session)}
    yield from (Edge(rule, view, "i") for view, rule in stand_ins.items())
    for oid in held.constraints.keys() & held.relations.keys():
        stand_ins[Place(PG_CLASS, oid)] = Place(PG_CONSTRAINT, oid)
        yield Edge(Place(PG_CLASS, oid), Place(PG_CONSTRAINT, oid), "i")

    for item in held.items.values():
        if item.schema and (place := held.place_of(item.address)):
            yield Edge(place, Place(PG_NAMESPACE, held.schemas[item.schema]), "n")
        for edge in dependencies_of(item):
            dependent, needed = held.place_of(edge.dependent), held.place_of(edge.needed)
            if dependent and needed:
                letter = "i" if required_by(item) == edge.needed else "a" if edge.is_automatic else "n"
                yield Edge(stand_ins.get(dependent, dependent), needed, letter)


system_view(
    "pg_depend",
    2608,
    _edges,
    classid=(OID, lambda edge: edge.dependent.view),
    objid=(OID, lambda edge: edge.dependent.oid),
    objsubid=(INTEGER, lambda edge: edge.dependent.column),
    refclassid=(OID, lambda edge: edge.needed.view),
    refobjid=(OID, lambda edge: edge.needed.oid),
    refobjsubid=(INTEGER, lambda edge: edge.needed.column),
    deptype=(LETTER, lambda edge: edge.letter),
)
system_view(
    "pg_rewrite",
    PG_REWRITE,
    relations("v", "m"),
    oid=(OID, lambda view: view.oid),
    rulename=(NAME, "_RETURN"),
    ev_class=(OID, lambda view: view.oid),
    ev_type=(LETTER, "1"),
    ev_enabled=(LETTER, "O"),
    is_instead=(BOOLEAN, True),
)

# Comments


system_view(
    "pg_description",
    2609,
    lambda session: inventory(session).comments.items(),
    objoid=(OID, lambda it: it[0].oid),
    classoid=(OID, lambda it: it[0].view),
    objsubid=(INTEGER, lambda it: it[0].column),
    description=(TEXT, lambda it: it[1]),
)


@scalar_function
def obj_description(oid: Oid, view: Name = "", *, session: Access) -> str | None:
    views = [number for number in LISTED_IN.values() if view in ("", SYSTEM_RELATIONS[number].name)]
    comments = inventory(session).comments
    return next(filter(None, (comments.get(Place(number, oid)) for number in views)), None)


@scalar_function
def col_description(oid: Oid, column: Integer, *, session: Access) -> str | None:
    return inventory(session).comments.get(Place(PG_CLASS, oid, column))
