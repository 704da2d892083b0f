"""Schemas, and the comments that can be put on anything."""

from attrs import evolve

from minidb.kernel.catalog.catalog import DATABASE, NO_SCHEMA, Address, Schema
from minidb.kernel.catalog.namespace import SYSTEM_SCHEMAS, position_of
from minidb.kernel.ddl.constraints import constraint_address
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result


@edit_catalog.register
def create_schema(statement: ast.CreateSchema, editor: Editor) -> Result:
    if editor.is_free(NO_SCHEMA, _unreserved(statement.name), statement.if_not_exists):
        editor.put(Schema(editor.new_oid(), statement.name.text))
    return Result("CREATE SCHEMA")


def rename_schema(schema: Schema, name: ast.Name, editor: Editor) -> None:
    editor.is_free(NO_SCHEMA, _unreserved(name))
    editor.put(evolve(schema, name=name.text))
    for item in editor.catalog.items.values():
        if item.schema == schema.name:
            editor.put(evolve(item, schema=name.text))


@edit_catalog.register
def comment_on(statement: ast.Comment, editor: Editor) -> Result:
    name, member = statement.name, statement.member
    match statement.kind:
        case "database":
            if name.name != editor.state.database_name:  # no error, since a dump may be loaded under another name
                message = f'database "{name.name}" is not the current one, skipping its comment'
                editor.state.notify(message, SqlState.FEATURE_NOT_SUPPORTED, "WARNING")
                return Result("COMMENT")
            address = DATABASE
        case "column" if member:
            relation = editor.names.by_oid(editor.expect(name, "table", "view").oid)
            column = relation.columns[position_of(relation, member.text, member.span)]
            address = Address(relation.oid, "column", column.number)
        case "constraint" if member:
            address = constraint_address(editor.table(name), member)
        case kind:
            address = editor.expect(name, kind)
    editor.set_comment(address, statement.text)
    return Result("COMMENT")


def _unreserved(name: ast.Name) -> ast.Name:
    if name.text.startswith("pg_") or name.text in SYSTEM_SCHEMAS:
        raise SqlError(SqlState.RESERVED_NAME, f'unacceptable schema name "{name.text}"', name.span)
    return name
