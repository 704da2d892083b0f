"""Settings: what SET changes and SHOW reads.

A `Settings` object is immutable. SET makes a new one, so ROLLBACK only has to put the old one back, and a worker can be
sent the very settings that its leader has. Each setting has a `Kind`, which reads its value from text and shows it.

>>> settings = Settings().changed("statement_timeout", "1.5min")
>>> settings.statement_timeout, settings.show("statement_timeout")
(90000, '90s')
"""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, Self

from minidb.kernel.errors import SqlError, SqlState, did_you_mean, unsupported


class Kind(NamedTuple):
    """How a setting's value is read and shown. `parse` raises ValueError to say what it expected."""

    parse: Callable[[str], Any] | None
    show: Callable[[Any], str] = str


def _parse_switch(text: str) -> bool:
    if text.lower() in ("on", "true", "t", "yes", "y", "1"):
        return True
    if text.lower() in ("off", "false", "f", "no", "n", "0"):
        return False
    raise ValueError("Use on or off.")


def _quantity(highest: int, bare: int = 1, **units: int) -> Kind:
    """A number with an optional unit, such as `8MB`. Without one it counts in units of `bare`."""

    def parse(text: str) -> int:
        match = re.fullmatch(r"\s*(\d{1,18}(?:\.\d*)?)\s*([a-zA-Z]*)\s*", text)
        if match and (not match[2] or match[2] in units):
            amount = round(float(match[1]) * units.get(match[2], bare))
            if amount <= highest:
                return amount
        raise ValueError(f"Use a number from 0 to {show(highest)}." + (f" Units: {', '.join(units)}." if units else ""))

    def show(amount: int) -> str:
        exact = [unit for unit, size in units.items() if amount and amount % size == 0]
        return f"{amount // units[exact[-1]]}{exact[-1]}" if exact else str(amount)

    return Kind(parse, show)


def _one_of(*choices: str, **synonyms: str) -> Kind:
    def parse(text: str) -> str:
        if (choice := synonyms.get(text.lower(), text.lower())) not in choices:
            raise ValueError(f"Use one of {', '.join(choices)}.")
        return choice

    return Kind(parse)


def _parse_path(text: str) -> str:
    if split_names(text, ",") is None:
        raise ValueError("Use the names of schemas, with commas between them.")
    return text


@lru_cache(256)
def split_names(text: str, separator: str) -> tuple[str, ...] | None:
    """The identifiers in a string, or None if it holds anything else.

    >>> split_names('"$user", Public', ","), split_names('"a.b".c', "."), split_names("a b", ",")
    (('$user', 'public'), ('a.b', 'c'), None)
    """
    name = rf'"(?:[^"]|"")*"|[^\s"{separator}]+'
    if not re.fullmatch(rf"\s*(?:(?:{name})\s*(?:[{separator}]\s*(?:{name})\s*)*)?", text):
        return None
    words = re.findall(name, text)
    return tuple(word[1:-1].replace('""', '"') if word[0] == '"' else word.encode().lower().decode() for word in words)


def one_value(value: str, *spellings: str, unless: str = "It has no other value.") -> Any:
    """Make a setting that clients send out of habit, of which minidb has just one value."""

    def parse(text: str) -> str:
        if re.sub(r"[\s'_-]", "", text.lower()) not in (re.sub(r"[\s_-]", "", value.lower()), *spellings):
            raise unsupported(f'the value "{text}" for this setting', hint=f"It is always {value}.")
        return value

    return _setting(value, Kind(parse), f"For PostgreSQL's clients. {unless}")


class Setting(NamedTuple):
    default: Any
    kind: Kind
    description: str


SETTINGS: dict[str, Setting] = {}
"""Every setting by its name: the kernel's, which are declared in `Settings` below, and those of features."""


REPORTED = [
    "application_name",
    "client_encoding",
    "server_encoding",
    "server_version",
    "standard_conforming_strings",
    "timezone",
]
"""The settings that the server tells each client about. A feature may add its own."""


def _setting(default: Any, kind: Kind, description: str) -> Any:
    return Setting(default, kind, description)


def add_setting(name: str, default: Any, kind: Kind, description: str) -> None:
    """Extension point: a feature adds a setting of its own, and reads it as `settings[name]`."""
    SETTINGS[name] = Setting(default, kind, description)


MESSAGE_LEVELS = ("debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error")

SWITCH = Kind(_parse_switch, lambda on: "on" if on else "off")
STRING = Kind(str)
MESSAGE_LEVEL = _one_of(*MESSAGE_LEVELS, debug="debug2")
ISOLATION = _one_of("read uncommitted", "read committed", "repeatable read", "serializable")
READ_ONLY = Kind(None)
_BYTE_UNITS = {"B": 1, "kB": 2**10, "MB": 2**20, "GB": 2**30, "TB": 2**40}
BYTES = _quantity(2**44, bare=8192, **_BYTE_UNITS)
KILOBYTES = _quantity(2**44, bare=1024, **_BYTE_UNITS)
MILLISECONDS = _quantity(2**31 - 1, ms=1, s=1000, min=60_000, h=3_600_000, d=86_400_000)

# PostgreSQL has these, so asking for one is not a typing mistake.
_LACKING = re.compile(
    r"enable_\w+|\w+_(mem|memory|cost|timeout|limit|buffers|size)|(lc|log|default|transaction|max|jit)(_\w+)?"
    r"|\w+\.\w+"
)
_SYNONYMS = {"force_parallel_mode": "debug_parallel_query", "session_authorization": "session_user"}


class Settings:
    enable_zero_copy: bool = _setting(True, SWITCH, "Workers write tuples from the page straight into their ring.")
    # In the c-locale lab, this default is False.
    enable_c_locale_shortcut: bool = _setting(True, SWITCH, "The C collation compares stored bytes, without keys.")
    # In the ascii-weights lab, this default is False.
    enable_ascii_weights: bool = _setting(True, SWITCH, "ASCII text takes its weights from a table, not from ICU.")
    # In the direct-send lab, this default is False.
    enable_direct_send: bool = _setting(True, SWITCH, "Each type sends itself, without a string for each value.")
    # In the insert-shortcut lab, this default is False.
    enable_insert_shortcut: bool = _setting(True, SWITCH, "An INSERT's rows of literals go straight into columns.")
    enable_row_executor: bool = _setting(True, SWITCH, "A statement that reads few rows runs one row at a time.")

    enable_constant_folding: bool = _setting(True, SWITCH, "Constant expressions are computed while planning.")
    enable_predicate_pushdown: bool = _setting(True, SWITCH, "Conditions move down toward the scans.")
    enable_column_pruning: bool = _setting(True, SWITCH, "Columns that nobody reads are dropped early.")
    enable_extension_rules: bool = _setting(True, SWITCH, "The rewrite rules of extensions run.")
    enable_seqscan: bool = _setting(True, SWITCH, "Off, a table is scanned whole only if no index applies.")
    enable_indexscan: bool = _setting(True, SWITCH, "Plans may use indexes.")
    enable_hashjoin: bool = _setting(True, SWITCH, "Plans may use hash joins.")
    enable_nestloop: bool = _setting(True, SWITCH, "Off, a nested loop is used only if nothing else can do the join.")
    enable_range_joins: bool = _setting(True, SWITCH, "An index nested loop may search for more than an equality.")

    # In the zero-copy lab, this default is 0.
    max_parallel_workers_per_gather: int = _setting(2, _quantity(1024), "The workers that one Gather asks for.")
    min_parallel_table_scan_size: int = _setting(8 * 2**20, BYTES, "The smallest table that is scanned in parallel.")
    parallel_leader_participation: bool = _setting(True, SWITCH, "The leader scans too, when it has nothing to read.")
    debug_parallel_query: bool = _setting(False, SWITCH, "Every scan that can run in workers does, without the leader.")
    debug_expire_batches: bool = _setting(False, SWITCH, "Batches from workers turn to junk as soon as they expire.")
    debug_row_executor: bool = _setting(False, SWITCH, "The row executor runs every plan that it can, however large.")
    statement_timeout: int = _setting(0, MILLISECONDS, "How long a statement may run. 0 means no limit.")
    lock_timeout: int = _setting(0, MILLISECONDS, "How long one wait for another transaction may last, or 0.")
    idle_in_transaction_session_timeout: int = _setting(
        0, MILLISECONDS, "How long the server lets a client sit idle in a transaction, or 0."
    )
    max_query_memory: int = _setting(4 * 2**30, KILOBYTES, "The most memory that one statement may hold, or 0.")

    transaction_isolation: str = _setting("read committed", ISOLATION, "The isolation level of this transaction.")
    transaction_read_only: bool = _setting(False, SWITCH, "Whether this transaction refuses to write.")
    default_transaction_isolation: str = _setting("read committed", ISOLATION, "The level of each new transaction.")
    default_transaction_read_only: bool = _setting(False, SWITCH, "Whether each new transaction is READ ONLY.")

    search_path: str = _setting('"$user", public', Kind(_parse_path), "The schemas in which a bare name is looked for.")
    client_min_messages: str = _setting("notice", MESSAGE_LEVEL, "The least grave message that is sent.")
    application_name: str = _setting("", STRING, "The name that the client gives itself.")
    client_encoding: str = one_value("UTF8", "unicode", "sqlascii", unless="A client of the server may choose another.")
    standard_conforming_strings: str = one_value("on", "true")
    timezone: str = one_value("UTC")

    lc_collate: str = _setting("C", READ_ONLY, "The database's default collation.")
    server_encoding: str = _setting("UTF8", READ_ONLY, "The database's default encoding for stored text.")
    server_version: str = _setting("15.0 (minidb)", READ_ONLY, "The PostgreSQL release whose behaviour minidb follows.")
    server_version_num: str = _setting("150000", READ_ONLY, "The same release, as a number.")
    session_user: str = _setting("minidb", READ_ONLY, "The name that the client connected with.")
    is_superuser: bool = _setting(True, Kind(None, SWITCH.show), "Whether the current role is the administrator.")
    role: str = _setting("none", _one_of("none"), "The role that SET ROLE has chosen.")
    role_oid = session_role_oid = 0
    """The roles behind `current_user` and `session_user`. Zero is the administrator. SET cannot name these."""
    is_definer = False
    """Whether a function is running as its owner."""

    def __init__(self, **values: Any) -> None:
        vars(self).update({name: setting.default for name, setting in SETTINGS.items()}, **values)
        self.is_superuser = not self.role_oid
        self.schemas = _schemas(self.search_path, self.current_user)
        """The search path as a list."""

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Settings) and vars(self) == vars(other)

    def replace(self, **values: Any) -> Self:
        return type(self)(**vars(self) | values)

    @property
    def current_user(self) -> str:
        return self.session_user if self.role == "none" else self.role

    def show(self, name: str) -> str:
        name = _resolve(name)
        return SETTINGS[name].kind.show(getattr(self, name))

    def changed(self, name: str, text: str) -> Self:
        name = _resolve(name)
        parse = SETTINGS[name].kind.parse
        if parse is None:
            raise SqlError(SqlState.CANT_CHANGE_RUNTIME_PARAM, f'parameter "{name}" cannot be changed')
        try:
            return self.replace(**{name: parse(text)})
        except ValueError as expected:
            message = f'invalid value for parameter "{name}": "{text}"'
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message, hint=str(expected)) from None

    def listing(self) -> list[tuple[str, str, str]]:
        """The name, value and description of every setting."""
        return [(name, self.show(name), SETTINGS[name].description) for name in sorted(SETTINGS)]


SETTINGS.update({name: value for name, value in vars(Settings).items() if isinstance(value, Setting)})


def _schemas(search_path: str, user: str) -> tuple[str, ...]:
    return tuple(user if name == "$user" else name for name in split_names(search_path, ",") or () if name)


def spelled(name: str) -> str:
    """A setting's name as PostgreSQL writes it."""
    return {"datestyle": "DateStyle", "intervalstyle": "IntervalStyle", "timezone": "TimeZone"}.get(name, name)


def _resolve(name: str) -> str:
    name = _SYNONYMS.get(name.lower(), name.lower())
    if name in SETTINGS:
        return name
    hint = did_you_mean(name, SETTINGS)
    if _LACKING.fullmatch(name):
        raise unsupported(f'the setting "{name}"', hint=hint)
    raise SqlError(SqlState.UNDEFINED_OBJECT, f'unrecognized configuration parameter "{name}"', hint=hint)
