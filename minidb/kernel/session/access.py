"""What a SQL function such as `set_config` may know of its session, and change in it."""

from attrs import define

from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.session.database import Database
from minidb.kernel.session.state import SessionState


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
