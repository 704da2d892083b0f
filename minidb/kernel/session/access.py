"""What a SQL function such as `set_config` may know of its session, and change in it."""

from attrs import define

from minidb.kernel.catalog.namespace import Namespace, position_of
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.session.database import Database
from minidb.kernel.session.state import SessionState
from minidb.kernel.types.column import Array


@define
class Access:
    """The `SessionAccess` of one statement."""

    state: SessionState
    names: Namespace

    @property
    def database(self) -> Database:
        return self.state.database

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
