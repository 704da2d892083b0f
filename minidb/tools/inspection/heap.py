"""A table's heap pages, with every row version in them and what each of some sessions makes of it.

ctid   xmin  xmax  next   values   to A      to B
(0,1)  4     5     (0,2)  1, Rex   deleted   visible     A, which is transaction 5, has updated the row
(0,2)  5                  1, Max   visible   too new     and has not committed yet.
"""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from minidb.features.session_functions.names import named_by
from minidb.kernel.binder.guard import Guard
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.session.session import Session
from minidb.kernel.storage import page as storage
from minidb.kernel.transactions.snapshots import ALWAYS, COMMAND_BITS, NEVER, Snapshot
from minidb.kernel.types.base import Array
from minidb.kernel.types.identifiers import TID
from minidb.tools.inspection.reading import first_values, next_snapshot

STATES = ("free", "rolled back", "too new", "deleted", "visible")
MAP_CELLS = 64


@frozen
class Version:
    ctid: str
    states: dict[str, str]
    """For each viewer, one of `STATES`. A free slot has nothing but its ctid and these."""
    values: tuple[str | None, ...] = ()
    xmin: int | None = None
    xmax: int | None = None
    next: str | None = None
    """The ctid of the version that replaced this one."""


@frozen
class Page:
    number: int
    capacity: int
    """It is zero if VACUUM has given the page's memory back."""
    version_count: int
    tuple_bytes: int
    map: tuple[str, ...]
    """The states of all its slots for the inspecting session. One cell may stand for many slots."""
    versions: tuple[Version, ...]
    later: int
    """How many slots after these are left out."""
    next_slot: int | None
    """The first of those."""


@frozen
class Heap:
    table: str
    columns: tuple[str, ...]
    page_count: int
    pages: tuple[Page, ...]


def inspect_heap(
    session: Session,
    name: str,
    viewers: Mapping[str, Session],
    first_page: int = 0,
    first_slot: int = 1,
    most_versions: int = 200,
    most_pages: int = 50,
) -> Heap:
    """Read pages from `first_page` on, until one of the two limits is reached. Slots count from 1, as in a ctid."""
    table = _readable_table(session, name)
    pages: list[Page] = []
    with table.heap.latch:  # so that VACUUM stays out
        stored = table.heap.pages
        if stored:
            _check_within("page", first_page, 0, len(stored) - 1)
        for page in stored[first_page : first_page + most_pages]:
            if most_versions > 0:
                pages.append(_page(page, table, session, viewers, 1 if pages else first_slot, most_versions))
                most_versions -= len(pages[-1].versions)
    return Heap(table.name, tuple(column.name for column in table.columns), len(stored), tuple(pages))


def _readable_table(session: Session, name: str) -> Table:
    names = session.names(as_query=False)
    address = named_by(name, names)
    table = names.by_oid(address.oid)
    if address.part or not isinstance(table, Table):
        hint = "Use \\index for an index." if address.part else None
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'"{name}" is not a table', hint=hint)
    Guard.installed.require(table, names, "SELECT")
    return table


def _page(
    page: storage.Page, table: Table, session: Session, viewers: Mapping[str, Session], first_slot: int, most: int
) -> Page:
    if not page.capacity:
        return Page(page.number, 0, 0, 0, (), (), 0, None)
    ids = page.ids_at(np.arange(page.used))
    slots = (ids & storage.SLOT_MASK) + 1
    _check_within("slot", first_slot, 1, int(slots.max(initial=1)))
    start = int(slots.searchsorted(first_slot))
    stop = min(start + most, page.used)
    own_states = _states(page, next_snapshot(session))
    states = {name: _states(page, next_snapshot(viewer)) for name, viewer in viewers.items()}

    def version(position: int) -> Version:
        ctid = TID.format(int(ids[position]))
        seen_as = {name: STATES[each[position]] for name, each in states.items()}
        if STATES[own_states[position]] == "free":
            return Version(ctid, seen_as)
        values = first_values(table.heap.page_table.rows(ids[position : position + 1]), session.settings)
        return Version(ctid, seen_as, values, *_header(page, position))

    return Page(
        number=page.number,
        capacity=page.capacity,
        version_count=int(np.count_nonzero(own_states)),
        tuple_bytes=page.layout.dtype.itemsize,
        map=_map(own_states),
        versions=tuple(map(version, range(start, stop))),
        later=page.used - stop,
        next_slot=int(slots[stop]) if stop < page.used else None,
    )


def _states(page: storage.Page, snapshot: Snapshot) -> Array:
    """For each slot, return its place in `STATES`: the first that applies."""
    xmin, xmax = np.full((2, page.capacity), NEVER)
    xmin[: page.used], xmax[: page.used] = page.xmin[: page.used], page.xmax[: page.used]
    tests = [xmin == NEVER, xmax == ALWAYS, ~snapshot.includes(xmin), snapshot.includes(xmax)]
    return np.select(tests, range(len(tests)), len(tests))


def _map(states: Array) -> tuple[str, ...]:
    """A cell that stands for many slots shows any that is hidden, so that a single one can be found."""
    parts = np.array_split(states, min(len(states), MAP_CELLS))
    return tuple(STATES[part[part > 0].min() if part.any() else 0] for part in parts)


def _header(page: storage.Page, position: int) -> tuple[int, int | None, str | None]:
    xmin, xmax, next_version = page.headers[:, position].tolist()
    if xmax in (NEVER, ALWAYS):
        return xmin >> COMMAND_BITS, None, None
    following = None if next_version == storage.GONE else TID.format(next_version)
    return xmin >> COMMAND_BITS, xmax >> COMMAND_BITS, following


def _check_within(what: str, number: int, low: int, high: int) -> None:
    if not low <= number <= high:
        hint = f"The {what}s run from {low} to {high}."
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'there is no {what} "{number}"', hint=hint)
