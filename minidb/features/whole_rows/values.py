"""The expressions that put a row together from its fields, and take one field out of a row."""

from collections.abc import Iterable

from attrs import frozen

from minidb.features.whole_rows.types import RecordType
from minidb.kernel.expressions.nodes import Collate, Expression, in_runs
from minidb.kernel.expressions.registry import Context
from minidb.kernel.types.base import Column, SqlType
from minidb.kernel.types.batch import Batch


@frozen(slots=False)
class MakeRow(Expression):
    """Its arguments are the fields."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        row_type = self.type
        assert isinstance(row_type, RecordType)
        columns = [argument.evaluate(batch, context) for argument in self.arguments]
        return in_runs(lambda *fields: row_type.put_together(fields), *columns)

    def __str__(self) -> str:
        return f"ROW({', '.join(map(str, self.arguments))})"


@frozen(slots=False)
class FieldOf(Expression):
    position: int

    def evaluate(self, batch: Batch, context: Context) -> Column:
        return in_runs(self._take, self.arguments[0].evaluate(batch, context))

    def _take(self, rows: Column) -> Column:
        return self.type.column([row and row[self.position] for row in rows.to_list()])

    def __str__(self) -> str:
        return f"({self.arguments[0]}).{self.arguments[0].type.fields[self.position].name}"


def make_row(row_type: SqlType, fields: Iterable[Expression]) -> Expression:
    """The fields must have their types already."""
    return MakeRow(row_type, arguments=tuple(fields))


def field_of(row: Expression, position: int) -> Expression:
    assert isinstance(row.type, RecordType)
    if isinstance(row, MakeRow):
        return row.arguments[position]
    value = FieldOf(row.type.fields[position].type, position, arguments=(row,))
    collation = dict(row.type.collations).get(position)
    return Collate(value.type, collation, arguments=(value,)) if collation else value
