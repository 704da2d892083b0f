"""Binding the VALUES of an INSERT. Each value is cast to its column on its own, and need not agree with those above."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from minidb.features.numeric.type import NUMERIC
from minidb.kernel.binder.scope import Assigner
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.casts import find_cast
from minidb.kernel.expressions.nodes import Cast, Expression, InputColumn
from minidb.kernel.expressions.registry import Coercion
from minidb.kernel.guard import check_interrupts
from minidb.kernel.parser import ast
from minidb.kernel.parser.literal_rows import spelled_out
from minidb.kernel.types.base import SqlType, bytes_array
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.column import Array, Column, concatenate
from minidb.kernel.types.digits import parse_digits
from minidb.kernel.types.integers import BIGINT


def check_row_lengths(values: ast.Values) -> int:
    """Return the length that they all have."""
    lengths = [len(row if isinstance(row, tuple) else row.columns) for row in values.rows]
    for row, length in zip(values.rows, lengths, strict=True):
        if length != lengths[0]:
            place = (row if isinstance(row, tuple) else spelled_out(row)[0])[0].span
            raise SqlError(SqlState.SYNTAX_ERROR, "VALUES lists must all be the same length", place)
    return lengths[0]


def bind_rows(
    values: ast.Values,
    columns: Sequence[TableColumn],
    assigner: Assigner,
    bind: Callable[[ast.Expression, TableColumn], Expression],
) -> Iterator[tuple[Expression, ...] | Batch]:
    """A run of literals is converted a column at a time. If that fails, the usual way finds the place and the words."""
    for part in values.rows:
        if isinstance(part, ast.LiteralRows) and (batch := _converted(part, columns, assigner)):
            yield batch
        else:
            for row in [part] if isinstance(part, tuple) else spelled_out(part):
                yield tuple(bind(*pair) for pair in zip(row, columns, strict=True))


def _converted(rows: ast.LiteralRows, columns: Sequence[TableColumn], assigner: Assigner) -> Batch | None:
    check_interrupts()
    if not all(map(assigner.takes_literals, rows.columns, columns)):
        return None
    try:
        converted = [_column(cells, column.type) for cells, column in zip(rows.columns, columns, strict=True)]
    except SqlError:
        return None
    return Columns(converted, len(converted[0]))


def _column(cells: Array, target: SqlType) -> Column:
    """A cell's first character tells its kind."""
    initials = cells.astype("S1").view(np.uint8) | 0x20  # in lower case
    is_string, is_null, is_true = (initials == ord(initial) for initial in "'nt")
    is_boolean = is_true | (initials == ord("f"))
    kinds = [np.flatnonzero(kind) for kind in (is_string, is_boolean, ~(is_string | is_boolean | is_null))]
    readers: list[Callable[[Array], Column]] = [
        lambda rows: target.unmodified.parse_all(_unquoted(cells[rows])),
        lambda rows: Column(BOOLEAN, is_true[rows]),
        lambda rows: _numbers(cells[rows]),
    ]
    parts = [_assigned(read(rows), target) for rows, read in zip(kinds, readers, strict=True) if len(rows)]
    if not parts:
        return target.column([None]).repeat(len(cells))
    column = parts[0] if len(parts) == 1 else concatenate(parts)[np.concatenate(kinds).argsort()]
    return column.spread(~is_null) if is_null.any() else column


def _unquoted(cells: Array) -> Array:
    if cells.dtype.hasobject:
        return bytes_array([cell[1:-1].replace(b"''", b"'") for cell in cells.tolist()])
    texts: Array = np.strings.slice(cells, 1, -1)
    return np.strings.replace(texts, b"''", b"'") if b"'" in texts.tobytes() else texts


def _numbers(cells: Array) -> Column:
    match parse_digits(cells):
        case values, scales if not scales.any():
            return Column(BIGINT, values)
    return NUMERIC.parse_all(cells)


def _assigned(column: Column, target: SqlType) -> Column:
    route = find_cast(column.type, target)
    if route is None or route.coercion > Coercion.ASSIGNMENT:
        raise SqlError(SqlState.DATATYPE_MISMATCH, f"a {column.type} does not go into a {target}")
    return Cast(target, route.convert, explicit=False, arguments=(InputColumn(column.type, 0, ""),)).apply(column)
