"""CREATE, ALTER and DROP COLLATION, and the clause that gives a column its character set."""

from collections.abc import Iterator

from attrs import evolve, frozen

from minidb.features.deparser.collations import collation_definition
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.dependencies.drop import drop_with_dependents
from minidb.features.locales.collation import NamedCollation
from minidb.features.locales.options import defined_collation, stored_encoding
from minidb.kernel.binder.expressions import named_collation
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.ddl.tables import apply_column_clause
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.transactions.locks import TableLockMode
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT


@frozen
class ColumnEncoding(ast.Clause):
    option: ast.Option
    """CHARACTER SET or ENCODING."""


@frozen
class CreateCollation(ast.Definition):
    name: ast.TableName
    source: ast.CollationName | tuple[ast.Option, ...]
    if_not_exists: bool = False


@frozen
class AlterCollation(ast.Definition):
    """Only OWNER TO, which dumps are full of. It does nothing, because there are no roles."""

    name: ast.TableName


@frozen
class DropCollation(ast.Definition):
    names: tuple[ast.TableName, ...]
    if_exists: bool = False
    cascade: bool = False


@apply_column_clause.register
def apply_encoding(
    clause: ColumnEncoding, column: TableColumn, definition: ast.ColumnDefinition, table: Table, editor: Editor
) -> TableColumn:
    if not clause.option.value:  # ENCODING DEFAULT
        return column
    if column.type.category is not Category.STRING:
        message = f"character sets are not supported by type {column.type.name}"
        raise SqlError(SqlState.DATATYPE_MISMATCH, message, clause.span)
    encoding = stored_encoding(clause.option.name, str(clause.option.value))
    return evolve(column, collation=evolve(column.collation, encoding=encoding))


@edit_catalog.register
def create_collation(statement: CreateCollation, editor: Editor) -> Result:
    name, source = statement.name, statement.source
    if isinstance(source, ast.CollationName):
        model = named_collation(source, editor.names)
        if model == DEFAULT:
            raise SqlError(SqlState.INVALID_OBJECT_DEFINITION, 'collation "default" cannot be copied', source.span)
    else:
        model = defined_collation(source)

    schema = editor.schema_for(name)
    if (NamedCollation.name_space, schema, name.name) in editor.catalog.addresses:
        error = SqlError(SqlState.DUPLICATE_OBJECT, f'collation "{name.name}" already exists', name.span)
        editor.refuse_duplicate(error, statement.if_not_exists)
    elif model.own_key:
        raise unsupported("copying an extension's collation", name.span)
    else:
        oid = editor.new_oid()
        editor.put(NamedCollation(oid, schema, name.name, evolve(model, name=name.name, oid=oid, encoding=None)))
    return Result("CREATE COLLATION")


@edit_catalog.register
def alter_collation(statement: AlterCollation, editor: Editor) -> Result:
    _find(statement.name, False, editor)
    return Result("ALTER COLLATION")


@edit_catalog.register
def drop_collation(statement: DropCollation, editor: Editor) -> Result:
    found = [_find(name, statement.if_exists, editor) for name in statement.names]
    drop_with_dependents([address for address in found if address], statement.cascade, editor)
    return Result("DROP COLLATION")


@define.register
def define_collation(item: NamedCollation, target: Target) -> Iterator[Step]:
    yield Step(Phase.COLLATIONS, f"CREATE COLLATION {full_name(item)} {collation_definition(item.collation)}")


def _find(name: ast.TableName, if_exists: bool, editor: Editor) -> Address | None:
    """Look up a collation that is to be changed, and lock it."""
    try:
        oid = named_collation(ast.CollationName(name.name, name.schema, span=name.span), editor.names).oid
    except SqlError as error:
        editor.refuse_missing(error, if_exists)
        return None
    if oid is None:
        message = f'cannot change collation "{name.name}" because it is required by the database system'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, name.span)
    editor.transaction.lock_table(oid, TableLockMode.EXCLUSIVE)
    return Address(oid)
