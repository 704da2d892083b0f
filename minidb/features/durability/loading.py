"""Loading: building the databases in memory, from what recovery has read.

1. Run the statements that define each object. All tables are still empty, so no default or check is evaluated. Only
   statements that define something are accepted, so opening a file cannot run a query that somebody has put in it.
2. Put the rows that were never deleted into a new heap for each table, a page at a time.
3. Build each index in one go. Indexes are not in the file, so it does not depend on the order of any collation.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from graphlib import CycleError
from itertools import count

import numpy as np
from attrs import frozen

from minidb.features.alter.rewrite import put_with_heap
from minidb.features.databases import CreateDatabase
from minidb.features.deparser.steps import in_order, unversioned_state
from minidb.features.durability.changes import Recorder
from minidb.features.durability.records import Kind, Record, damaged, decoding, pack
from minidb.features.durability.recovery import Recovered, RowChange, SavedDatabase, SavedObject, Source
from minidb.features.durability.rows import decode_rows, encode_runs, runs_of
from minidb.features.locales.options import database_collation
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.memory_tracker import untracked
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE, parse
from minidb.kernel.session.database import Database
from minidb.kernel.session.session import Session
from minidb.kernel.storage.heap import Heap
from minidb.kernel.types.base import Array
from minidb.kernel.types.batch import Batch, stacked

FEWEST_ROWS = 4096
FEWEST_BYTES = 2**20
"""The rows of small records are collected, until there are this many of them or of their bytes."""

_MAY_NEED_EXTENSION = (SqlState.UNDEFINED_OBJECT, SqlState.UNDEFINED_FUNCTION, SqlState.FEATURE_NOT_SUPPORTED)

_OPTIONS = {"check_function_bodies": "off", "search_path": "pg_catalog"}
"""A function is made before the tables that its body names. It must not capture the call of a built-in one."""


class Loader:
    def __init__(self, database: Database, recovered: Recovered, recorder: Recorder) -> None:
        self.database = database
        self.recovered = recovered
        self.recorder = recorder
        self.renumbering: list[Record] = []
        """Oids and tuple ids are given out afresh. These records take the old ones out of use, at the log's start."""

    def load(self) -> None:
        at_start, self.database.catalogs = self.database.catalogs, {}
        for oid, saved in self.recovered.databases.items():
            self.renumbering.append(Record(Kind.DROP_DATABASE, pack(oid)))
            if saved.name in self.database.catalogs:
                raise damaged(*saved.source, f'There are two databases called "{saved.name}".')
            if saved.creation:
                self._load_database(saved)
            elif saved.name in at_start:
                self.database.catalogs[saved.name] = at_start[saved.name]
        self.recorder.unused_numbers = count(max(self.recorder.numbers.values(), default=0) + 1)

    def _load_database(self, saved: SavedDatabase) -> None:
        with _running(saved.source, saved.creation):
            match parse(saved.creation):
                case [CreateDatabase(options=options)]:
                    self.database.add(saved.name, database_collation(options))
                case _:
                    raise ValueError("it does not create a database")
        try:
            steps = list(in_order({oid: item.steps for oid, item in saved.objects.items()}))
        except CycleError:
            raise damaged(*saved.source, "Its objects need each other in a circle.") from None
        sources = {step.sql: item.source for item in saved.objects.values() for step in item.steps}

        with closing(Session(self.database, options=_OPTIONS, database_name=saved.name)) as session:
            _define(session, "DROP SCHEMA public")  # if the database still has it, one of the steps makes it
            for step in steps:
                with _running(sources[step.sql], step.sql):
                    _define(session, step.sql)
            for item in saved.objects.values():
                if item.contents:
                    with _running(item.source, f"the contents of {item.name[-1]}"):
                        self._fill(item, session)

    def _fill(self, saved: SavedObject, session: Session) -> None:
        """Give a table its rows, or another object its state."""
        catalog = self.database.catalogs[session.database_name].at()
        address = catalog.addresses.get(saved.name)
        if address is None or address.part:
            raise ValueError("its statements do not make it")
        item = catalog.objects[address.oid]
        if isinstance(item, Table):
            heap = item.heap.emptied()
            self.recorder.numbers[heap] = saved.contents
            changes = self.recovered.heaps.pop(saved.contents, deque())
            session.execute(LoadRows(item, heap, changes, self, span=NOWHERE))
            session.commit_implicit()
        elif state := unversioned_state(item):
            self.recorder.numbers[state] = saved.contents
            state.restore(self.recovered.states.get(saved.contents, []))
            self.recorder.watch(state)


@frozen
class LoadRows(ast.Definition):
    """A statement that has no syntax. Like TRUNCATE, it gives a table another heap."""

    table: Table
    heap: Heap
    changes: deque[RowChange]
    loader: Loader


@edit_catalog.register
def load_rows(statement: LoadRows, editor: Editor) -> Result:
    table, heap = statement.table, statement.heap
    runs = []
    for rows in _collected(_live_rows(table, statement.changes)):
        ids = heap.insert(table.encoded(rows), editor.transaction)
        runs.append(runs_of(ids))
    if runs:
        number = statement.loader.recorder.number_of(heap)
        statement.loader.renumbering.append(Record(Kind.RENUMBER, pack(number) + encode_runs(np.concatenate(runs))))
    with untracked():  # an index that grew row by row never needed room to sort, and must still be allowed to load
        put_with_heap(table, heap, editor)
    return Result("LOAD")


def _live_rows(table: Table, changes: deque[RowChange]) -> Iterator[Batch]:
    """Yield the rows that were inserted and not deleted. Each record's memory is freed as soon as it has been used."""
    types = [column.type for column in table.columns]
    is_live = _is_live(changes)
    first = 0
    while changes:
        source, ids, values = changes.popleft()
        kept = np.flatnonzero(is_live[first : first + len(ids)])
        first += len(ids)
        if values and len(kept):
            with decoding(*source):
                rows = decode_rows(values, types, len(ids))
            yield rows if len(kept) == len(ids) else rows[kept]


def _is_live(changes: deque[RowChange]) -> Array:
    """For each id of each change, return whether no later change has it.

    VACUUM frees a tuple id for a new row, so the history of one id is: insert, delete, insert, delete and so on.
    """
    lengths = [len(change.ids) for change in changes]
    is_insert = np.repeat(np.array([change.values is not None for change in changes], bool), lengths)
    if is_insert.all():
        return is_insert
    ids = np.concatenate([change.ids for change in changes])
    order = ids.argsort(kind="stable")  # this puts the history of each id together, oldest first
    is_continued = np.append(ids[order][1:] == ids[order][:-1], False)
    inserts = is_insert[order]
    exists_before = np.append(False, (inserts & is_continued)[:-1])
    if (is_wrong := inserts == exists_before).any():
        culprit = np.searchsorted(np.cumsum(lengths), order[is_wrong].min(), side="right")
        raise damaged(*changes[culprit].source, "The record inserts a row that exists, or deletes one that does not.")
    is_live = np.empty(len(ids), bool)
    is_live[order] = ~is_continued
    return is_live


def _collected(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Join the rows of small transactions into larger batches."""
    waiting: list[Batch] = []
    rows = size = 0
    for batch in batches:
        waiting.append(batch)
        rows += len(batch)
        size += sum(column.size for column in batch.columns)
        if rows >= FEWEST_ROWS or size >= FEWEST_BYTES:
            yield stacked(waiting)
            waiting, rows, size = [], 0, 0
    if waiting:
        yield stacked(waiting)


def _define(session: Session, sql: str) -> None:
    match parse(sql):
        case [ast.Definition(can_be_rolled_back=True) as statement] if not statement.runs_query:
            session.execute(statement)
            session.commit_implicit()
        case _:
            raise ValueError("it is not a definition")


@contextmanager
def _running(source: Source, what: str) -> Iterator[None]:
    """Say why a statement of the file has failed."""
    try:
        yield
    except (ValueError, SqlError) as error:
        state = error.state if isinstance(error, SqlError) else None
        if state in (SqlState.DATA_CORRUPTED, SqlState.OUT_OF_MEMORY, SqlState.QUERY_CANCELED):
            raise
        what = " ".join(what.split())[:200]
        if state in _MAY_NEED_EXTENSION:
            hint = "If an extension provides this, load it first: use --load, or import it before connect()."
            message = f'could not open database file "{source.path}": {error}'
            raise SqlError(state, message, hint=hint, context=what) from error
        raise damaged(*source, f"Loading {what} failed: {error}.") from error
