"""COMMENT ON: a note about a table, a column or anything else in the catalog.

This is the smallest example of a new kind of catalog object. A comment depends automatically on its subject, so DROP
removes the two together, and the kernel needs no code for comments. It uses `CatalogObject`, `edit_catalog` and
`define`.
"""

from collections.abc import Iterator
from functools import singledispatch

from attrs import frozen

from minidb.features.alter.ddl import constraint_address
from minidb.features.deparser.printer import quote_literal, quote_path
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.dependencies.drop import OBJECT_FINDERS
from minidb.features.dependencies.graph import Dependency, dependencies_of
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import NO_SCHEMA, Address, CatalogObject
from minidb.kernel.catalog.table import Relation
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node

NEEDS = ("alter", "deparser", "dependencies")


# The syntax


@syntax_node
class CommentOn(ast.Definition):
    kind: str
    name: ast.TableName
    """For a column or a constraint, this is its table."""
    member: ast.Name | None
    text: str | None


@syntax_node
class CommentOnObject(ast.Definition):
    """COMMENT ON for the kinds of object in `OBJECT_FINDERS`. The feature of each kind has its grammar rule."""

    kind: Lexeme
    name: ast.Node
    text: Lexeme | None


TEXT = passing("comment: IS (@STRING | NULL)")


@rule("statement: COMMENT ON (@(TABLE | VIEW | INDEX | SEQUENCE) table_name | @(SCHEMA | DATABASE) plain_name) comment")
def object_comment(span: Span, kind: Lexeme, name: ast.TableName, text: Lexeme | None) -> CommentOn:
    return CommentOn(kind.value, name, None, text.value if text else None, span=span)


@rule("statement: COMMENT ON COLUMN path comment")
def column_comment(span: Span, path: Names, text: Lexeme | None) -> CommentOn:
    if len(path) == 1:
        raise SqlError(SqlState.SYNTAX_ERROR, "column name must be qualified", path[0].span)
    return CommentOn("column", qualified_name(path[:-1]), path[-1], text.value if text else None, span=span)


@rule("statement: COMMENT ON CONSTRAINT name ON table_name comment")
def constraint_comment(span: Span, name: ast.Name, table: ast.TableName, text: Lexeme | None) -> CommentOn:
    return CommentOn("constraint", table, name, text.value if text else None, span=span)


# Storing a comment, and finding it again.


DATABASE = Address(0)
"""Stands for the database itself, which is not an object of its own catalog."""


@frozen(eq=False)
class Comment(CatalogObject):
    """Its name is its subject's address as text. Names are unique, so a subject has at most one comment."""

    kind = "comment"
    name_space = "comment"

    subject: Address
    text: str


@dependencies_of.register
def _dependencies(comment: Comment) -> list[Dependency]:
    return [Dependency(comment.address, comment.subject, is_automatic=True)]


def comment_text(subject: Address, catalog: Catalog) -> str | None:
    comment = _find(subject, catalog)
    return comment.text if comment else None


@edit_catalog.register
def comment_on(statement: CommentOn, editor: Editor) -> Result:
    if statement.kind == "database" and statement.name.name != editor.state.database_name:
        # This is not an error, because a dump may be loaded into a database of another name.
        message = f'database "{statement.name.name}" is not the current one, skipping its comment'
        editor.state.notify(message, SqlState.FEATURE_NOT_SUPPORTED, "WARNING")
        return Result("COMMENT")
    return set_comment(_subject(statement, editor), statement.text, editor)


@edit_catalog.register
def comment_on_object(statement: CommentOnObject, editor: Editor) -> Result:
    kind, text = statement.kind.value, statement.text
    subject = OBJECT_FINDERS[kind](statement.name, kind, editor)
    return set_comment(subject.address, text.value if text else None, editor)


def set_comment(subject: Address, text: str | None, editor: Editor) -> Result:
    if old := _find(subject, editor.catalog):
        editor.save(editor.catalog.without(old.oid))
    if text:
        editor.put(Comment(editor.new_oid(), NO_SCHEMA, str(subject), subject, text))
    return Result("COMMENT")


def _subject(statement: CommentOn, editor: Editor) -> Address:
    name, member = statement.name, statement.member
    match statement.kind:
        case "database":
            return DATABASE
        case "schema":
            return editor.names.schema(name.name).address
        case "column" if member:
            relation = editor.names.by_oid(editor.expect(name, "table", "view", "materialized view").oid)
            assert isinstance(relation, Relation)
            return relation.column_address(relation.position_of(member.text, member.span))
        case "constraint" if member:
            return constraint_address(editor.table(name), member)
    return editor.expect(name, statement.kind)


def _find(subject: Address, catalog: Catalog) -> Comment | None:
    address = catalog.addresses.get((Comment.name_space, NO_SCHEMA, str(subject)))
    comment = catalog.objects[address.oid] if address else None
    return comment if isinstance(comment, Comment) else None


@define.register
def define_comment(comment: Comment, target: Target) -> Iterator[Step]:
    sql = f"COMMENT ON {_subject_text(comment.subject, target)} IS {quote_literal(comment.text)}"
    yield Step(Phase.COMMENTS, sql, needs=[comment.subject])


@singledispatch
def object_text(item: CatalogObject, names: Namespace) -> str:
    """Extension point: return the words that name an object after COMMENT ON."""
    return f"{item.kind.upper()} {full_name(item)}"


def _subject_text(subject: Address, target: Target) -> str:
    """The reverse of `_subject`."""
    if subject == DATABASE:
        return f"DATABASE {quote_path(target.database_name)}"
    whole = target.names.by_oid(subject.oid)
    if subject.part is None:
        return object_text(whole, target.names)
    assert isinstance(whole, Relation)
    if subject.part == "column":
        name = next(column.name for column in whole.columns if column.number == subject.number)
        return f"COLUMN {full_name(whole)}.{quote_path(name)}"
    part = target.names.catalog.table(subject.oid).parts[subject]
    if isinstance(part, Index) and not part.constraint:
        return f"INDEX {quote_path(whole.schema, part.name)}"
    return f"CONSTRAINT {quote_path(part.name)} ON {full_name(whole)}"
