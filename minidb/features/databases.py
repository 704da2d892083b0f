"""CREATE, ALTER and DROP DATABASE, and the database `postgres`.

The kernel starts with one database, `minidb`. Each further database is one more set of catalog versions in the same
server. The list of databases is in no catalog and has no versions, so these statements cannot be rolled back, and may
not run inside a transaction block.

This feature uses `run_command` and `AT_START`.
"""

import re

from minidb.features.alter.grammar import Alteration, Rename
from minidb.features.locales.options import DATABASE_OPTIONS, database_collation
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.database import AT_START, Database
from minidb.kernel.session.execution import Execution
from minidb.kernel.types.collation import STANDARD

NEEDS = ("alter", "locales")


# The syntax


@syntax_node
class DatabaseStatement(ast.Definition):
    can_be_rolled_back = False

    name: str


@syntax_node
class CreateDatabase(DatabaseStatement):
    options: tuple[ast.Option, ...] = ()
    if_not_exists: bool = False


@syntax_node
class AlterDatabase(DatabaseStatement):
    change: Alteration


@syntax_node
class DropDatabase(DatabaseStatement):
    if_exists: bool = False


OPTIONS = passing("database_option: ([DEFAULT] character_set | encoding)")


@rule("statement: CREATE DATABASE [@IF NOT EXISTS] name [WITH] [database_option...]")
def create_database(
    span: Span, if_not_exists: Lexeme | None, name: ast.Name, options: tuple[ast.Option, ...]
) -> CreateDatabase:
    return CreateDatabase(name.text, options, bool(if_not_exists), span=span)


@rule(
    "database_option: @(WORD | OWNER | TABLESPACE | CONNECTION LIMIT) ['='] (option_value | DEFAULT)",
    "database_option: DEFAULT @WORD ['='] option_value",
)
def database_option(span: Span, word: Lexeme, value: ast.Name | None) -> ast.Option:
    name = {"connection": "connection_limit", "charset": "character_set"}.get(word.value, word.value)
    return ast.Option(name, value.text if value else None, span=span)


@rule("database_option: [DEFAULT] COLLATE ['='] option_value")
def default_collation(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("collate", name.text, span=span)


@rule("statement: ALTER DATABASE plain_name (renaming | new_owner)")
def alter_database(span: Span, name: ast.TableName, change: Alteration) -> AlterDatabase:
    return AlterDatabase(name.name, change, span=span)


@rule("statement: DROP DATABASE [@IF EXISTS] plain_name")
def drop_database(span: Span, if_exists: Lexeme | None, name: ast.TableName) -> DropDatabase:
    return DropDatabase(name.name, bool(if_exists), span=span)


# Creating, renaming and dropping databases.


MAINTENANCE_DATABASE = "postgres"
"""Tools such as `createdb` and `psql -l` connect to this one, because every PostgreSQL server has it."""

# The options of CREATE DATABASE, and the values that ask for no more than minidb does.
_OPTIONS = {
    **dict.fromkeys(DATABASE_OPTIONS, "(?s:.*)"),
    "template": "template[01]",
    "tablespace": "pg_default",
    "connection_limit": "-1",
    "allow_connections": "true|on",
    "is_template": "false|off",
    "owner": ".*",
    "strategy": "wal_log|file_copy",
    **dict.fromkeys(["collation_version", "oid"], ""),
}


def _add_placeholder(database: Database) -> None:
    database.add(MAINTENANCE_DATABASE, STANDARD)
    database.placeholders[MAINTENANCE_DATABASE] = database.catalogs[MAINTENANCE_DATABASE].at()


AT_START.append(_add_placeholder)


@run_command.register
def run_create(statement: CreateDatabase, execution: Execution) -> Result:
    database, name = _server("CREATE DATABASE", execution), statement.name
    if statement.if_not_exists and name in database.catalogs:
        execution.state.notify(f'database "{name}" already exists, skipping', SqlState.DUPLICATE_DATABASE)
        return Result("CREATE DATABASE")

    _check_options(statement.options)
    collation = database_collation(statement.options)
    is_standard = (collation, collation.encoding) == (STANDARD, STANDARD.encoding)
    with database.changing_catalogs():
        if name not in database.catalogs or database.has_been_used(name):
            _check_free(name, database)
            database.add(name, collation)
        elif is_standard:  # a dump creates `postgres` like any other database, and the placeholder will do
            del database.placeholders[name]
        else:
            _check_idle(name, database)
            database.add(name, collation)
    return Result("CREATE DATABASE")


@run_command.register
def run_alter(statement: AlterDatabase, execution: Execution) -> Result:
    if isinstance(statement.change, Rename):
        database, new_name = _server("ALTER DATABASE", execution), statement.change.new.text
        with database.changing_catalogs():
            _check_idle(statement.name, database)
            _check_free(new_name, database)
            database.catalogs[new_name] = database.catalogs.pop(statement.name)
    else:  # OWNER TO has nothing to do, because the administrator owns every database
        execution.state.check_writable()
        execution.state.database.versions_of(statement.name)
    return Result("ALTER DATABASE")


@run_command.register
def run_drop(statement: DropDatabase, execution: Execution) -> Result:
    database, name = _server("DROP DATABASE", execution), statement.name
    if statement.if_exists and name not in database.catalogs:
        execution.state.notify(f'database "{name}" does not exist, skipping')
    else:
        with database.changing_catalogs():
            _check_idle(name, database)
            del database.catalogs[name]
    return Result("DROP DATABASE")


def _server(command: str, execution: Execution) -> Database:
    """Return the server, after checking that the session may change its list of databases now."""
    execution.state.check_writable()
    if execution.block.is_open:
        raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, f"{command} cannot run inside a transaction block")
    return execution.state.database


def _check_options(options: tuple[ast.Option, ...]) -> None:
    for option in options:
        if option.name not in _OPTIONS:
            raise SqlError(SqlState.SYNTAX_ERROR, f'option "{option.name}" not recognized', option.span)
        if option.value is not None and not re.fullmatch(f"(?i){_OPTIONS[option.name]}|default", str(option.value)):
            raise unsupported(f'a database with {option.name.upper()} "{option.value}"', option.span)


def _check_free(name: str, database: Database) -> None:
    if name in database.catalogs:
        raise SqlError(SqlState.DUPLICATE_DATABASE, f'database "{name}" already exists')


def _check_idle(name: str, database: Database) -> None:
    database.versions_of(name)  # for its error
    if name in database.sessions.values():
        hint = "Every session must leave it first, this one included."
        raise SqlError(SqlState.OBJECT_IN_USE, f'database "{name}" is in use', hint=hint)
