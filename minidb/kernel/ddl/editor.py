"""What every statement that changes the catalog needs: finding its subject, choosing names, and saving its work."""

from collections.abc import Callable
from functools import singledispatch
from itertools import count

from attrs import evolve

from minidb.features.dates.zones import Clock
from minidb.features.system_views.view import SYSTEM_VIEWS
from minidb.kernel.binder.parameters import Parameters
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.catalog import NO_SCHEMA, Address, Catalog, Item, changed_keys
from minidb.kernel.catalog.dependencies import needs
from minidb.kernel.catalog.history import History
from minidb.kernel.catalog.namespace import SYSTEM_SCHEMAS, Namespace
from minidb.kernel.catalog.table import ForeignKey, Table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import clock_of
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result
from minidb.kernel.session.state import SessionState
from minidb.kernel.transactions.locks import TableLockMode

LONGEST_NAME = 63  # bytes


class Editor:
    """Each change is saved at once and followed by a new step, which sees it and any rows written."""

    def __init__(
        self,
        history: History,
        state: SessionState,
        parameters: Parameters,
        step: Callable[[], Context],
        alias: str | None,
    ) -> None:
        self._alias = alias
        self.new_oid = history.new_oid
        self.state = state
        self.context = step()
        assert self.context.transaction is not None
        self.transaction = self.context.transaction
        self._history = history
        self._parameters = parameters
        self._step = step
        self._first_step, self._original = self.transaction.command_id, self.catalog

    @property
    def names(self) -> Namespace:
        """Of the database that is being changed. Nothing in it may come to depend on another."""
        catalog = self._history.at(self.context.snapshot, self.transaction)
        return Namespace(catalog, self.context.settings.schemas, self._alias)

    @property
    def catalog(self) -> Catalog:
        return self.names.catalog

    @property
    def clock(self) -> Clock:
        return clock_of(self.context)

    def scope(self) -> Scope:
        return Scope(self.names, self._parameters)

    def reading_scope(self) -> Scope:
        """For a query that is run and not stored, and so may read whatever the session can."""
        assert self.context.names is not None
        return Scope(self.context.names, self._parameters)

    def save(self, catalog: Catalog) -> None:
        self.context.check_interrupts()
        self._history.save(catalog, self.context.snapshot, self.transaction, self._first_step)
        self.context = self._step()

    def claim_changes(self) -> None:
        """The last step: lock all that was changed, and all that this now depends on.

        Until then the changes are private. If another transaction turns out to have been first, they are made anew.
        """
        before, after, lock = self._original, self.catalog, self.transaction.lock_table
        for name in changed_keys(before.addresses, after.addresses):
            lock((self._history, name), TableLockMode.EXCLUSIVE)
        for address in changed_keys(before.comments, after.comments):
            lock(address.oid, TableLockMode.SHARE)
        for oid in changed_keys(before.items, after.items):
            lock(oid, TableLockMode.EXCLUSIVE)
            for edge in needs(after.items[oid], after) if oid in after.items else ():
                lock(edge.needed.oid, TableLockMode.SHARE)
            for key in _foreign_keys(after, oid) - _foreign_keys(before, oid):
                lock(key.parent_oid, TableLockMode.EXCLUSIVE)  # its writers have a new rule to learn

    def put(self, item: Item) -> None:
        for column in item.columns if isinstance(item, Table) else ():
            if not column.type.can_be_stored:
                raise unsupported(f"a table with a column of type {column.type}", hint="Cast it to text.")
        self.save(self.catalog.with_item(item))

    def set_comment(self, address: Address, text: str | None) -> None:
        others = {other: comment for other, comment in self.catalog.comments.items() if other != address}
        self.save(evolve(self.catalog, comments=others | {address: text} if text else others))

    def find(self, name: ast.TableName, kind: str, if_exists: bool = False) -> Address | None:
        """Something to change, which is locked before any of its rows are read. `expect` also checks its kind."""
        name = evolve(name, schema=self.names.unaliased(name.schema))
        try:
            if name.schema is not None and name.schema not in SYSTEM_SCHEMAS:
                self.names.schema(name.schema)
            address = self.names.address(name.name, NO_SCHEMA if kind == "schema" else name.schema, kind)
        except SqlError as error:
            if not if_exists or error.state is SqlState.FEATURE_NOT_SUPPORTED:
                raise error.at(name.span) from None
            self.state.notify(f"{error.message}, skipping")
            return None
        if address.oid in SYSTEM_VIEWS:
            message = f'permission denied: "{name.name}" is a system catalog'
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message, name.span)
        if kind != "schema":
            self.transaction.lock_table(address.oid, TableLockMode.EXCLUSIVE)
        return address

    def expect(self, name: ast.TableName, *kinds: str) -> Address:
        address = self.find(name, "schema" if "schema" in kinds else "relation")
        assert address is not None
        if (kind := self.catalog.kind(address)) not in kinds:
            message = f'"{name.name}" is not {_with_article(kinds[0])}'
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message, name.span, hint=f"It is {_with_article(kind)}.")
        return address

    def table(self, name: ast.TableName) -> Table:
        return self.catalog.table(self.expect(name, "table").oid)

    def schema_for(self, name: ast.TableName) -> str:
        """The schema that a new relation goes into."""
        if (schema := self.names.unaliased(name.schema) or self.names.current_schema) is None:
            raise SqlError(SqlState.INVALID_SCHEMA_NAME, "no schema has been selected to create in", name.span)
        if schema == "pg_catalog":
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f'permission denied to create "{schema}.{name.name}"')
        self.find(ast.TableName(schema, span=name.span), "schema")
        return schema

    def is_free(self, schema: str, name: ast.TableName | ast.Name, if_not_exists: bool = False) -> bool:
        text = name.text if isinstance(name, ast.Name) else name.name
        if not self.names.find(text, schema):
            return True
        kind, state = ("relation", SqlState.DUPLICATE_TABLE) if schema else ("schema", SqlState.DUPLICATE_SCHEMA)
        self.refuse(SqlError(state, f'{kind} "{text}" already exists', name.span), or_skip=if_not_exists)
        return False

    def refuse(self, error: SqlError, or_skip: bool) -> None:
        """IF EXISTS and IF NOT EXISTS turn an error into a notice."""
        if not or_skip:
            raise error
        self.state.notify(f"{error.message}, skipping", error.state)

    def choose_name(self, table: Table, columns: list[str], label: str) -> str:
        """A name such as `album_artist_id_fkey`, with a number after it if the schema has that one already."""

        def is_taken(name: str) -> bool:
            if label not in ("check", "fkey") and self.names.find(name, table.schema):
                return True
            tables = () if label in ("idx", "seq") else self.catalog.tables
            return any(name in other.constraint_names for other in tables if other.schema == table.schema)

        names = (_joined(table.name, "_".join(columns), f"{label}{number or ''}") for number in count())
        return next(name for name in names if not is_taken(name))


@singledispatch
def edit_catalog(statement: ast.Statement, editor: Editor) -> Result:
    """Extension point: each kind of `ast.Definition` registers the function that runs it."""
    raise TypeError(f"nothing runs a {type(statement).__name__}")


def _foreign_keys(catalog: Catalog, oid: int) -> set[ForeignKey]:
    return {*table.foreign_keys} if isinstance(table := catalog.items.get(oid), Table) else set()


def _joined(table: str, columns: str, label: str) -> str:
    """The longer of the first two parts gives way until the whole fits.

    >>> _joined("t", "", "pkey"), len(_joined("t" * 60, "c" * 60, "key"))
    ('t_pkey', 63)
    """
    first, second = table.encode(), columns.encode()
    while len(first) + len(second) > LONGEST_NAME - len(label) - (2 if columns else 1):
        first, second = (first[:-1], second) if len(first) > len(second) else (first, second[:-1])
    return "_".join(filter(None, [first.decode(errors="ignore"), second.decode(errors="ignore"), label]))


def _with_article(kind: str) -> str:
    return f"an {kind}" if kind == "index" else f"a {kind}"
