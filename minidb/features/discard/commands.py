"""Running DISCARD."""

from minidb.features.discard.grammar import Discard
from minidb.features.sequences.functions import drawn_by
from minidb.features.temporary.schema import DropTemporary
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.session.commands import run_command
from minidb.kernel.session.execution import Execution


@run_command.register
def discard(statement: Discard, execution: Execution) -> Result:
    state = execution.state
    if statement.what == "all":
        if execution.block.is_open:
            raise SqlError(SqlState.ACTIVE_SQL_TRANSACTION, "DISCARD ALL cannot run inside a transaction block")
        execution.block.portals.close_all(lambda portal: portal.prepared.tree is not statement)
        state.prepared_statements.clear()
        if state.settings.role != "none" or state.settings.session_user != state.login_name:
            state.set("session_authorization", None, local=False)
        state.set(None, None, local=False)
    if statement.what in ("all", "temp"):
        run_command(DropTemporary(span=statement.span), execution)
    if statement.what in ("all", "sequences"):
        drawn_by(state).last_values.clear()
    return Result(f"DISCARD {statement.what.upper()}")
