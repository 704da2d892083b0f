"""The syntax of ALTER. Most changes can come in a list, but a change of name or schema must come alone."""

from enum import IntEnum
from typing import Literal

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import may_be_absent
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node


class AlterPhase(IntEnum):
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
    def phase(self) -> AlterPhase:
        return AlterPhase.OTHERS


@syntax_node
class Alter(ast.Definition):
    kind: str
    name: ast.TableName
    changes: tuple[Alteration, ...]
    if_exists: bool = False


@syntax_node
class Rename(Alteration):
    new: ast.Name


@syntax_node
class SetSchema(Alteration):
    schema: ast.Name


@syntax_node
class SetOwner(Alteration):
    owner: ast.Name


@syntax_node
class RenameMember(Alteration):
    kind: Literal["column", "constraint"]
    old: ast.Name
    new: ast.Name


@syntax_node
class DropMember(Alteration):
    kind: Literal["column", "constraint"]
    name: ast.Name
    if_exists: bool = False
    cascade: bool = False

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.DROP_COLUMNS if self.kind == "column" else AlterPhase.DROP_RULES


@syntax_node
class AddColumn(Alteration):
    column: ast.ColumnDefinition
    if_not_exists: bool = False

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.ADD_COLUMNS


@syntax_node
class AddConstraint(Alteration):
    constraint: ast.Constraint

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.AFTER_KEYS if self.constraint.needs_keys else AlterPhase.OTHERS


@syntax_node
class SetNotNull(Alteration):
    column: ast.Name
    not_null: bool

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.OTHERS if self.not_null else AlterPhase.DROP_RULES


@syntax_node
class SetType(Alteration):
    column: ast.ColumnDefinition
    """The column's name, its new type, and the clauses that go with the type."""
    using: ast.Expression | None = None

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.SET_TYPES


# The rules


may_be_absent("column_encoding")

PARTS = passing(
    "changes: (alteration,... | renaming | lone_change)",
    "alteration: new_owner",
    "altered_column: ALTER [COLUMN] name",
)


@rule(
    "statement: ALTER @TABLE [@IF EXISTS] relation changes", "statement: ALTER @INDEX [@IF EXISTS] table_name changes"
)
def alter(
    span: Span,
    kind: Lexeme,
    if_exists: Lexeme | None,
    name: ast.TableName,
    changes: tuple[Alteration, ...] | Alteration,
) -> Alter:
    listed = changes if isinstance(changes, tuple) else (changes,)
    return Alter(kind.value, name, listed, bool(if_exists), span=span)


@rule("renaming: RENAME TO name")
def rename(span: Span, new: ast.Name) -> Rename:
    return Rename(new, span=span)


@rule("lone_change: RENAME [COLUMN | @CONSTRAINT] name TO name")
def rename_member(span: Span, constraint: Lexeme | None, old: ast.Name, new: ast.Name) -> RenameMember:
    return RenameMember("constraint" if constraint else "column", old, new, span=span)


@rule("lone_change: SET SCHEMA name")
def set_schema(span: Span, schema: ast.Name) -> SetSchema:
    return SetSchema(schema, span=span)


@rule("new_owner: OWNER TO role")
def set_owner(span: Span, owner: ast.Name) -> SetOwner:
    return SetOwner(owner, span=span)


@rule("alteration: ADD [COLUMN] [@IF NOT EXISTS] column_definition")
def add_column(span: Span, if_not_exists: Lexeme | None, column: ast.ColumnDefinition) -> AddColumn:
    return AddColumn(column, bool(if_not_exists), span=span)


@rule("alteration: ADD table_constraint")
def add_constraint(span: Span, constraint: ast.Constraint) -> AddConstraint:
    return AddConstraint(constraint, span=span)


@rule("alteration: DROP [COLUMN | @CONSTRAINT] [@IF EXISTS] name cascade")
def drop_member(
    span: Span, constraint: Lexeme | None, if_exists: Lexeme | None, name: ast.Name, cascade: Lexeme | None
) -> DropMember:
    return DropMember("constraint" if constraint else "column", name, bool(if_exists), bool(cascade), span=span)


@rule("alteration: altered_column (@SET | DROP) NOT NULL")
def set_not_null(span: Span, column: ast.Name, not_null: Lexeme | None) -> SetNotNull:
    return SetNotNull(column, bool(not_null), span=span)


@rule("alteration: altered_column [SET DATA] TYPE type [column_encoding] [COLLATE collation] [USING expression]")
def set_type(
    span: Span,
    column: ast.Name,
    type_name: ast.TypeName,
    encoding: ast.Clause | None,
    collation: ast.CollationName | None,
    using: ast.Expression | None,
) -> SetType:
    collate = ast.ColumnCollation(collation, span=collation.span) if collation else None
    clauses = tuple(filter(None, [encoding, collate]))
    return SetType(ast.ColumnDefinition(column, type_name, clauses, span=span), using, span=span)
