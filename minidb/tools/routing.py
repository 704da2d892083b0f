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

A function may do anything, such as change a setting by which row-level security filters later reads. So a call that is
not known to be harmless needs the primary, and so does the rest of that session. `pins` answers that second question.
It is apart from `route` because it has to read all of a write.
"""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from sly.lex import Token

from minidb.features import load_features
from minidb.features.alter.grammar import Alter
from minidb.features.comparisons.grammar import Quantified
from minidb.features.copy.grammar import CopyFrom, CopyTo
from minidb.features.create_table_as import CreateTableAs
from minidb.features.routines.grammar import CallProcedure, Do
from minidb.features.truncate import Truncate
from minidb.features.whole_rows.binder import FieldName
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.keywords import COLUMN_NAMES, KEYWORDS, RESERVED
from minidb.kernel.parser.lexer import Lexer, tokenize
from minidb.kernel.parser.parser import parse
from minidb.kernel.parser.scripts import skip_blank
from minidb.tools.harmless import OPERATORS, PRIMARY_FUNCTIONS, READING_FUNCTIONS

_REPLICA_CALLS = READING_FUNCTIONS | OPERATORS
_HARMLESS_CALLS = _REPLICA_CALLS | PRIMARY_FUNCTIONS
_ROLE_SETTINGS = ("transaction_read_only", "in_hot_standby")  # by these, drivers ask whether they may write
_LOCAL_VIEWS = re.compile(r"pg_(prepared_statements|cursors|locks|stat_\w+|replication_\w+)")  # each server's differ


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

    `writing_functions` are not trusted even if a built-in function has that name, and `*` in a name stands for any
    characters. A text in which one of the regular expressions `primary_patterns` is found goes to the primary too.
    """
    if isinstance(writing_functions, str) or isinstance(primary_patterns, str):
        raise TypeError("writing_functions and primary_patterns take a list of strings, not one string")
    # In the insert-shortcut lab, students write the rest of this block.
    if enable_insert_shortcut and (table := inserted_table(sql)):
        return Route("primary", table)
    try:
        load_features()
        statements = parse(sql)
    except SqlError:  # it may be wrong, or it may be SQL that only the servers know
        return UNKNOWN_WRITE
    if not statements:
        return UNKNOWN_READ
    if not all(map(_is_reading_kind, statements)):
        return Route("primary", next(filter(None, map(_written_table, statements)), None))
    if any(_search(pattern, sql) for pattern in primary_patterns):
        return WRITE
    writers = _any_name_of(tuple(writing_functions))
    return WRITE if any(_needs_primary(statement, writers) for statement in statements) else READ


def pins(sql: str, writing_functions: Collection[str] = ()) -> bool:
    """Whether `sql` has a call that might change the session, so that no replica can stand in for it afterwards.

    >>> pins("INSERT INTO visit VALUES (login('b'))"), pins("INSERT INTO visit VALUES (nextval('s'), now())")
    (True, False)
    """
    writers = _any_name_of(tuple(writing_functions))
    try:
        nodes = [node for statement in parse(sql) for node, _ in nodes_in(statement)]
    except SqlError:
        return _might_call(sql, writers)
    if any(isinstance(node, Do | CallProcedure) for node in nodes):
        return True
    calls = filter(None, (_called_name(node, writers) for node in nodes))
    return any(name not in _HARMLESS_CALLS or writers.fullmatch(name) for name in calls)


def inserted_table(sql: str) -> str | None:
    """The minimal grammar, `INSERT INTO name ['.' name]`. The lexer reads a token only when it is asked for one.

    >>> inserted_table('insert /* here */ into Shop."Order" values'), inserted_table("SELECT 1")
    ('Order', None)
    """
    # In the insert-shortcut lab, students write the rest of this block.
    tokens: Iterator[Token] = Lexer().tokenize(sql)
    try:
        if next(tokens).type != "INSERT" or next(tokens).type != "INTO":
            return None
        name = next(tokens)
        while sql.startswith(".", skip_blank(sql, name.value.span.end)):  # a peek, since a token can be of any length
            _dot, name = next(tokens), next(tokens)
    except (StopIteration, SqlError, UnicodeError):
        return None
    return name.value.value if _is_word(name.type) else None


def _is_word(token_type: str) -> bool:
    return token_type in KEYWORDS or token_type in ("WORD", "QUOTED_WORD")


def _may_name_function(token_type: str) -> bool:
    return _is_word(token_type) and token_type not in RESERVED and token_type not in COLUMN_NAMES


def _is_reading_kind(statement: ast.Statement) -> bool:
    match statement:
        case ast.Query() | CopyTo(path=None):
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
        case CopyFrom(table) | ast.CreateTable(table) | CreateTableAs(table) | ast.CreateIndex(table=table):
            return table.name
        case Truncate([table, *_]) | ast.Drop("table", [table, *_]) | Alter("table", table):
            return table.name
        case ast.Explain(explained):
            return _written_table(explained)
    return None


def _needs_primary(statement: ast.Statement, writers: re.Pattern[str]) -> bool:
    for node, _ in nodes_in(statement):
        match node:
            case ast.Clause(locks_rows=True) | ast.Insert() | ast.Update() | ast.Delete():
                return True
            case ast.TableName(name, schema) if schema == "pg_temp" or _LOCAL_VIEWS.fullmatch(name):
                return True
        called = _called_name(node, writers)
        if called and (called not in _REPLICA_CALLS or writers.fullmatch(called)):
            return True
    return False


def _called_name(node: ast.Node, writers: re.Pattern[str]) -> str | None:
    """The function or operator that `node` calls. A schema other than pg_catalog is part of the name."""
    match node:
        case ast.Call(name) | ast.Operation(name) | Quantified(name):
            return name
        case FieldName(name=name):  # `(x).f` can be the call `f(x)`
            return name
        case ast.ColumnName(name, str()) if _is_function_name(name, writers):
            return name
    return None


def _is_function_name(name: str, writers: re.Pattern[str]) -> bool:
    """To PostgreSQL, `t.f` can be the call `f(t)`. It is nearly always a column, so only these names count as calls."""
    return name in PRIMARY_FUNCTIONS or name.startswith(("pg_", "setseed")) or bool(writers.fullmatch(name))


def _might_call(sql: str, writers: re.Pattern[str]) -> bool:
    """Judge a text that does not parse by its tokens. Whatever looks like an unknown call counts as one."""
    try:
        tokens = list(tokenize(sql))
    except SqlError:
        return True
    kinds = [None, *(token.type for token in tokens), None]
    for before, token, after in zip(kinds, tokens, kinds[2:], strict=False):
        name = token.value.value
        if token.type in ("DO", "CALL") or (before, token.type) == (")", "."):  # `(x).f` can be the call `f(x)`
            return True
        if before == "." and (after == "(" or _is_function_name(name, writers)):
            return True
        is_call = token.type == "OTHER_OPERATOR" or (_may_name_function(token.type) and after == "(")
        if is_call and (name not in _HARMLESS_CALLS or writers.fullmatch(name)):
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
