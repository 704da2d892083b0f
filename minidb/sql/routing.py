"""Routing: may a replica run this text, or does it need the primary?

>>> route("SELECT count(*) FROM photo")
Route(target='replica', table=None)
>>> route("INSERT INTO photo VALUES (nobody reads this far")
Route(target='primary', table='photo')

A read on the primary wastes a little, and a write on a replica is a fault. So only what is known to read goes to a
replica. The decision needs little of a statement, and this is idea 5: parse no more than that.

1. A minimal grammar stops once it has seen `INSERT INTO name`.
2. Cheap checks come first. Patterns and function calls are searched only in what could still go to a replica.
3. Text that does not parse gets a prebuilt answer, with no second parse.
4. Nothing goes over the text to learn its length or to check it, and no second guess is made at whether it is a
   SELECT. An INSERT of 10 MB therefore takes as long as one of 100 bytes.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from sly.lex import Token

from minidb.errors import SqlError
from minidb.sql import ast
from minidb.sql.keywords import KEYWORDS
from minidb.sql.lexer import Lexer
from minidb.sql.limits import nodes_in
from minidb.sql.parser import parse
from minidb.sql.scripts import skip_blank

WRITING_FUNCTIONS = (
    *("nextval", "setval", "currval", "lastval", "pg_sequence_last_value"),
    *("pg_advisory_*", "pg_try_advisory_*", "pg_notify", "pg_listening_channels", "set_config", "setseed"),
    *("txid_current*", "pg_current_xact_id*", "pg_export_snapshot", "lo_*", "loread", "lowrite"),
    *("query_to_xml*", "cursor_to_xml*", "ts_stat", "ts_rewrite", "dblink*"),  # these run SQL that is in a string
    *("brin_*summarize_*", "gin_clean_pending_list", "pg_import_system_collations", "pg_nextoid"),
    *("pg_*_backend", "pg_backend_pid", "pg_reload_conf", "pg_rotate_logfile*", "pg_stat_reset*", "pg_promote"),
    *("pg_current_wal_*", "pg_walfile_name*", "pg_switch_wal", "pg_wal_replay_*", "pg_backup_*"),
    *("pg_create_restore_point", "pg_*replication_*", "pg_logical_*"),
)
"""PostgreSQL's functions that write, or that are about a session or server which has to be the primary's."""

_ROLE_SETTINGS = ("transaction_read_only", "in_hot_standby")  # by these, drivers ask whether they may write
_LOCAL_VIEWS = re.compile(r"pg_(prepared_statements|cursors|locks|stat_\w+|replication_\w+)")  # each server's differ
_NAME_TOKENS = KEYWORDS | {"WORD", "QUOTED_WORD"}


class Route(NamedTuple):
    target: Literal["primary", "replica"]
    table: str | None = None
    """The table that the first write names, without its schema."""


READ = UNKNOWN_READ = Route("replica")
WRITE = UNKNOWN_WRITE = Route("primary")


def route(
    sql: str,
    *,
    writing_functions: Collection[str] = (),
    primary_patterns: Collection[str | re.Pattern[str]] = (),
    enable_insert_shortcut: bool = True,
) -> Route:
    """Where `sql`, which may hold several statements, has to run.

    `writing_functions` adds to `WRITING_FUNCTIONS`, and `*` in a name stands for any characters. A text in which one
    of the regular expressions `primary_patterns` is found goes to the primary too.
    """
    if isinstance(writing_functions, str) or isinstance(primary_patterns, str):
        raise TypeError("writing_functions and primary_patterns take a list of strings, not one string")
    if enable_insert_shortcut and (table := inserted_table(sql)):
        return Route("primary", table)
    try:
        statements = parse(sql)
    except SqlError:  # it may be wrong, or it may be SQL that only the servers know
        return UNKNOWN_WRITE
    if not statements:
        return UNKNOWN_READ
    if not all(map(_is_reading_kind, statements)):
        return Route("primary", next(filter(None, map(_written_table, statements)), None))
    if any(_search(pattern, sql) for pattern in primary_patterns):
        return WRITE
    writers = _any_name_of((*WRITING_FUNCTIONS, *writing_functions))
    return WRITE if any(_needs_primary(statement, writers) for statement in statements) else READ


def inserted_table(sql: str) -> str | None:
    """The minimal grammar, `INSERT INTO name ['.' name]`. The lexer reads a token only when it is asked for one.

    >>> inserted_table('insert /* here */ into Shop."Order" values'), inserted_table("SELECT 1")
    ('Order', None)
    """
    tokens: Iterator[Token] = Lexer(qmark=False).tokenize(sql)
    try:
        if next(tokens).type != "INSERT" or next(tokens).type != "INTO":
            return None
        name = next(tokens)
        while sql.startswith(".", skip_blank(sql, name.value.span.end)):  # a peek, since a token can be of any length
            _dot, name = next(tokens), next(tokens)
    except (StopIteration, SqlError, UnicodeError):
        return None
    return name.value.value if name.type in _NAME_TOKENS else None


def _is_reading_kind(statement: ast.Statement) -> bool:
    match statement:
        case ast.Query() | ast.CopyTo(path=None):
            return True
        case ast.Show(name):
            return not name or name.text.lower() not in _ROLE_SETTINGS
        case ast.Explain(explained):
            return _is_reading_kind(explained)
    return False


def _written_table(statement: ast.Statement) -> str | None:
    match statement:
        case ast.Insert(target) | ast.Update(target) | ast.Delete(target):
            return target.table.name
        case ast.CopyFrom(table) | ast.CreateTable(table) | ast.CreateTableAs(table) | ast.CreateIndex(table=table):
            return table.name
        case ast.Truncate([table, *_]) | ast.Drop("table", [table, *_]) | ast.Alter("table", table):
            return table.name
        case ast.Explain(explained):
            return _written_table(explained)
    return None


def _needs_primary(statement: ast.Statement, writers: re.Pattern[str]) -> bool:
    for node, _ in nodes_in(statement):
        match node:
            case ast.Locking() | ast.Insert() | ast.Update() | ast.Delete():
                return True
            case ast.Call(name) | ast.ColumnName(name, str()) if writers.fullmatch(_unqualified(name)):
                return True  # to PostgreSQL, t.f can be the call f(t)
            case ast.TableName(name, schema) if schema == "pg_temp" or _LOCAL_VIEWS.fullmatch(name):
                return True
    return False


def _search(pattern: str | re.Pattern[str], sql: str) -> re.Match[str] | None:
    return re.search(pattern, sql, re.IGNORECASE | re.DOTALL) if isinstance(pattern, str) else pattern.search(sql)


@lru_cache(maxsize=16)
def _any_name_of(functions: tuple[str, ...]) -> re.Pattern[str]:
    names = (re.escape(_unqualified(name).strip('"')).replace(r"\*", ".*") for name in functions)
    return re.compile("|".join(names), re.IGNORECASE)


def _unqualified(name: str) -> str:
    return name.rpartition(".")[2]
