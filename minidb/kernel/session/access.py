"""What a SQL function such as `set_config` may know of its session, and change in it."""

from attrs import define

from minidb.features.sequences.sequence import find_sequence, owned_sequences
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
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
        item = self.names.by_oid(address.oid)
        if not isinstance(item, Table):
            return 0
        part = item.parts.get(address)
        return part.size if isinstance(part, Index) else item.size

    def serial_sequence(self, table: str, column: str) -> str | None:
        item = self.names.by_oid(self.names.named_by(table).oid)
        owner = self.names.relation(item.name, item.schema)
        for sequence in owned_sequences(owner.column_address(owner.position_of(column)), self.names.catalog):
            return f"{quote_identifier(sequence.schema)}.{quote_identifier(sequence.name)}"
        return None

    def next_values(self, sequence: str, count: int) -> Array:
        self.state.check_writable()
        found = find_sequence(sequence, self.names)
        values = found.take(count)
        self.state.current_values[found.oid], self.state.last_sequence = int(values[-1]), found.oid
        return values

    def skip_values(self, sequence: str, up_to: int) -> None:
        find_sequence(sequence, self.names).skip(up_to)

    def current_value(self, sequence: str | None) -> int:
        oid = self.state.last_sequence if sequence is None else find_sequence(sequence, self.names).oid
        item = self.names.catalog_of(oid).objects.get(oid)
        if item is None or oid not in self.state.current_values:
            subject = f'currval of sequence "{item.name}"' if item else "lastval"
            raise SqlError(SqlState.OBJECT_NOT_IN_PREREQUISITE_STATE, f"{subject} is not yet defined in this session")
        return self.state.current_values[oid]

    def set_value(self, sequence: str, value: int, is_called: bool) -> None:
        self.state.check_writable()
        found = find_sequence(sequence, self.names)
        found.set(value, is_called)
        if is_called:
            self.state.current_values[found.oid] = value
