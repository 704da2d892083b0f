"""The syntax nodes of ALTER."""

from enum import IntEnum
from typing import Literal

from attrs import frozen

from minidb.kernel.parser import ast


class Phase(IntEnum):
    """The order in which the changes of one ALTER are made, however they were listed."""

    DROP_RULES = 0
    SET_TYPES = 1
    DROP_COLUMNS = 2
    ADD_COLUMNS = 3
    OTHERS = 4
    AFTER_KEYS = 5


class Alteration(ast.Node):
    """One change that an ALTER makes."""

    @property
    def phase(self) -> Phase:
        return Phase.OTHERS


@frozen
class Alter(ast.Definition):
    kind: str
    name: ast.TableName
    changes: tuple[Alteration, ...]
    if_exists: bool = False


@frozen
class Rename(Alteration):
    new: ast.Name


@frozen
class SetSchema(Alteration):
    schema: ast.Name


@frozen
class SetOwner(Alteration):
    owner: ast.Name


@frozen
class RenameMember(Alteration):
    kind: Literal["column", "constraint"]
    old: ast.Name
    new: ast.Name


@frozen
class DropMember(Alteration):
    kind: Literal["column", "constraint"]
    name: ast.Name
    if_exists: bool = False
    cascade: bool = False

    @property
    def phase(self) -> Phase:
        return Phase.DROP_COLUMNS if self.kind == "column" else Phase.DROP_RULES


@frozen
class AddColumn(Alteration):
    column: ast.ColumnDefinition
    if_not_exists: bool = False

    @property
    def phase(self) -> Phase:
        return Phase.ADD_COLUMNS


@frozen
class AddConstraint(Alteration):
    constraint: ast.Constraint

    @property
    def phase(self) -> Phase:
        return Phase.AFTER_KEYS if self.constraint.needs_keys else Phase.OTHERS


@frozen
class SetNotNull(Alteration):
    column: ast.Name
    not_null: bool

    @property
    def phase(self) -> Phase:
        return Phase.OTHERS if self.not_null else Phase.DROP_RULES


@frozen
class SetType(Alteration):
    column: ast.ColumnDefinition
    """The column's name, its new type, and the clauses that go with the type."""
    using: ast.Expression | None = None

    @property
    def phase(self) -> Phase:
        return Phase.SET_TYPES
