"""How a system view is declared: a function that lists its subjects, and for each column a type and a value."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from minidb.features.system_views import SystemView
from minidb.kernel.catalog.namespace import PG_CATALOG, SYSTEM_RELATIONS
from minidb.kernel.catalog.table import TableColumn
from minidb.kernel.expressions.context import SessionAccess
from minidb.kernel.interrupts import interruptible
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.batch import Batch, Columns
from minidb.kernel.types.collation import DEFAULT, C
from minidb.kernel.types.column import Column

Recipe: TypeAlias = tuple[SqlType, Callable[..., object] | str | int | None]
"""The value is a function of the row's subject, and of the session if it needs that. Or it is the same in every row."""


def system_view(name: str, number: int, subjects: Callable[[Access], Iterable[object]], /, **columns: Recipe) -> None:
    """`number` is the view's own oid."""
    recipes = list(columns.values())

    def read(session: SessionAccess, positions: Sequence[int]) -> Batch:
        assert isinstance(session, Access)
        rows = list(subjects(session))
        return Columns([_column(*recipes[position], rows, session) for position in positions], len(rows))

    described = tuple(
        TableColumn(at, column, sql_type, C if sql_type.category is Category.STRING else DEFAULT)
        for at, (column, (sql_type, _)) in enumerate(columns.items(), 1)
    )
    schema, _, name = name.rpartition(".")
    SYSTEM_RELATIONS[number] = SystemView(number, schema or PG_CATALOG, name, described, read)


def _column(sql_type: SqlType, value: Any, rows: list[Any], session: Access) -> Column:
    if not callable(value):
        return sql_type.column([value]).repeat(len(rows))
    more = [session] * (value.__code__.co_argcount - 1)
    return sql_type.column([value(row, *more) for row in interruptible(rows)])
