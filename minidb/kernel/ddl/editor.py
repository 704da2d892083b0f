"""The editor: what a DDL statement uses to read and change the catalog.

A statement makes its changes in steps. `CREATE TABLE t (id int PRIMARY KEY)` takes these:

    editor.put(table)                  The transaction's own version of the catalog now has t.
    editor.put(table with its index)   This step sees the result of the one before.
    editor.lock_changes()              The session calls this last.

Other transactions see nothing until the commit. If one of them has changed the same object or taken the same name
first, then taking the lock raises `StaleError`. At READ COMMITTED, the session then runs the statement again.
"""

from collections.abc import Callable
from functools import singledispatch
from itertools import count
from typing import Protocol

from attrs import evolve

from minidb.kernel.binder.scope import Parameters, Scope
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import PG_CATALOG, PG_TEMP, SYSTEM_RELATIONS, SYSTEM_SCHEMAS, Namespace
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject, Schema, needed_oids
from minidb.kernel.catalog.persistent_map import changed_keys
from minidb.kernel.catalog.table import Table
from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.operator import Context
from minidb.kernel.executor.result import Result
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.transactions.locks import TableLockMode

LONGEST_NAME = 63  # bytes

SCHEMA_MAKERS: dict[str, Callable[["Editor"], str]] = {}
"""Extension point: schemas that are made at their first use, as pg_temp is. The function returns the real name."""
AFTER_CHANGE: list[Callable[[CatalogObject | None, CatalogObject | None, "Editor"], None]] = []
"""Extension point: functions that see each object that a statement has changed, before and after, and may refuse."""


class EditingSession(Protocol):
    """What DDL needs from the session that runs it."""

    database_name: str

    def notify(self, message: str, state: SqlState = SqlState.SUCCESSFUL_COMPLETION, severity: str = "NOTICE") -> None:
        """Send a notice to the client."""


class Editor:
    def __init__(
        self, versions: CatalogVersions, names: Namespace, state: EditingSession, new_context: Callable[[], Context]
    ) -> None:
        """`versions` and `names` are those of the database to change. `new_context` starts the next step."""
        self.state = state
        self.new_oid = versions.new_oid
        self.context = new_context()
        assert self.context.transaction is not None
        self.transaction = self.context.transaction
        self._versions = versions
        self._names = names
        self._new_context = new_context
        self._first_command_id = self.transaction.command_id
        self._original = self.catalog

    @property
    def catalog(self) -> Catalog:
        """The catalog with all the changes so far."""
        return self._versions.at(self.context.snapshot, self.transaction)

    @property
    def names(self) -> Namespace:
        return evolve(self._names, catalog=self.catalog)

    def scope(self) -> Scope:
        return Scope(self.names, Parameters(self.context.parameters))

    # Finding the object to change

    def find(self, name: ast.TableName, kind: str = "relation", if_exists: bool = False) -> Address | None:
        """Look up a relation and lock it, so that nobody writes to it while it changes. Errors call it a `kind`."""
        try:
            if name.schema is not None and name.schema not in (*SYSTEM_SCHEMAS, self.names.temporary_schema):
                self.names.schema(name.schema)
            address = self.names.address(name.name, name.schema, kind, with_hint=not if_exists)
        except SqlError as error:
            self.refuse_missing(error.at(name.span), if_exists)
            return None
        if address.oid in SYSTEM_RELATIONS:
            message = f'permission denied: "{name.name}" is a system catalog'
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, message, name.span)
        self.transaction.lock_table(address.oid, TableLockMode.EXCLUSIVE)
        return address

    def expect(self, name: ast.TableName, *kinds: str) -> Address:
        """Like `find`, but the relation must exist and be of one of these kinds."""
        address = self.find(name)
        assert address is not None
        kind = self.catalog.kind(address)
        if kind not in kinds:
            message = f'"{name.name}" is not {_with_article(kinds[0])}'
            raise SqlError(SqlState.WRONG_OBJECT_TYPE, message, name.span, hint=f"It is {_with_article(kind)}.")
        return address

    def table(self, name: ast.TableName) -> Table:
        return self.catalog.table(self.expect(name, "table").oid)

    def lock(self, item: CatalogObject) -> None:
        """Lock an object other than a relation, which the statement has looked up and is about to change."""
        self.transaction.lock_table(item.oid, TableLockMode.EXCLUSIVE)

    def refuse_missing(self, error: SqlError, if_exists: bool) -> None:
        """Raise an error that says that something does not exist. IF EXISTS turns it into a notice."""
        if not if_exists or error.state is SqlState.FEATURE_NOT_SUPPORTED:
            raise error
        self.state.notify(f"{error.message}, skipping")

    # Naming a new object

    def schema_for(self, name: ast.TableName) -> str:
        """Return the schema that a new object of this name goes into."""
        schema = name.schema or self.names.current_schema
        if schema is None:
            raise SqlError(SqlState.INVALID_SCHEMA_NAME, "no schema has been selected to create in", name.span)
        if schema == PG_CATALOG:
            raise SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f'permission denied to create "{schema}.{name.name}"')
        if make := SCHEMA_MAKERS.get(PG_TEMP if schema == self.names.temporary_schema else schema):
            return make(self)
        try:
            return self.names.schema(schema).name
        except SqlError as error:
            raise error.at(name.span) from None

    def is_free(self, schema: str, name: ast.TableName | ast.Name, if_not_exists: bool = False) -> bool:
        """Return whether a new relation can have this name. If not, that is an error unless `if_not_exists`."""
        text = name.text if isinstance(name, ast.Name) else name.name
        if not self.names.find(text, schema):
            return True
        error = SqlError(SqlState.DUPLICATE_TABLE, f'relation "{text}" already exists', name.span)
        self.refuse_duplicate(error, if_not_exists)
        return False

    def refuse_duplicate(self, error: SqlError, if_not_exists: bool) -> None:
        """Raise an error that says that something exists already. IF NOT EXISTS turns it into a notice."""
        if not if_not_exists:
            raise error
        self.state.notify(f"{error.message}, skipping", error.state)

    def choose_name(self, table: Table, columns: list[str], label: str, *, relation: bool, constraint: bool) -> str:
        """Make up a name, such as `student_email_key`, for a relation, a constraint, or a key, which is both.

        If the schema has that name already, the next to be tried is `student_email_key1`.
        """

        for number in count():
            name = _joined(table.name, "_".join(columns), f"{label}{number or ''}")
            is_relation = relation and self.names.find(name, table.schema)
            is_constraint = constraint and self.catalog.users((table.schema, name))
            if not is_relation and not is_constraint:
                break
        return name

    # Saving

    def put(self, new: CatalogObject) -> None:
        """Add an object to the catalog, or replace the one that has the same oid."""
        for column in new.columns if isinstance(new, Table) else ():
            if not column.type.can_be_stored:
                raise unsupported(f"a table with a column of type {column.type}", hint="Cast it to text.")
        self.save(self.catalog.with_object(new))

    def save(self, catalog: Catalog) -> None:
        check_interrupts()
        self._versions.save(catalog, self.context.snapshot, self.transaction, self._first_command_id)
        self.context = self._new_context()

    def lock_changes(self) -> None:
        """Lock each name and object that has changed, and keep others from dropping what those objects need."""
        before, after = self._original, self.catalog
        for name in changed_keys(before.addresses, after.addresses):
            self.transaction.lock_table((self._versions, name), TableLockMode.EXCLUSIVE)
        for oid in changed_keys(before.objects, after.objects):
            self.transaction.lock_table(oid, TableLockMode.EXCLUSIVE)
            for hook in AFTER_CHANGE:
                hook(before.objects.get(oid), after.objects.get(oid), self)
            if item := after.objects.get(oid):
                schema = self._versions, (Schema.name_space, NO_SCHEMA, item.schema)
                for needed in *sorted(needed_oids(item)), schema:
                    self.transaction.lock_table(needed, TableLockMode.SHARE)


@singledispatch
def edit_catalog(statement: ast.Statement, editor: Editor) -> Result:
    """Extension point: each kind of `ast.Definition` registers the function that runs it."""
    raise unsupported(f"this form of {type(statement).__name__.upper()}", statement.span)


@singledispatch
def edit_with_clause(clause: ast.Clause, statement: ast.Statement, editor: Editor) -> Result:
    """Extension point: run a CREATE TABLE or CREATE INDEX that has a feature's clause, such as ON COMMIT."""
    raise TypeError(f"nothing applies a {type(clause).__name__}")


def _joined(table: str, columns: str, label: str) -> str:
    """Join the parts of a name. If it is too long, shorten the longer of the first two parts until it fits.

    >>> _joined("t", "", "pkey"), len(_joined("t" * 60, "c" * 60, "key"))
    ('t_pkey', 63)
    """
    first, second = table.encode(), columns.encode()
    room = LONGEST_NAME - len(label) - (2 if columns else 1)
    while len(first) + len(second) > room:
        if len(first) > len(second):
            first = first[:-1]
        else:
            second = second[:-1]
    return "_".join(filter(None, [first.decode(errors="ignore"), second.decode(errors="ignore"), label]))


def _with_article(kind: str) -> str:
    return f"an {kind}" if kind == "index" else f"a {kind}"
