"""An enum as an object of the catalog: making it, changing its labels, and listing them in pg_enum."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from attrs import evolve, frozen

from minidb.features.alter.grammar import Alteration
from minidb.features.arrays.types import array_of
from minidb.features.deparser.printer import quote_literal
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.deparser.stored import PinnedType
from minidb.features.enums.grammar import AddLabel, CreateEnum, RenameLabel
from minidb.features.enums.types import EnumType
from minidb.features.system_types.types import NAME, OID
from minidb.features.system_views import system_view
from minidb.features.user_types.objects import UserType, check_name_is_free
from minidb.features.user_types.redefining import redefine
from minidb.kernel.ddl.editor import LONGEST_NAME, Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Constant
from minidb.kernel.parser import ast
from minidb.kernel.types.floats import REAL


@frozen(eq=False)
class Enum(UserType):
    labels: tuple[str, ...] = ()
    label_oids: tuple[int, ...] = ()
    """Only pg_enum needs these."""

    @property
    def sql_type(self) -> EnumType:
        return EnumType(self.name, self.name, self.oid, np.dtype("S"), labels=self.labels)

    def refreshed(self, part: object) -> object:
        is_copy = isinstance(part, EnumType) and part.oid == self.oid
        return evolve(self.sql_type, domain=part.domain) if is_copy else part  # type: ignore[attr-defined]

    def alter(self, change: Alteration, editor: Editor) -> None:
        match change:
            case AddLabel(label) if label.value in self.labels:
                editor.refuse_duplicate(_duplicate(label), change.if_not_exists)
            case AddLabel(label, _, neighbour, is_before):
                position = self._position(neighbour) + (not is_before) if neighbour else len(self.labels)
                redefine(self.with_label(label, position, editor), editor)
            case RenameLabel(old, new):
                labels = list(self.labels)
                labels[self._position(old)] = self._checked(new)
                redefine(evolve(self, labels=tuple(labels)), editor, partial(self._respelled, change))
            case _:
                super().alter(change, editor)

    def with_label(self, label: ast.String, at: int, editor: Editor) -> "Enum":
        labels = (*self.labels[:at], self._checked(label), *self.labels[at:])
        return evolve(self, labels=labels, label_oids=(*self.label_oids[:at], editor.new_oid(), *self.label_oids[at:]))

    def _checked(self, label: ast.String) -> str:
        if len(label.value.encode()) > LONGEST_NAME:
            detail = f"Labels must be {LONGEST_NAME} bytes or less."
            raise SqlError(SqlState.INVALID_NAME, f'invalid enum label "{label.value}"', label.span, detail=detail)
        if label.value in self.labels:
            raise _duplicate(label)
        return str(label.value)

    def _position(self, label: ast.String) -> int:
        if label.value not in self.labels:
            message = f'"{label.value}" is not an existing enum label'
            raise SqlError(SqlState.INVALID_PARAMETER_VALUE, message, label.span)
        return self.labels.index(label.value)

    def _respelled(self, change: RenameLabel, part: Any) -> Any:
        """Rename a label in a constant, or in the literal of a stored syntax tree. Either may be an array."""

        def renamed(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(renamed, value))
            return change.new.value if value == change.old.value else value

        match part:
            case Constant(sql_type, value) if (sql_type.element or sql_type).oid == self.oid:
                return evolve(part, value=renamed(value))
            case ast.Cast(ast.String() as literal, PinnedType(oid=self.oid) as name):
                old = array_of(self.sql_type) if name.is_array else self.sql_type
                return evolve(part, operand=evolve(literal, value=old.format(renamed(old.parse(literal.value)))))
        return part


def _duplicate(label: ast.String) -> SqlError:
    return SqlError(SqlState.DUPLICATE_OBJECT, f'enum label "{label.value}" already exists', label.span)


@edit_catalog.register
def create_enum(statement: CreateEnum, editor: Editor) -> Result:
    enum = Enum(editor.new_oid(), editor.schema_for(statement.name), statement.name.name)
    check_name_is_free(enum.name, enum.schema, editor)
    for position, label in enumerate(statement.labels):
        enum = enum.with_label(label, position, editor)
    editor.put(enum)
    return Result("CREATE TYPE")


@define.register
def define_enum(enum: Enum, target: Target) -> Iterator[Step]:
    yield Step(Phase.TYPES, f"CREATE TYPE {full_name(enum)} AS ENUM ({', '.join(map(quote_literal, enum.labels))})")


system_view(
    "pg_enum",
    3501,
    lambda session: [(enum, at) for enum in session.names.catalog.every(Enum) for at in range(len(enum.labels))],
    oid=(OID, lambda it: it[0].label_oids[it[1]]),
    enumtypid=(OID, lambda it: it[0].oid),
    enumsortorder=(REAL, lambda it: it[1] + 1),
    enumlabel=(NAME, lambda it: it[0].labels[it[1]]),
)
