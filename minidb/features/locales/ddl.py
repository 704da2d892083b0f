"""CREATE COLLATION, and the collation and character set that a column gets."""

from attrs import evolve

from minidb.features.locales.options import defined_collation, stored_encoding
from minidb.kernel.binder.expressions import bind_collation
from minidb.kernel.catalog.catalog import Address, NamedCollation
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.session.result import Result
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import DEFAULT, Collation


def column_collation(sql_type: SqlType, node: ast.ColumnDefinition | ast.SetType, names: Namespace) -> Collation:
    """What a column does not say is the database's, but each of MySQL's collations implies a character set."""
    collation = bind_collation(node.collation, sql_type, names) if node.collation else DEFAULT
    if node.encoding and node.encoding.value:
        if sql_type.category is not Category.STRING:
            message = f"character sets are not supported by type {sql_type.name}"
            raise SqlError(SqlState.DATATYPE_MISMATCH, message, node.encoding.span)
        collation = evolve(collation, encoding=stored_encoding(node.encoding.name, str(node.encoding.value)))
    return stored_collation(sql_type, collation, names)


def stored_collation(sql_type: SqlType, collation: Collation, names: Namespace) -> Collation:
    """A collation as a column of this database keeps it. It may have come from a column of another."""
    if sql_type.category is not Category.STRING:
        return DEFAULT
    if collation.oid and collation.oid not in names.catalog.items:
        raise unsupported(f'the collation "{collation.name}" of another database', hint="Choose one with COLLATE.")
    own = names.catalog.collation
    encoding = collation.encoding or own.encoding
    return evolve(own if collation in (DEFAULT, own) else evolve(collation, is_default=False), encoding=encoding)


@edit_catalog.register
def create_collation(statement: ast.CreateCollation, editor: Editor) -> Result:
    name, source = statement.name, statement.source
    if isinstance(source, ast.CollationName):
        if (model := editor.names.collation(source.text, source.schema)) == DEFAULT:
            raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, 'collation "default" cannot be copied', source.span)
    else:
        model = defined_collation(source)
    schema = editor.schema_for(name)
    editor.transaction.lock_table((editor.names.schema(schema), name.name), TableLockMode.EXCLUSIVE)
    if (schema, name.name) in editor.catalog.collations:
        error = SqlError(SqlState.DUPLICATE_OBJECT, f'collation "{name.name}" already exists', name.span)
        editor.refuse(error, or_skip=statement.if_not_exists)
    else:
        oid = editor.new_oid()
        if model.own_key:
            raise unsupported("copying an extension's collation", name.span)
        editor.put(NamedCollation(oid, schema, evolve(model, name=name.name, oid=oid, encoding=None)))
    return Result("CREATE COLLATION")


def collation_address(name: ast.TableName, if_exists: bool, editor: Editor) -> Address | None:
    """For DROP and ALTER."""
    try:
        oid = editor.names.collation(name.name, name.schema).oid
    except SqlError as error:
        editor.refuse(error.at(name.span), or_skip=if_exists)
        return None
    if oid is None:
        message = f'cannot change collation "{name.name}" because it is required by the database system'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, name.span)
    editor.transaction.lock_table(oid, TableLockMode.EXCLUSIVE)
    return Address(oid)
