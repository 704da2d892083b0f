"""Running PREPARE and EXECUTE, and the view pg_prepared_statements."""

from minidb.features.arrays.types import array_of
from minidb.features.prepare.grammar import Execute, Prepare
from minidb.features.system_views import system_view
from minidb.kernel.binder.expressions import ExpressionBinder, bind_type
from minidb.kernel.binder.scope import Scope
from minidb.kernel.binder.values import assigned
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.batches.operators import single_value
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.protocol.responses import ResultChangedError
from minidb.kernel.server.connection import MOST_STATEMENTS
from minidb.kernel.session.commands import command_fields, run_command
from minidb.kernel.session.execution import Execution
from minidb.kernel.session.portals import check_room
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.session.transaction_block import TransactionBlock
from minidb.kernel.types.base import Field, TypedValue
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.text import TEXT


class PreparedInSql(Prepared):
    """A statement that PREPARE has made. The protocol's Parse makes a plain `Prepared`."""

    def __init__(self, described: Prepared, text: str) -> None:
        super().__init__(described.tree)
        self.parameter_types, self.fields = described.parameter_types, described.fields
        self.text = text


@run_command.register
def prepare(statement: Prepare, execution: Execution) -> Result:
    session, name = execution.state, statement.name.text
    assert isinstance(session, Session)
    types = [bind_type(each, session.names()).unmodified for each in statement.types]
    prepared = PreparedInSql(session.prepare(statement.statement, types), statement.text)
    kept = session.prepared_statements
    if name in kept:
        raise SqlError(SqlState.DUPLICATE_PREPARED_STATEMENT, f'prepared statement "{name}" already exists')
    check_room([len(each.text) for each in kept.values()], len(prepared.text), MOST_STATEMENTS, "prepared statements")
    kept[name] = prepared
    return Result("PREPARE")


@run_command.register
def execute(statement: Execute, execution: Execution) -> Result:
    session = execution.state
    assert isinstance(session, Session)
    with Execution(execution.block, execution.statement, execution.parameters) as computing:  # it has its own snapshot
        context = computing.new_context()
        prepared, arguments = _bind(statement, computing.scope(context), execution.block)
        values = [TypedValue(argument.type, single_value(argument, context)) for argument in arguments]
    try:
        if statement.explain_options is not None:
            return session.execute(_explaining(prepared, statement), values)
        result = session.execute(prepared, values)
    except SqlError as error:
        error.span = None  # it is a place in the text of PREPARE
        raise
    if result.fields != prepared.fields:
        raise ResultChangedError
    return result


@command_fields.register
def describe(statement: Execute, scope: Scope, block: TransactionBlock) -> tuple[Field, ...] | None:
    prepared, _ = _bind(statement, scope, block)
    if statement.explain_options is None:
        return prepared.fields
    assert isinstance(block.state, Session)
    return block.state.prepare(_explaining(prepared, statement), prepared.parameter_types).fields


def _bind(statement: Execute, scope: Scope, block: TransactionBlock) -> tuple[Prepared, list[Expression]]:
    """Find the prepared statement, and cast each argument as if it were stored in a column of the parameter's type."""
    name = statement.name.text
    prepared = block.state.prepared_statements.get(name)
    if prepared is None:
        raise SqlError(SqlState.INVALID_SQL_STATEMENT_NAME, f'prepared statement "{name}" does not exist')
    prepared.update_types(block.state)
    if len(statement.arguments) != len(prepared.parameter_types):
        detail = f"Expected {len(prepared.parameter_types)} parameters but got {len(statement.arguments)}."
        message = f'wrong number of parameters for prepared statement "{name}"'
        raise SqlError(SqlState.SYNTAX_ERROR, message, detail=detail)
    binder = ExpressionBinder(scope, "EXECUTE parameters")
    columns = [TableColumn(at, f"${at}", sql_type) for at, sql_type in enumerate(prepared.parameter_types, 1)]
    pairs = zip(statement.arguments, columns, strict=True)
    return prepared, [assigned(binder.bind(node), column, scope) for node, column in pairs]


def _explaining(prepared: Prepared, statement: Execute) -> ast.Explain:
    if not isinstance(prepared.tree, ast.Plannable):
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'prepared statement "{statement.name.text}" has no plan')
    return ast.Explain(prepared.tree, statement.explain_options or (), span=statement.span)


system_view(
    "pg_prepared_statements",
    12_095,
    lambda session: [(name, prepared) for name, prepared in session.state.prepared_statements.items() if name],
    name=(TEXT, lambda it: it[0]),
    statement=(TEXT, lambda it: it[1].text),
    parameter_types=(array_of(TEXT), lambda it: tuple(sql_type.name for sql_type in it[1].parameter_types)),
    from_sql=(BOOLEAN, lambda it: isinstance(it[1], PreparedInSql)),
)
