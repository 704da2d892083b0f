"""The statements about collations, and a column's character set, in PostgreSQL's spellings and in MySQL's."""

from collections.abc import Iterator

from attrs import evolve, field, frozen

from minidb.features.alter.ddl import apply_change
from minidb.features.alter.grammar import SetOwner
from minidb.features.deparser.collations import collation_definition
from minidb.features.deparser.definitions import collation_name
from minidb.features.deparser.steps import Phase, Step, Target, define, full_name
from minidb.features.deparser.stored import PINNERS, ObjectReference
from minidb.features.dependencies.drop import OBJECT_FINDERS, DropObjects
from minidb.features.locales.options import defined_collation, stored_encoding
from minidb.kernel.binder.expressions import COLLATION_FINDERS, named_collation
from minidb.kernel.catalog.namespace import PG_CATALOG, Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.ddl.editor import Editor, edit_catalog
from minidb.kernel.ddl.tables import apply_column_clause
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import may_be_absent
from minidb.kernel.parser.rules import Lexeme, building, passing, rule
from minidb.kernel.records import syntax_node
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT, Collation, find_collation

# The syntax


@syntax_node
class CreateCollation(ast.Definition):
    name: ast.TableName
    source: ast.CollationName | tuple[ast.Option, ...]
    if_not_exists: bool = False


@syntax_node
class AlterCollation(ast.Definition):
    name: ast.TableName
    change: SetOwner


@syntax_node
class ColumnEncoding(ast.Clause):
    option: ast.Option
    """CHARACTER SET or ENCODING."""


may_be_absent("new_owner")


@rule("character_set: CHARACTER SET ['='] option_value")
def character_set(span: Span, name: ast.Name) -> ast.Option:
    return ast.Option("character_set", name.text, span=span)


@rule("encoding: ENCODING ['='] (option_value | DEFAULT)")
def encoding(span: Span, name: ast.Name | None) -> ast.Option:
    return ast.Option("encoding", name.text if name else None, span=span)


@rule("column_encoding: (character_set | encoding)")
def column_encoding(span: Span, option: ast.Option) -> ColumnEncoding:
    return ColumnEncoding(option, span=span)


PARTS = passing("column_item: column_encoding", "collation_options: '(' collation_option,... ')'")


@rule("statement: CREATE COLLATION [@IF NOT EXISTS] table_name (FROM collation | collation_options)")
def create_collation(
    span: Span, if_not_exists: Lexeme | None, name: ast.TableName, source: ast.CollationName | tuple[ast.Option, ...]
) -> CreateCollation:
    return CreateCollation(name, source, bool(if_not_exists), span=span)


@rule("collation_option: label ['=' option_value]")
def collation_option(span: Span, name: ast.Name, value: ast.Name | None) -> ast.Option:
    return ast.Option(name.text, value.text if value else "true", span=span)


@rule("statement: ALTER COLLATION table_name new_owner")
def alter_collation(span: Span, name: ast.TableName, change: SetOwner) -> AlterCollation:
    return AlterCollation(name, change, span=span)


DROP = building(DropObjects, "statement: DROP @COLLATION [@IF EXISTS] table_name,... cascade")


# A collation that CREATE COLLATION has put in the catalog, and how a name finds it.


@frozen(eq=False)
class NamedCollation(CatalogObject):
    kind = "collation"
    name_space = "collation"

    collation: Collation
    """Each column that uses it keeps this, which has the same oid."""


@syntax_node
class PinnedCollation(ast.CollationName, ObjectReference):
    """The name after COLLATE in a stored tree. It still finds its collation when the search path has changed."""

    oid: int = field(kw_only=True)

    def by_name(self, names: Namespace) -> ast.Node:
        return collation_name(named_collation(self, names), names)


def find_named_collation(name: ast.CollationName, names: Namespace) -> Collation | None:
    """Return None to leave the name to the kernel. The built-in collations come first, as pg_catalog does."""
    if isinstance(name, PinnedCollation):
        return _collation(name.oid, names)
    if name.schema == PG_CATALOG:
        return None
    for schema in (names.schema(name.schema).name,) if name.schema else names.search_path:
        if address := names.catalog.addresses.get((NamedCollation.name_space, schema, name.text)):
            is_hidden = not name.schema and _is_built_in(name.text)
            return None if is_hidden else _collation(address.oid, names)
    return None


def pin_collation(node: ast.Node, names: Namespace) -> ast.Node:
    if isinstance(node, ast.CollationName) and (oid := named_collation(node, names).oid):
        return PinnedCollation(node.text, node.schema, oid=oid, span=node.span)
    return node


COLLATION_FINDERS.append(find_named_collation)
PINNERS.append(pin_collation)


def _collation(oid: int, names: Namespace) -> Collation:
    found = names.by_oid(oid)
    assert isinstance(found, NamedCollation)
    return found.collation


def _is_built_in(name: str) -> bool:
    try:
        find_collation(name)
    except SqlError:
        return False
    return True


# Running the statements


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
def run_create(statement: CreateCollation, editor: Editor) -> Result:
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
def run_alter(statement: AlterCollation, editor: Editor) -> Result:
    address = _find(statement.name, "collation", editor).address
    apply_change(statement.change, address, editor)
    return Result("ALTER COLLATION")


@define.register
def define_collation(item: NamedCollation, target: Target) -> Iterator[Step]:
    yield Step(Phase.COLLATIONS, f"CREATE COLLATION {full_name(item)} {collation_definition(item.collation)}")


def _find(name: ast.TableName, kind: str, editor: Editor) -> CatalogObject:
    """Look up a collation that is to be changed, and lock it."""
    oid = named_collation(ast.CollationName(name.name, name.schema, span=name.span), editor.names).oid
    if oid is None:
        message = f'cannot change collation "{name.name}" because it is required by the database system'
        raise SqlError(SqlState.DEPENDENT_OBJECTS_STILL_EXIST, message, name.span)
    item = editor.names.by_oid(oid)
    editor.lock(item)
    return item


OBJECT_FINDERS["collation"] = _find
