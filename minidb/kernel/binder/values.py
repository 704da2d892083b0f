"""Binding VALUES, which is a query of its own or the rows of an INSERT.

In a query, the values of a column must have a common type. In an INSERT, each is cast on its own to the type of the
table's column, so `VALUES (1), (true)` can go into a column of text.

In an INSERT, a long run of rows that hold only literals takes a shortcut (idea 5). The parser has not made a syntax
node for each value, but an array of their texts for each column. Such an array is converted all at once:

    [b"1", b"NULL", b"'3'"]   becomes the integer column   [1, NULL, 3]

If anything goes wrong, the rows are bound again one value at a time, which finds the exact place of the error.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from minidb.kernel.binder.coercion import can_coerce, coerce, unify
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Bound, Scope
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.nodes import Cast, Expression, InputColumn
from minidb.kernel.expressions.registry import Coercion, find_cast
from minidb.kernel.interrupts import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.literal_rows import each_row, spelled_out
from minidb.kernel.planner import logical
from minidb.kernel.planner.collations import derive
from minidb.kernel.types.base import Array, Column, SqlType, bytes_array, concatenate
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT, parse_digits
from minidb.kernel.types.names import find_type


def bind_values(values: ast.Values, scope: Scope) -> Bound:
    """Bind VALUES as a query. The cells of each column are cast to one common type."""
    check_row_lengths(values)
    binder = ExpressionBinder(scope, "VALUES")
    variables, columns = [], []
    for number, nodes in enumerate(zip(*each_row(values), strict=True), 1):
        sql_type, cells = unify("VALUES", [binder.bind(node) for node in nodes])
        variables.append(logical.Variable(sql_type, f"column{number}", derive(cells).collation))
        columns.append(cells)
    plan = logical.Values(tuple(variables), tuple(zip(*columns, strict=True)))
    return Bound(plan, [variable.name for variable in variables])


def check_row_lengths(values: ast.Values) -> int:
    """Check that all the rows have the same number of values, and return that number."""
    lengths = [len(row if isinstance(row, tuple) else row.columns) for row in values.rows]
    for row, length in zip(values.rows, lengths, strict=True):
        if length != lengths[0]:
            cells = row if isinstance(row, tuple) else spelled_out(row)[0]
            raise SqlError(SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length", cells[0].span)
    return lengths[0]


def stored(value: Expression, column: TableColumn) -> Expression:
    """Cast a value to the type of a column. This is an assignment cast, so a bigint may go into an integer."""
    if not can_coerce(value.type, column.type, Coercion.ASSIGNMENT):
        message = f'column "{column.name}" is of type {column.type.name} but expression is of type {value.type.name}'
        hint = "You will need to rewrite or cast the expression."
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, value.span, hint=hint)
    return coerce(value, column.type)


def assigned(value: Expression, column: TableColumn, scope: Scope) -> Expression:
    """Cast a value of an INSERT or UPDATE to the type of its column, after any conversion of the session's dialect."""
    return stored(scope.assigner.converted(value, column), column)


def bind_insert_values(
    values: ast.Values, columns: Sequence[TableColumn], scope: Scope
) -> tuple[logical.Plan, Sequence[Expression]]:
    """Return a plan that gives a row for each row of VALUES, and an expression over that row for each column."""
    rows = tuple(_bind_rows(values, columns, ExpressionBinder(scope, "VALUES")))
    if len(rows) == 1 and isinstance(rows[0], tuple):
        # A single row needs no Values node. It is computed together with the defaults, in the order of the columns.
        return logical.ONE_ROW, rows[0]
    variables = tuple(logical.Variable(column.type, column.name) for column in columns)
    return logical.Values(variables, rows), variables


def _bind_rows(
    values: ast.Values, columns: Sequence[TableColumn], binder: ExpressionBinder
) -> Iterator[tuple[Expression, ...] | Batch]:
    def bind(node: ast.Expression, column: TableColumn) -> Expression:
        value = column.fallback if isinstance(node, ast.Default) else binder.bind(node)
        return assigned(value, column, binder.scope)

    for part in values.rows:
        if isinstance(part, tuple):
            yield tuple(map(bind, part, columns))
        elif batch := _literal_batch(part, columns, binder.scope):
            yield batch
        else:
            yield from (tuple(map(bind, row, columns)) for row in spelled_out(part))


# The shortcut for rows of literals


def _literal_batch(rows: ast.LiteralRows, columns: Sequence[TableColumn], scope: Scope) -> Batch | None:
    """Convert the rows a column at a time. Return None if they must be bound one value at a time."""
    check_interrupts()
    if not all(map(scope.assigner.takes_literals, rows.columns, columns)):
        return None
    try:
        converted = [_literal_column(cells, column.type) for cells, column in zip(rows.columns, columns, strict=True)]
    except SqlError:
        return None
    return Columns(converted, len(converted[0]))


def _literal_column(cells: Array, target: SqlType) -> Column:
    """Sort the literals into kinds by their first character, read each kind, and put the values back in order."""
    initials = cells.astype("S1").view(np.uint8) | 0x20  # this bit turns an ASCII letter into lower case
    is_string, is_null, is_true, is_false = (initials == ord(initial) for initial in "'ntf")
    strings = np.flatnonzero(is_string)
    booleans = np.flatnonzero(is_true | is_false)
    numbers = np.flatnonzero(~(is_string | is_null | is_true | is_false))

    parts = []
    if len(strings):
        parts.append(_cast(target.literal_type.parse_all(_unquoted(cells[strings])), target))
    if len(booleans):
        parts.append(_cast(Column(BOOLEAN, is_true[booleans]), target))
    if len(numbers):
        parts.append(_cast(_numbers(cells[numbers]), target))
    if not parts:
        return target.column([None]).repeat(len(cells))
    column = parts[0] if len(parts) == 1 else concatenate(parts)[np.concatenate([strings, booleans, numbers]).argsort()]
    return column.spread(~is_null) if is_null.any() else column


def _unquoted(cells: Array) -> Array:
    """Take the quotes off string literals.

    >>> _unquoted(np.array([b"'a'", b"'it''s'"])).tolist()
    [b'a', b"it's"]
    """
    if cells.dtype.hasobject:  # long strings are kept as Python objects
        return bytes_array([cell[1:-1].replace(b"''", b"'") for cell in cells.tolist()])
    texts: Array = np.strings.slice(cells, 1, -1)
    return np.strings.replace(texts, b"''", b"'") if b"'" in texts.tobytes() else texts


def _numbers(cells: Array) -> Column:
    """Read numbers as bigint if they are all small integers. In SQL, any other number is a numeric."""
    match parse_digits(cells):
        case values, scales if not scales.any():
            return Column(BIGINT, values)
    return find_type("numeric").parse_all(cells)


def _cast(column: Column, target: SqlType) -> Column:
    route = find_cast(column.type, target)
    if route is None or route.coercion > Coercion.ASSIGNMENT:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"a {column.type} does not go into a {target}")
    return Cast(target, route.convert, explicit=False, arguments=(InputColumn(column.type, 0, ""),)).apply(column)
