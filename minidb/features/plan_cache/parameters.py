"""The parameters of a generic plan. Only their types are used for binding, and they get values when the plan runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from attrs import Factory, frozen

from minidb.kernel.binder.scope import Parameters
from minidb.kernel.executor.rows.expressions import RowFunction, compile_node
from minidb.kernel.expressions.nodes import Expression, Placeholder
from minidb.kernel.expressions.registry import Context
from minidb.kernel.parser import ast
from minidb.kernel.storage.row_codec import Row
from minidb.kernel.types.base import Column, SqlType, TypedValue
from minidb.kernel.types.batch import ONE_ROW, Batch
from minidb.kernel.types.integers import IntegerType
from minidb.kernel.types.text import TEXT, UNKNOWN


@frozen
class OpenParameters(Parameters):
    conversions: set[tuple[int, SqlType]] = Factory(set)
    """Each parameter that the plan reads as another type than it has, by number, together with that type."""

    def bind(self, node: ast.Parameter) -> Expression:
        return OpenParameter(super().bind(node).type, node.number, self._note_use, span=node.span)

    def _note_use(self, number: int, sql_type: SqlType) -> None:
        if sql_type is not TEXT:  # reading a string as text cannot fail
            self.conversions.add((number, sql_type))

    def check(self, values: Sequence[TypedValue]) -> None:
        """Raise an error unless each value can be read as every type that the plan needs."""
        for number, sql_type in self.conversions:
            _converted(values[number - 1], sql_type)


class OpenParameter(Placeholder):
    """A placeholder that reads its value from the context."""

    def evaluate(self, batch: Batch, context: Context) -> Column:
        column = self.type.column([_converted(context.parameters[self.number - 1], self.type)])
        return column if batch is ONE_ROW else column.repeat(len(batch))


@compile_node.register
def _compile_parameter(node: OpenParameter) -> RowFunction:
    index, sql_type = node.number - 1, node.type

    def read(row: Row, context: Context) -> Any:
        given_type, value = given = context.parameters[index]
        if given_type is sql_type and type(value) is int:  # the commonest case needs no conversion and no check
            return value
        return sql_type.as_stored(value if given_type is sql_type else _converted(given, sql_type))

    return read


def _converted(given: TypedValue, target: SqlType) -> Any:
    if given.value is None or given.type is target:
        return given.value
    if given.type.oid == UNKNOWN.oid:
        return target.parse(given.value)
    if isinstance(target, IntegerType) and not target.holds(given.value):
        raise target.out_of_range()
    return given.value
