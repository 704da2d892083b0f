"""`@@name` and `@name`. A system variable is one of MySQL's that clients ask about, or else a setting of the engine."""

import re
from sys import getsizeof

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.protocol.framing import LARGE_LIMIT
from minidb.kernel.session.session import Session
from minidb.kernel.settings import SWITCH
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.collation import Collation
from minidb.kernel.types.encodings import UTF8, Encoding
from minidb.tools.mysql.charsets import character_set
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.version import VERSION

Value = str | int | None

SERVER_VERSION = "10.11.0-MariaDB-minidb"

_FIXED: dict[str, Value] = {
    "version": SERVER_VERSION,
    "version_comment": f"minidb {VERSION}",
    "max_allowed_packet": LARGE_LIMIT,
    "lower_case_table_names": 1,
    "auto_increment_increment": 1,
    "socket": "",
    **{f"character_set_{part}": "utf8mb4" for part in ("server", "system")},
    "collation_server": "utf8mb4_bin",
}
_IGNORED: dict[str, Value] = {
    **dict.fromkeys(["foreign_key_checks", "unique_checks", "sql_notes"], 1),
    **dict.fromkeys(["wait_timeout", "interactive_timeout", "net_read_timeout", "net_write_timeout"], 365 * 86_400),
    "character_set_connection": "utf8mb4",
    "collation_connection": "utf8mb4_bin",
}
"""Drivers and dumps set these out of habit. They keep their values."""
_DEFAULTS: dict[str, Value] = {
    "autocommit": 1,
    "character_set_client": "utf8mb4",
    "character_set_results": "utf8mb4",
    "sql_mode": "STRICT_ALL_TABLES,ONLY_FULL_GROUP_BY",
    "time_zone": "+00:00",
}
_OF_DATABASE = ("character_set_database", "collation_database")
_SETTINGS = {
    **dict.fromkeys(["tx_isolation", "transaction_isolation"], "default_transaction_isolation"),
    **dict.fromkeys(["tx_read_only", "transaction_read_only"], "default_transaction_read_only"),
}
_MODES = re.compile(
    r"|STRICT_\w+_TABLES|TRADITIONAL|ONLY_FULL_GROUP_BY|PIPES_AS_CONCAT|ERROR_FOR_DIVISION_BY_ZERO"
    r"|NO_(ZERO_DATE|ZERO_IN_DATE|AUTO_VALUE_ON_ZERO|AUTO_CREATE_USER|ENGINE_SUBSTITUTION)"
)
"""None of these changes how a string is read. A driver escapes for the mode that it believes to be on."""


class Variables:
    def __init__(self, session: Session, client_set: str) -> None:
        self.of_user: dict[str, TypedValue] = {}
        self._user_bytes = 0
        self._session = session
        self._values = dict(_DEFAULTS)
        self.change("character_set_client", client_set)
        self.change("character_set_results", client_set)

    @property
    def autocommit(self) -> bool:
        return bool(self._values["autocommit"])

    @property
    def zero_draws(self) -> bool:
        return "NO_AUTO_VALUE_ON_ZERO" not in str(self._values["sql_mode"])

    @property
    def client_encoding(self) -> Encoding:
        return character_set(str(self._values["character_set_client"]))

    @property
    def results_encoding(self) -> Encoding | None:
        """None asks for no conversion."""
        name = self._values["character_set_results"]
        return character_set(str(name)) if name not in (None, "binary") else None

    @property
    def names_encoding(self) -> Encoding:
        return self.results_encoding or UTF8

    def remember(self, name: str, value: TypedValue) -> None:
        """No statement holds this memory, so it has a limit of its own."""
        change = _size(name, value) - (_size(name, self.of_user[name]) if name in self.of_user else 0)
        if self._user_bytes + change > LARGE_LIMIT:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"user variables may hold only {LARGE_LIMIT >> 20} MB")
        self.of_user[name], self._user_bytes = value, self._user_bytes + change

    def names(self) -> list[str]:
        settings = [name for name, *_ in self._session.settings.listing()]
        return sorted({*_FIXED, *_IGNORED, *_DEFAULTS, *_SETTINGS, *settings, *_OF_DATABASE})

    def value(self, name: str) -> Value:
        name = _unscoped(name.removeprefix("global."))
        for values in _FIXED, _IGNORED, self._values:
            if name in values:
                return values[name]
        if name in _OF_DATABASE:
            return _spelled(self._session.names(as_query=False).catalog.collation)[_OF_DATABASE.index(name)]
        try:
            text = self._session.settings.show(_SETTINGS.get(name, name))
        except SqlError as error:
            raise MysqlError(Number.UNKNOWN_VARIABLE, f'unknown system variable "{name}"', error.hint) from None
        if name in _SETTINGS:
            return {"off": 0, "on": 1}.get(text, text.upper().replace(" ", "-"))
        return text

    def change(self, name: str, text: str | None, to_default: bool = False) -> tuple[str, str | None] | None:
        """Return the setting that the engine must change for it, if any, and the value. None is the default."""
        if name.startswith("global."):
            raise unsupported("SET GLOBAL")
        if (name := _unscoped(name)) in (*_FIXED, *_OF_DATABASE):
            raise MysqlError(Number.READ_ONLY_VARIABLE, f'variable "{name}" is read-only')
        if name in _IGNORED:
            return None
        self.value(name)  # for its error
        if to_default:
            text = str(_DEFAULTS[name]) if name in _DEFAULTS else None
        elif text is None and name != "character_set_results":
            raise MysqlError(Number.WRONG_VALUE, f'variable "{name}" cannot be NULL')
        if name not in _DEFAULTS:
            return _SETTINGS.get(name, name), text and (text.replace("-", " ") if name in _SETTINGS else text)
        self._values[name] = None if text is None else self._checked(name, text)
        return ("timezone", _zone(str(text))) if name == "time_zone" else None

    def _checked(self, name: str, text: str) -> Value:
        match name:
            case "autocommit":
                assert SWITCH.parse
                try:
                    return int(SWITCH.parse(text))
                except ValueError:
                    raise SqlError(SqlState.INVALID_PARAMETER_VALUE, f'autocommit cannot be "{text}"') from None
            case "sql_mode":
                if refused := [mode for mode in text.upper().split(",") if not _MODES.fullmatch(mode)]:
                    raise unsupported(f"the sql_mode {refused[0]}")
                return text.upper()
            case "time_zone":
                self._session.settings.changed("timezone", _zone(text))
                return text
        if (name, text.lower()) != ("character_set_results", "binary"):
            character_set(text, of_client=name == "character_set_client")
        return text.lower()


def _spelled(collation: Collation) -> tuple[str, str]:
    """Its character set and its name, in MySQL's words if MySQL has them."""
    encoding = collation.encoding or UTF8
    name = encoding.mysql_name or encoding.name
    return name, f"{name}_bin" if collation.is_c else collation.name


def _size(name: str, value: TypedValue) -> int:
    return getsizeof(name) + getsizeof(value.value)


def _unscoped(name: str) -> str:
    return name.removeprefix("session.").removeprefix("local.")


def _zone(name: str) -> str:
    """MySQL counts an offset eastward, and the engine's settings westward.

    >>> _zone("+05:30"), _zone("Asia/Kolkata")
    ('<+05:30>-05:30', 'Asia/Kolkata')
    """
    if name.upper() in ("SYSTEM", "+00:00"):
        return "UTC"
    return f"<{name}>{'-' if name[0] == '+' else '+'}{name[1:]}" if name.startswith(("+", "-")) else name
