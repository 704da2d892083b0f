"""The checks on commands, which are the statements that have no plan.

A role may run only the kinds of command that are listed here. So a new feature's command is refused, until somebody
has thought about what it needs.
"""

from minidb.features.alter.grammar import SetOwner
from minidb.features.copy.grammar import CopyFrom, CopyTo
from minidb.features.databases import AlterDatabase, CreateDatabase
from minidb.features.roles.rights import require_on_columns, require_owner
from minidb.features.roles.role import role_named
from minidb.kernel.binder.scope import Scope
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.session.commands import BEFORE_COMMAND
from minidb.kernel.session.execution import Execution

ALLOWED = (
    # These concern only the session.
    *("Begin", "SetTransaction", "Savepoint", "Commit", "Rollback", "SetConstraints", "Set", "Reset", "Show"),
    *("Fetch", "Close", "Deallocate", "Unlisten", "Discard", "DropTemporary"),
    # The statements inside these are checked.
    *("Explain", "Declare", "Prepare", "Execute", "CallProcedure", "Do"),
    # These make their own checks.
    *("Lock", "GrantPrivileges", "RevokePrivileges", "GrantRoles", "RevokeRoles", "AlterRole"),
    # `check_command` checks these.
    *("CopyFrom", "CopyTo", "Vacuum", "Analyze"),
    # editor.py checks these.
    *("CreateTable", "CreateTableAs", "CreateIndex", "CreateView", "CreateSequence", "Alter", "Drop", "CommentOn"),
    *("Truncate", "CreateMaterializedView", "Refresh", "CreateSchema", "AlterSchema", "DropSchema"),
    *("CreateCollation", "AlterCollation", "AlterType", "CreateEnum", "CreateDomain"),
    *("CreateRoutine", "CreateAggregate", "AlterRoutine", "CreateTrigger", "RenameTrigger"),
    *("DropObjects", "CommentOnObject"),
)
"""The classes of the commands that a role may run. They are given by name, so that their features can be deleted."""


def check_command(statement: ast.Statement, execution: Execution) -> None:
    _refuse_database_owner(statement, execution)
    role = execution.state.settings.role_oid
    if not role:
        return
    if type(statement).__name__ not in ALLOWED:
        raise _for_administrator("run this statement")
    match statement:
        case CopyFrom(path=str()) | CopyTo(path=str()):
            raise _for_administrator("COPY to or from a file")
        case CopyFrom():
            scope = execution.scope(execution.new_context())  # the command will have the same snapshot
            require_on_columns(scope.names, scope.relation(statement.table), "INSERT", statement.columns)
        case ast.Vacuum(tables=(), full=True) | ast.Vacuum(tables=(), verbose=True):
            raise _for_administrator("do this to all tables")
        case ast.Vacuum() | ast.Analyze():
            scope = Scope(execution.state.names(as_query=False))
            for name in statement.tables:
                require_owner(role, scope.relation(name), scope.names.catalog)


BEFORE_COMMAND.append(check_command)


def _for_administrator(action: str) -> SqlError:
    return SqlError(SqlState.INSUFFICIENT_PRIVILEGE, f"permission denied: only the administrator may {action}")


def _refuse_database_owner(statement: ast.Statement, execution: Execution) -> None:
    """Every database belongs to the administrator, for whom OWNER TO may give any name that no role has."""
    match statement:
        case AlterDatabase(change=SetOwner(owner)):
            owners = [owner.text]
        case CreateDatabase(options=options):
            owners = [str(option.value) for option in options if option.name == "owner"]
        case _:
            return
    if any(role_named(name, execution.state.versions.at()) for name in owners):
        raise unsupported("a role as the owner of a database", hint="Use GRANT ... ON DATABASE, or give it a schema.")
