"""What a session remembers between statements, and the view of it that functions get."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve, frozen

from minidb.kernel.catalog.namespace import Namespace, position_of
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import Notice, SqlError, SqlState
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.session.client import Client
from minidb.kernel.session.database import Database
from minidb.kernel.settings import MESSAGE_LEVELS, Settings
from minidb.kernel.transactions.transactions import Transaction
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.column import Array
from minidb.kernel.types.encodings import UTF8, Encoding, find_encoding


class SavedSettings(NamedTuple):
    now: Settings
    on_commit: Settings


class SessionState:
    def __init__(
        self, client: Client, number: int, database_name: str, user: str, options: Mapping[str, str], transcodes: bool
    ) -> None:
        self.client = client
        self.database_name = database_name
        self._transcodes = transcodes
        settings = Settings(session_user=user)
        for name, value in options.items():
            settings = self._changed(settings, name, value)
        self.settings = settings = _with_default_modes(settings)
        self.transaction: Transaction | None = None
        self.current_values: dict[int, int] = {}
        """For currval, by the sequence's oid."""
        self.last_sequence = 0
        self.number = number
        """What clients take for the id of its process."""
        self.on_wait: Callable[[], None] = lambda: None
        # What RESET, COMMIT and ROLLBACK each go back to. They differ by SET, and by SET LOCAL.
        self._initial = self._on_commit = self._on_rollback = settings

    def set(self, name: str | None, value: str | None, local: bool) -> None:
        """No name means every setting, and no value means the one that the session started with."""

        def changed(settings: Settings) -> Settings:
            if name is None:
                return _with_modes(self._initial, settings.transaction_isolation, settings.transaction_read_only)
            return self._changed(settings, name, self._initial.show(name) if value is None else value)

        self._check_modes(settings := changed(self.settings))
        self.settings = settings
        if not local:
            self._on_commit = changed(self._on_commit)

    def enter(self, database_name: str, collation: Collation) -> None:
        """Some settings only tell of the database, and nothing may set them back to those of another."""
        self.database_name = database_name
        self.settings, self._initial, self._on_commit, self._on_rollback = (
            evolve(each, server_encoding=(collation.encoding or UTF8).name, lc_collate=collation.name)
            for each in (self.settings, self._initial, self._on_commit, self._on_rollback)
        )

    def saved(self) -> SavedSettings:
        return SavedSettings(self.settings, self._on_commit)

    def restore(self, saved: SavedSettings) -> None:
        self.settings, self._on_commit = saved

    def restore_read_only(self, saved: SavedSettings) -> None:
        """Unlike other settings, READ ONLY ends with the savepoint that it was set under."""
        self.settings = _with_modes(self.settings, saved.now.transaction_isolation, saved.now.transaction_read_only)

    def end_transaction(self, commit: bool) -> None:
        self.transaction = None
        self.settings = _with_default_modes(self._on_commit if commit else self._on_rollback)
        self._on_commit = self._on_rollback = self.settings

    def check_writable(self) -> None:
        if self.settings.transaction_read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot write in a read-only transaction")

    def _changed(self, settings: Settings, name: str, value: str) -> Settings:
        if self._transcodes and name.lower() == "client_encoding":
            return evolve(settings, client_encoding=encoding_named(value).name)
        return settings.changed(name, value)

    def _check_modes(self, new: Settings) -> None:
        if self.transaction and (self.transaction.has_read or self.transaction.savepoints):
            is_freed = self.settings.transaction_read_only and not new.transaction_read_only
            if is_freed or new.transaction_isolation != self.settings.transaction_isolation:
                mode = "READ WRITE" if is_freed else "the isolation level"
                raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, f"{mode} must be set before any query or savepoint")

    def notify(self, message: str, state: SqlState = SqlState.SUCCESSFUL_COMPLETION, severity: str = "NOTICE") -> None:
        if MESSAGE_LEVELS.index(severity.lower()) >= MESSAGE_LEVELS.index(self.settings.client_min_messages):
            self.client.notify(Notice(severity, state, message))


@lru_cache(64)
def encoding_named(name: str) -> Encoding:
    if (encoding := find_encoding(name)) is None:
        raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'invalid value for parameter "client_encoding": "{name}"')
    return encoding


def _with_default_modes(settings: Settings) -> Settings:
    return _with_modes(settings, settings.default_transaction_isolation, settings.default_transaction_read_only)


def _with_modes(settings: Settings, isolation: str, read_only: bool) -> Settings:
    if (settings.transaction_isolation, settings.transaction_read_only) == (isolation, read_only):
        return settings
    return evolve(settings, transaction_isolation=isolation, transaction_read_only=read_only)


@frozen
class Access:
    """The `SessionAccess` of one statement."""

    state: SessionState
    names: Namespace
    database: Database

    @property
    def database_name(self) -> str:
        return self.state.database_name

    def session_number(self) -> int:
        return self.state.number

    def current_schema(self) -> str | None:
        return self.names.current_schema

    def set_config(self, name: str, value: str | None, local: bool) -> str:
        self.state.set(name, value, local)
        return self.state.settings.show(name)

    def transaction_id(self) -> int:
        assert self.state.transaction is not None
        return self.state.transaction.ensure_id()

    def relation_size(self, name: str) -> int:
        address = self.names.named_by(name)
        item = self.names.item(address.oid)
        if not isinstance(item, Table):
            return 0
        if address.part:
            return sum(index.size for index in item.indexes if index.name == address.key)
        return item.size

    def serial_sequence(self, table: str, column: str) -> str | None:
        item = self.names.item(self.names.named_by(table).oid)
        owner = self.names.relation(item.name, item.schema)
        number = owner.columns[position_of(owner, column)].number
        for sequence in self.names.catalog.owned_sequences(owner.oid, number):
            return f"{quote_identifier(sequence.schema)}.{quote_identifier(sequence.name)}"
        return None

    def next_values(self, sequence: str, count: int) -> Array:
        self.state.check_writable()
        found = self.names.sequence(sequence)
        values = found.take(count)
        self.state.current_values[found.oid], self.state.last_sequence = int(values[-1]), found.oid
        return values

    def skip_values(self, sequence: str, up_to: int) -> None:
        self.names.sequence(sequence).skip(up_to)

    def current_value(self, sequence: str | None) -> int:
        oid = self.state.last_sequence if sequence is None else self.names.sequence(sequence).oid
        item = self.names.having(oid).catalog.items.get(oid)
        if item is None or oid not in self.state.current_values:
            subject = f'currval of sequence "{item.name}"' if item else "lastval"
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f"{subject} is not yet defined in this session")
        return self.state.current_values[oid]

    def set_value(self, sequence: str, value: int, is_called: bool) -> None:
        self.state.check_writable()
        found = self.names.sequence(sequence)
        found.set(value, is_called)
        if is_called:
            self.state.current_values[found.oid] = value
