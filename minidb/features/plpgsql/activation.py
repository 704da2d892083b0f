"""An activation: one call of a PL/pgSQL body. It has the variables, and the steps that many statements share."""

from collections.abc import Sequence
from itertools import chain, repeat
from sys import getsizeof
from typing import Any, NamedTuple, TypeAlias

from minidb.features.routines.fragments import Fragment, Reference, Variable
from minidb.features.routines.frames import Frame
from minidb.features.routines.nested import Call, with_context
from minidb.features.routines.values import NULL, convert, typed_fields
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.memory_tracker import check_room
from minidb.kernel.parser.parser import parse
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.types.base import SqlType, TypedValue
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.integers import BIGINT
from minidb.kernel.types.text import TEXT


class Dynamic(NamedTuple):
    """`EXECUTE text USING values`: a statement that is parsed only when it runs."""

    text: Fragment
    using: list[Fragment]


Sql: TypeAlias = Fragment | Dynamic


class Activation(Frame):
    place = "line 1 at statement block"
    """That of the statement which is running."""
    handled: SqlError | None = None
    """The error whose handler is running."""
    _located: SqlError | None = None

    def __init__(self, call: Call, variables: Sequence[Variable]) -> None:
        """The variables are the parameters, then FOUND and ROW_COUNT, and then those that the body declares."""
        super().__init__(call)
        self._found_slot = len(self.values)
        self.values += [TypedValue(BOOLEAN, False), TypedValue(BIGINT, 0)]
        self.values += [NULL] * (len(variables) - len(self.values))

    def outputs(self) -> TypedValue:
        """Return the values of the OUT parameters, as the result of the call."""
        parameters = self.call.routine.parameters
        values = [value for parameter, value in zip(parameters, self.values, strict=False) if parameter.is_output]
        if len(values) == 1 and values[0].type == self.call.returns:
            return values[0]
        return TypedValue(self.call.returns, tuple(each.value for each in values) if values else "")

    def located(self, error: SqlError) -> SqlError:
        """Add this function and its line to an error's context. An error that is raised again has them already."""
        if error is self._located:
            return error
        self._located = error
        return with_context(error, f"PL/pgSQL function {self.call.routine.title} {self.place}")

    def note_rows(self, count: int, sets_found: bool = True, sets_row_count: bool = True) -> None:
        if sets_found:
            self.values[self._found_slot] = TypedValue(BOOLEAN, count > 0)
        if sets_row_count:
            self.values[self._found_slot + 1] = TypedValue(BIGINT, count)

    # Expressions

    def value_as(self, sql_type: SqlType, expression: Fragment, role: str | None = None) -> Any:
        """If the expression has a `role`, such as the bound of a loop, it may not be NULL."""
        value = convert(self.evaluate(expression), sql_type, self.context).value
        if value is None and role:
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, f"{role} cannot be null")
        return value

    def is_true(self, condition: Fragment) -> bool:
        return bool(self.value_as(BOOLEAN, condition))

    def start_sql(self, sql: Sql) -> Result:
        if not isinstance(sql, Dynamic):
            return self.start(sql)
        text = str(self.value_as(TEXT, sql.text, "query string argument of EXECUTE"))
        parameters = [self.evaluate(each) for each in sql.using]
        result = Result("")
        for tree in parse(text):
            for _ in result:  # only the last statement gives its rows, but each runs to its end
                pass
            result = self.execute(Prepared(tree), parameters)
        return result

    def start_query(self, sql: Sql) -> Result:
        result = self.start_sql(sql)
        if result.fields is None:
            raise SqlError(SqlState.INVALID_CURSOR_DEFINITION, f"cannot open {result.command} query as cursor")
        return result

    # Assignments

    def assign(self, target: Reference, value: TypedValue) -> None:
        variable, field = target
        if field is not None:
            row = self.values[variable.slot]
            fields, position = typed_fields(row), target.position_in(row)
            fields[position] = convert(value, fields[position].type, self.context)
            value = TypedValue(row.type, tuple(each.value for each in fields))
        elif variable.type:
            value = convert(value, variable.type, self.context)

        if variable.not_null and value.value is None:
            message = f'null value cannot be assigned to variable "{variable.name}" declared NOT NULL'
            raise SqlError(SqlState.NULL_VALUE_NOT_ALLOWED, message)
        check_room(getsizeof(value.value))
        self.values[variable.slot] = value

    def assign_row(self, targets: list[Reference], row: TypedValue) -> None:
        """One variable of a row type takes the whole row. Otherwise each target takes one column, or else NULL.

        If there is no row, every column is NULL.
        """
        variable, field = targets[0]
        if len(targets) == 1 and field is None and variable.may_be_row:
            self.assign(targets[0], TypedValue(row.type, row.value or row.type.zero))
            return
        for target, value in zip(targets, chain(typed_fields(row), repeat(NULL)), strict=False):
            self.assign(target, value)
