"""`@@name` and `@name`. A system variable is one of MySQL's that clients ask about, or else a setting of the engine."""

import re
from sys import getsizeof

from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.protocol.framing import LARGE_LIMIT
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import TypedValue
from minidb.kernel.types.collation import find_collation
from minidb.kernel.types.encodings import UTF8
from minidb.tools.mysql.charsets import (
    SERVER_COLLATION,
    character_set,
    database_collation,
    engine_collation,
    usual_collation,
)
from minidb.tools.mysql.errors import MysqlError, Number
from minidb.version import VERSION

Value = str | int | None

SERVER_VERSION = "10.11.0-MariaDB-minidb"

_FIXED: dict[str, Value] = {
    "version": SERVER_VERSION,
    "version_comment": f"minidb {VERSION}",
    "license": "MIT",
    "max_allowed_packet": LARGE_LIMIT,
    "net_buffer_length": 16_384,
    "lower_case_table_names": 1,
    "system_time_zone": "UTC",
    **dict.fromkeys(["socket", "init_connect"], ""),
    **dict.fromkeys(["performance_schema", "query_cache_size"], 0),
    **{f"character_set_{part}": "utf8mb4" for part in ("server", "system")},
    "collation_server": SERVER_COLLATION,
}
"""These are read-only."""
_ONE_VALUE: dict[str, Value] = {
    **dict.fromkeys(["auto_increment_increment", "auto_increment_offset", "explicit_defaults_for_timestamp"], 1),
    **dict.fromkeys(["sql_auto_is_null", "sql_safe_updates"], 0),
    "sql_select_limit": 2**64 - 1,
    "default_storage_engine": "InnoDB",
    "query_cache_type": "OFF",
}
"""A client may set these, but only to the value that they have. minidb would not obey any other."""
_SWITCHES = ("autocommit", "foreign_key_checks", "unique_checks", "sql_notes")
"""With `unique_checks` off MariaDB may skip some checks, and minidb skips none."""
_ON_OR_OFF = {
    *(*_SWITCHES, "tx_read_only", "transaction_read_only"),
    *("sql_auto_is_null", "sql_safe_updates", "explicit_defaults_for_timestamp", "performance_schema"),
}
_TRUTHS = {"0": 0, "off": 0, "false": 0, "f": 0, "1": 1, "on": 1, "true": 1, "t": 1}
_TIMEOUTS = ("wait_timeout", "interactive_timeout", "net_read_timeout", "net_write_timeout")
"""They keep the value that a client gives them, but no connection is ever closed for them."""
_DEFAULTS: dict[str, Value] = {
    **dict.fromkeys(_SWITCHES, 1),
    **dict.fromkeys(_TIMEOUTS, 365 * 86_400),
    **{f"character_set_{part}": "utf8mb4" for part in ("client", "connection", "results")},
    "collation_connection": SERVER_COLLATION,
    "sql_mode": "STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO,NO_AUTO_CREATE_USER,NO_ENGINE_SUBSTITUTION",
    "time_zone": "+00:00",
    "tx_isolation": "REPEATABLE-READ",
    "tx_read_only": 0,
}
_OF_DATABASE = ("character_set_database", "collation_database")
_SYNONYMS = {"transaction_isolation": "tx_isolation", "transaction_read_only": "tx_read_only"}
_MODES = re.compile(
    r"|STRICT_(ALL|TRANS)_TABLES|TRADITIONAL|ONLY_FULL_GROUP_BY|ERROR_FOR_DIVISION_BY_ZERO"
    r"|NO_(ZERO_DATE|ZERO_IN_DATE|AUTO_VALUE_ON_ZERO|AUTO_CREATE_USER|ENGINE_SUBSTITUTION)"
)
"""NO_AUTO_VALUE_ON_ZERO is obeyed. Each of the others only makes an error of something, and here that always is one."""
_ENGINE_LEVELS: dict[str, ast.Isolation] = {
    "read committed": "read committed",
    "repeatable read": "read committed",  # until its first query, as `transactions` explains
    "serializable": "serializable",
}
"""MySQL's isolation levels, and the level at which the engine starts a transaction for each."""


class Variables:
    def __init__(self, session: Session, client_set: str) -> None:
        self.of_user: dict[str, TypedValue] = {}
        self._user_bytes = 0
        self._session = session
        self._values = dict(_DEFAULTS)
        for part in "client", "connection", "results":
            self.change(f"character_set_{part}", client_set)

    def _interpret(self) -> None:
        """Every statement needs these, so they are worked out only when a variable changes."""
        values = self._values
        self.autocommit = bool(values["autocommit"])
        self.isolation = str(values["tx_isolation"]).lower().replace("-", " ")
        self.zero_draws = "NO_AUTO_VALUE_ON_ZERO" not in str(values["sql_mode"])
        self.literal_collation = find_collation(engine_collation(str(values["collation_connection"])))
        self.client_encoding = character_set(str(values["character_set_client"]))
        results = values["character_set_results"]
        self.results_encoding = None if results in (None, "binary") else character_set(str(results))
        """None means that the client wants no conversion."""
        self.names_encoding = self.results_encoding or UTF8

    def remember(self, name: str, value: TypedValue) -> None:
        """No statement holds this memory, so it has a limit of its own."""
        change = _size(name, value) - (_size(name, self.of_user[name]) if name in self.of_user else 0)
        if self._user_bytes + change > LARGE_LIMIT:
            raise SqlError(SqlState.PROGRAM_LIMIT_EXCEEDED, f"user variables may hold only {LARGE_LIMIT >> 20} MB")
        self.of_user[name], self._user_bytes = value, self._user_bytes + change

    def names(self) -> list[str]:
        settings = [name for name, *_ in self._session.settings.listing()]
        return sorted({*_FIXED, *_ONE_VALUE, *_DEFAULTS, *_SYNONYMS, *settings, *_OF_DATABASE})

    def value(self, name: str) -> Value:
        changeable = _DEFAULTS if name.startswith("global.") else self._values
        name = _unscoped(name.removeprefix("global."))
        for values in _FIXED, _ONE_VALUE, changeable:
            if name in values:
                return values[name]
        if name in _OF_DATABASE:
            collation = database_collation(self._session.names(as_query=False).catalog.collation)
            return collation if name == "collation_database" else collation.partition("_")[0]
        try:
            return self._session.settings.show(name)
        except SqlError as error:
            raise MysqlError(Number.UNKNOWN_VARIABLE, f'unknown system variable "{name}"', error.hint) from None

    def shown(self, name: str) -> str:
        """The value as SHOW VARIABLES gives it."""
        value = self.value(name)
        if name in _ON_OR_OFF:
            return "ON" if value else "OFF"
        return "" if value is None else str(value)

    def change(self, name: str, text: str | None, to_default: bool = False) -> tuple[str, str | None] | None:
        """Return the setting that the engine must change for it, if any, and the value. None is the default."""
        if name.startswith("global."):
            raise unsupported("SET GLOBAL")
        if (name := _unscoped(name)) in (*_FIXED, *_OF_DATABASE):
            raise MysqlError(Number.READ_ONLY_VARIABLE, f'variable "{name}" is read-only')
        self.value(name)  # for its error
        if to_default:
            text = str(_DEFAULTS[name]) if name in _DEFAULTS else None
        elif text is None and name != "character_set_results":
            raise MysqlError(Number.WRONG_VALUE, f'variable "{name}" cannot be NULL')
        if name in _ONE_VALUE:
            if text is not None and text.upper() not in (self.shown(name).upper(), str(_ONE_VALUE[name])):
                raise unsupported(f"{name} = {text}", hint=f"It is always {self.shown(name)}.")
            return None
        if name not in _DEFAULTS:
            return name, text
        self._values[name] = value = None if text is None else self._checked(name, text)
        if name == "character_set_connection":
            self._values["collation_connection"] = usual_collation(str(value))
        self._interpret()
        match name:
            case "time_zone":
                return "timezone", _zone(str(value))
            case "foreign_key_checks":
                return "check_foreign_keys", str(value)
            case "tx_isolation":
                return "default_transaction_isolation", engine_level(self.isolation)
            case "tx_read_only":
                return "default_transaction_read_only", str(value)
        return None

    def _checked(self, name: str, text: str) -> Value:
        match name:
            case _ if name in _ON_OR_OFF and text.lower() in _TRUTHS:
                return _TRUTHS[text.lower()]
            case _ if name in _TIMEOUTS and re.fullmatch("[0-9]{1,18}", text):
                return int(text)
            case "sql_mode":
                if refused := [mode for mode in text.upper().split(",") if not _MODES.fullmatch(mode)]:
                    raise unsupported(f"the sql_mode {refused[0]}")
                return text.upper()
            case "time_zone":
                self._session.settings.changed("timezone", _zone(text))
                return text
            case "tx_isolation":
                engine_level(text.lower().replace("-", " "))
                return text.upper().replace(" ", "-")
            case "collation_connection":
                find_collation(engine_collation(text.lower()))  # for its error
                return text.lower()
            case "character_set_results" if text.lower() == "binary":
                return "binary"
            case "character_set_results" | "character_set_client" | "character_set_connection":
                character_set(text, of_client=name != "character_set_results")
                return text.lower()
        raise MysqlError(Number.WRONG_VALUE, f'variable "{name}" cannot be "{text}"')


def engine_level(isolation: str) -> ast.Isolation:
    if isolation not in _ENGINE_LEVELS:
        raise unsupported(f"the isolation level {isolation.upper()}")
    return _ENGINE_LEVELS[isolation]


def _size(name: str, value: TypedValue) -> int:
    return getsizeof(name) + getsizeof(value.value)


def _unscoped(name: str) -> str:
    name = name.removeprefix("session.").removeprefix("local.")
    return _SYNONYMS.get(name, name)


def _zone(name: str) -> str:
    """MySQL counts an offset eastward, and the engine's settings westward.

    >>> _zone("+05:30"), _zone("Asia/Kolkata")
    ('<+05:30>-05:30', 'Asia/Kolkata')
    """
    if name.upper() in ("SYSTEM", "+00:00"):
        return "UTC"
    return f"<{name}>{'-' if name[0] == '+' else '+'}{name[1:]}" if name.startswith(("+", "-")) else name
