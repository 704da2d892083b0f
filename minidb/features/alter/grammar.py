"""ALTER. Most changes can come in a list, and those of name or schema must come alone."""

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

Changes = tuple[ast.Alteration, ...]

PARTS = passing(
    "changes: (alteration,... | renaming | lone_change)",
    "alteration: (ADD table_constraint | new_owner)",
    "altered_column: ALTER [COLUMN] name",
    "identity_option: SET sequence_option",
)


@rule(
    "statement: ALTER @TABLE [@IF EXISTS] relation changes",
    "statement: ALTER @(VIEW | INDEX) [@IF EXISTS] table_name changes",
    "statement: ALTER @SEQUENCE [@IF EXISTS] table_name (changes | sequence_options)",
)
def alter(
    span: Span,
    kind: Located[ast.Kind],
    if_exists: Lexeme | None,
    name: ast.TableName,
    changes: Changes | ast.Alteration,
) -> ast.Alter:
    return ast.Alter(
        kind.value, name, changes if isinstance(changes, tuple) else (changes,), bool(if_exists), span=span
    )


@rule("statement: ALTER @(SCHEMA | DATABASE) plain_name (renaming | new_owner)")
def alter_container(span: Span, kind: Located[ast.Kind], name: ast.TableName, change: ast.Alteration) -> ast.Alter:
    return ast.Alter(kind.value, name, (change,), span=span)


@rule("renaming: RENAME TO name")
def rename(span: Span, new: ast.Name) -> ast.Rename:
    return ast.Rename("itself", None, new, span=span)


@rule("lone_change: RENAME [COLUMN | @CONSTRAINT] name TO name")
def rename_member(span: Span, constraint: Lexeme | None, old: ast.Name, new: ast.Name) -> ast.Rename:
    return ast.Rename("constraint" if constraint else "column", old, new, span=span)


@rule("lone_change: SET SCHEMA name")
def set_schema(span: Span, schema: ast.Name) -> ast.SetSchema:
    return ast.SetSchema(schema, span=span)


@rule("new_owner: OWNER TO role")
def set_owner(span: Span, owner: ast.Name) -> ast.SetOwner:
    return ast.SetOwner(owner, span=span)


@rule("alteration: ADD [COLUMN] [@IF NOT EXISTS] column_definition")
def add_column(span: Span, if_not_exists: Lexeme | None, column: ast.ColumnDefinition) -> ast.AddColumn:
    return ast.AddColumn(column, bool(if_not_exists), span=span)


@rule("alteration: DROP [COLUMN | @CONSTRAINT] [@IF EXISTS] name cascade")
def drop_member(
    span: Span, constraint: Lexeme | None, if_exists: Lexeme | None, name: ast.Name, cascade: Lexeme | None
) -> ast.DropMember:
    return ast.DropMember("constraint" if constraint else "column", name, bool(if_exists), bool(cascade), span=span)


@rule("alteration: altered_column (SET DEFAULT expression | DROP DEFAULT)")
def set_default(span: Span, column: ast.Name, default: Expression | None) -> ast.SetDefault:
    return ast.SetDefault(column, default, span=span)


@rule("alteration: altered_column (@SET | DROP) NOT NULL")
def set_not_null(span: Span, column: ast.Name, not_null: Lexeme | None) -> ast.SetNotNull:
    return ast.SetNotNull(column, bool(not_null), span=span)


@rule("alteration: altered_column [SET DATA] TYPE type [column_encoding] [COLLATE collation] [USING expression]")
def set_type(
    span: Span,
    column: ast.Name,
    type_name: ast.TypeName,
    encoding: ast.Option | None,
    collation: ast.CollationName | None,
    using: Expression | None,
) -> ast.SetType:
    return ast.SetType(column, type_name, collation, using, encoding, span=span)


@rule("alteration: altered_column (ADD identity | DROP IDENTITY)")
def set_identity(span: Span, column: ast.Name, identity: ast.Identity | None) -> ast.SetIdentity:
    return ast.SetIdentity(column, identity, span=span)


@rule("alteration: altered_column DROP IDENTITY IF EXISTS")
def drop_identity_if_exists(span: Span, column: ast.Name) -> ast.SetIdentity:
    return ast.SetIdentity(column, None, if_exists=True, span=span)


@rule("alteration: altered_column identity_option...")
def alter_identity(span: Span, column: ast.Name, options: tuple[ast.SequenceOption, ...]) -> ast.AlterIdentity:
    return ast.AlterIdentity(column, options, span=span)


@rule("identity_option: RESTART [[WITH] bigint]")
def restart_identity(span: Span, value: int | None) -> ast.SequenceOption:
    return ast.SequenceOption("restart", value, span=span)


@rule("identity_option: SET GENERATED (@ALWAYS | BY DEFAULT)")
def set_generated(span: Span, always: Lexeme | None) -> ast.SequenceOption:
    return ast.SequenceOption("always", bool(always), span=span)
