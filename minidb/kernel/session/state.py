"""What a session remembers between its statements: its database, its open transaction and its settings.

Settings are transactional. `Settings` is immutable, so a rollback only has to put an older one back:

    SET statement_timeout = 1000;
    BEGIN;
    SET statement_timeout = 2000;         -- lasts if the transaction commits
    SET LOCAL statement_timeout = 3000;   -- lasts until the transaction ends
    COMMIT;                               -- the timeout is now 2000. After ROLLBACK it would be 1000.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from attrs import define

from minidb.kernel.binder.guard import Guard
from minidb.kernel.binder.scope import Assigner
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import TEMPORARY
from minidb.kernel.catalog.versions import CatalogVersions
from minidb.kernel.errors import Notice, SqlError, SqlState
from minidb.kernel.interrupts import Interrupts
from minidb.kernel.memory_tracker import MemoryTracker
from minidb.kernel.parser import ast
from minidb.kernel.records import Record
from minidb.kernel.session.database import Database
from minidb.kernel.settings import MESSAGE_LEVELS, Settings
from minidb.kernel.transactions.snapshots import Snapshot
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.encodings import ENCODING_FINDERS, UTF8, encoding_named

KEPT_BY_RESET_ALL = (
    "transaction_isolation",
    "transaction_read_only",
    "role",
    "role_oid",
    "session_user",
    "session_role_oid",
    "is_definer",
)


class Client:
    """Extension point: what a session needs from the front end that drives it. The kernel itself prints nothing.

    The last two methods and `assigner` are for a front end that speaks another dialect of SQL.
    """

    transcodes = False
    """Whether the front end can convert text, and so lets its user choose a `client_encoding`."""
    assigner = Assigner()

    def notify(self, notice: Notice) -> None:
        """Show a notice or a warning."""

    def settings_changed(self, settings: Settings) -> None:
        """Take note of the session's new settings."""

    def namespace(self, state: SessionState, snapshot: Snapshot | None) -> Namespace:
        """Return what names mean under a snapshot, or else under the latest one."""
        return Namespace(state.versions.at(snapshot, state.transaction), state.settings.schemas, state.temporary_schema)

    def database_changed_by(self, statement: ast.Statement, state: SessionState) -> tuple[CatalogVersions, Namespace]:
        """Return the catalog versions and the names of the database that a statement of DDL changes."""
        return state.versions, state.names(as_query=False)


class SavedSettings(NamedTuple):
    now: Settings
    on_commit: Settings


class SessionState:
    """The base class of `Session`. It is all that a statement sees of its session."""

    def __init__(
        self, database: Database, client: Client, user: str, options: Mapping[str, str], login_oid: int
    ) -> None:
        self.database = database
        self.database_name = ""
        self.client = client
        self.number = database.new_session_number()
        """Clients take this number for the id of the server's process."""
        self.temporary_schema = f"{TEMPORARY}{self.number}"
        self.login_name = user
        self.login_oid = login_oid
        """The role whose password the client gave. Zero is the administrator."""
        self.prepared_statements: dict[str, Any] = {}
        self.transaction: Transaction | None = None
        self.query = ""
        """The start of the text of its latest statement."""
        self.work: Any = None
        """The `Work` that it is doing now. There is none while it waits for its client."""
        self.interrupts = Interrupts()
        self.on_wait: Callable[[], None] = lambda: None
        """This is called before each wait for another transaction, and now and then during the wait."""
        self.stand_aside: Callable[[], None] = lambda: None
        """This is called before a commit waits for the disk."""

        settings = Settings(session_user=user, role_oid=login_oid, session_role_oid=login_oid)
        for name, value in options.items():
            settings = self._with_encoding(settings, name, value) or settings.changed(name, value)
        self.settings = _with_default_modes(settings)
        # The settings that RESET, COMMIT and ROLLBACK each go back to.
        self._initial = self._on_commit = self._on_rollback = self.settings

    def connect(self, database_name: str) -> None:
        """Enter a database. The settings and any open transaction come along."""
        self.versions = self.database.connect(database_name, self)
        self.database_name = database_name
        collation = self.versions.at().collation
        self.pin(server_encoding=(collation.encoding or UTF8).name, lc_collate=collation.name)

    def pin(self, **values: Any) -> None:
        """Change some settings for good, so that neither RESET nor a rollback sets them back."""
        versions = self.settings, self._initial, self._on_commit, self._on_rollback
        now, self._initial, self._on_commit, self._on_rollback = (version.replace(**values) for version in versions)
        self.use_settings(now)

    def names(self, as_query: bool = True) -> Namespace:
        """Return the catalog as the next statement would see it. `as_query` fixes the transaction's snapshot."""
        transaction = self.transaction
        if transaction and as_query:
            transaction.active_snapshots.remove(transaction.start_statement(self.settings.transaction_isolation))
        return self.names_under(transaction.transaction_snapshot if transaction else None)

    def names_under(self, snapshot: Snapshot | None) -> Namespace:
        names = self.client.namespace(self, snapshot)
        return Guard.installed.names_for_role(names, self.settings.role_oid) if self.settings.role_oid else names

    def notify(self, message: str, state: SqlState = SqlState.SUCCESSFUL_COMPLETION, severity: str = "NOTICE") -> None:
        if MESSAGE_LEVELS.index(severity.lower()) >= MESSAGE_LEVELS.index(self.settings.client_min_messages):
            self.client.notify(Notice(severity, state, message))

    def check_writable(self) -> None:
        if self.settings.transaction_read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot write in a read-only transaction")

    # Interrupts and limits

    def cancel(self) -> None:
        """Stop the running statement. Any thread may call this."""
        self.interrupts.canceled = True

    def memory_tracker(self) -> MemoryTracker:
        """Return a tracker for one statement, or for the rows that a front end keeps."""
        return MemoryTracker(self.settings.max_query_memory, self.database.memory.charge)

    def restart_timeout(self) -> None:
        """The client has asked for new work. A cancel request that came while the session was idle is forgotten."""
        self.interrupts.restart(self.settings.statement_timeout)

    def while_waiting(self, seconds: float) -> None:
        """The transaction calls this now and then while it waits for a lock. An error ends the wait."""
        self.interrupts.check()
        if 0 < self.settings.lock_timeout <= seconds * 1000:
            raise SqlError(SqlState.LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout")
        self.on_wait()
        self.interrupts.check()

    # Settings

    def set(self, name: str | None, value: str | None, local: bool) -> None:
        """Change a setting. No name means every setting, and no value means the one that the session started with."""

        def changed(settings: Settings) -> Settings:
            if name is None:
                return self._initial.replace(**{name: settings[name] for name in KEPT_BY_RESET_ALL})
            text = self._initial.show(name) if value is None else value
            return self._with_encoding(settings, name, text) or Guard.installed.changed_setting(
                self, settings, name, text
            )

        settings = changed(self.settings)
        self._check_modes(settings)
        self.use_settings(settings)
        if not local:
            self._on_commit = changed(self._on_commit)

    def saved(self) -> SavedSettings:
        return SavedSettings(self.settings, self._on_commit)

    def restore(self, saved: SavedSettings) -> None:
        self.use_settings(saved.now)
        self._on_commit = saved.on_commit

    def restore_read_only(self, saved: SavedSettings) -> None:
        """Unlike other settings, READ ONLY ends with the savepoint that it was set under."""
        self.use_settings(_with_modes(self.settings, saved.now.transaction_isolation, saved.now.transaction_read_only))

    def end_transaction(self, commit: bool) -> None:
        self.transaction = None
        if not (self.settings is self._on_commit is self._on_rollback):  # the transaction has changed a setting
            self.use_settings(_with_default_modes(self._on_commit if commit else self._on_rollback))
            self._on_commit = self._on_rollback = self.settings

    def use_settings(self, settings: Settings) -> None:
        self.settings = settings
        self.client.settings_changed(settings)

    def _with_encoding(self, settings: Settings, name: str, value: str) -> Settings | None:
        """Only some clients may choose an encoding. For any other client or setting, return None."""
        if self.client.transcodes and name.lower() == "client_encoding" and ENCODING_FINDERS:
            return settings.replace(client_encoding=encoding_named(value).name)
        return None

    def _check_modes(self, new: Settings) -> None:
        """Once a transaction has read anything, it cannot change its isolation level or stop being READ ONLY."""
        if self.transaction and (self.transaction.has_read or self.transaction.savepoints):
            is_freed = self.settings.transaction_read_only and not new.transaction_read_only
            if is_freed or new.transaction_isolation != self.settings.transaction_isolation:
                mode = "READ WRITE" if is_freed else "the isolation level"
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, f"{mode} must be set before any query or savepoint")


@define(eq=False)
class Access(Record):
    """What a SQL function such as `set_config` may know of its session. Each statement has its own."""

    state: SessionState
    names: Namespace


def _with_default_modes(settings: Settings) -> Settings:
    return _with_modes(settings, settings.default_transaction_isolation, settings.default_transaction_read_only)


def _with_modes(settings: Settings, isolation: str, read_only: bool) -> Settings:
    if settings.transaction_isolation == isolation and settings.transaction_read_only == read_only:
        return settings
    return settings.replace(transaction_isolation=isolation, transaction_read_only=read_only)
