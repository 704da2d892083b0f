"""What a session remembers between statements, and the view of it that functions get."""

from attrs import evolve, frozen

from minidb.catalog.namespace import Namespace, position_of
from minidb.catalog.table import Table
from minidb.engine.client import Client
from minidb.errors import Notice, SqlError, SqlState
from minidb.settings import MESSAGE_LEVELS, Settings
from minidb.sql.keywords import quote_identifier
from minidb.types.column import Array


class SessionState:
    def __init__(self, client: Client, database_name: str, settings: Settings) -> None:
        self.client = client
        self.database_name = database_name
        self.settings = settings
        self.read_only = False
        self.current_values: dict[int, int] = {}
        """For currval, by the sequence's oid."""
        self.last_sequence = 0
        # What RESET, COMMIT and ROLLBACK each go back to. They differ by SET, and by SET LOCAL.
        self._initial = self._on_commit = self._on_rollback = settings

    def set(self, name: str | None, value: str | None, local: bool) -> None:
        """No name means every setting, and no value means the one that the session started with."""

        def changed(settings: Settings) -> Settings:
            if name is None:
                return evolve(self._initial, transaction_isolation=settings.transaction_isolation)
            return settings.changed(name, self._initial.show(name) if value is None else value)

        self.settings = changed(self.settings)
        if not local:
            self._on_commit = changed(self._on_commit)

    def end_transaction(self, commit: bool) -> None:
        self.settings = self._on_commit = self._on_rollback = self._on_commit if commit else self._on_rollback
        self.read_only = False

    def check_writable(self) -> None:
        if self.read_only:
            raise SqlError(SqlState.READ_ONLY_SQL_TRANSACTION, "cannot write in a read-only transaction")

    def notify(self, message: str, state: SqlState = SqlState.SUCCESSFUL_COMPLETION, severity: str = "NOTICE") -> None:
        if MESSAGE_LEVELS.index(severity.lower()) >= MESSAGE_LEVELS.index(self.settings.client_min_messages):
            self.client.notify(Notice(severity, state, message))


@frozen
class Access:
    """The `SessionAccess` of one statement."""

    state: SessionState
    names: Namespace

    @property
    def database_name(self) -> str:
        return self.state.database_name

    def current_schema(self) -> str | None:
        return self.names.current_schema

    def set_config(self, name: str, value: str | None, local: bool) -> str:
        self.state.set(name, value, local)
        return self.state.settings.show(name)

    def relation_size(self, name: str) -> int:
        address = self.names.named_by(name)
        item = self.names.catalog.items[address.oid]
        return item.size if isinstance(item, Table) and not address.part else 0

    def serial_sequence(self, table: str, column: str) -> str | None:
        item = self.names.catalog.items[self.names.named_by(table).oid]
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

    def current_value(self, sequence: str | None) -> int:
        oid = self.state.last_sequence if sequence is None else self.names.sequence(sequence).oid
        item = self.names.catalog.items.get(oid)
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
