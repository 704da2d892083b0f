"""What PostgreSQL's drivers, connection pools and pg_dump send out of habit: a few commands and settings."""

from minidb.kernel.ddl.indexes import MOST_KEY_COLUMNS
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.settings import READ_ONLY, REPORTED, SWITCH, add_setting, one_value

# DEALLOCATE and UNLISTEN, which a connection pool sends to make a session as new.


@syntax_node
class Deallocate(ast.SessionCommand):
    name: ast.Name | None
    """None for ALL."""


@syntax_node
class Unlisten(ast.SessionCommand):
    channel: ast.Name | None
    """None for `*`."""


@rule("statement: DEALLOCATE [PREPARE] (name | ALL)")
def deallocate(span: Span, name: ast.Name | None) -> Deallocate:
    return Deallocate(name, span=span)


@rule("statement: UNLISTEN (name | '*')")
def unlisten(span: Span, channel: ast.Name | None) -> Unlisten:
    return Unlisten(channel, span=span)


@run_command.register
def _deallocate(statement: Deallocate, execution: Execution) -> Result:
    kept = execution.state.prepared_statements
    if statement.name is None:
        for name in kept.keys() - {""}:
            del kept[name]
        return Result("DEALLOCATE ALL")
    if kept.pop(statement.name.text, None) is None:
        message = f'prepared statement "{statement.name.text}" does not exist'
        raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, message)
    return Result("DEALLOCATE")


@run_command.register
def _unlisten(statement: Unlisten, execution: Execution) -> Result:
    return Result("UNLISTEN")  # there is no LISTEN, so the session already listens to nothing


# Settings that drivers, pg_dump and textbooks send, and that have no effect or only one value in minidb.


for name in "enable_mergejoin", "enable_indexonlyscan", "jit", "default_with_oids":
    add_setting(name, *one_value("off", "false"))

add_setting("extra_float_digits", *one_value("1", "2", "3"))  # any positive number asks for the shortest exact digits
add_setting("bytea_output", *one_value("hex"))
add_setting("datestyle", *one_value("ISO, MDY", "iso", "mdy", "iso,us"))
add_setting("intervalstyle", *one_value("postgres"))
add_setting("integer_datetimes", "on", READ_ONLY, "Times are whole microseconds.")
add_setting("in_hot_standby", "off", READ_ONLY, "A server is never a standby.")
add_setting("max_index_keys", str(MOST_KEY_COLUMNS), READ_ONLY, "The most columns that an index may have.")
REPORTED += ["datestyle", "default_transaction_read_only", "in_hot_standby", "integer_datetimes", "intervalstyle"]
REPORTED += ["is_superuser", "session_authorization"]

# pg_dump sets these.
add_setting("check_function_bodies", True, SWITCH, "Whether CREATE FUNCTION checks the function's body.")
add_setting("synchronize_seqscans", *one_value("off", "false"))
add_setting("row_security", True, SWITCH, "No effect: there are no policies.")
add_setting("default_table_access_method", *one_value("heap"))
add_setting("default_tablespace", *one_value("", '""'))
add_setting("transaction_timeout", *one_value("0"))
add_setting("xmloption", *one_value("content"))
