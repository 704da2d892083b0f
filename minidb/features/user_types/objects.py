"""A type as an object of the catalog, and how a name leads to it."""

from attrs import frozen

from minidb.features.alter.grammar import Alteration
from minidb.features.arrays.spelled import SpelledType
from minidb.features.arrays.types import ARRAY_OID_STEP, array_of
from minidb.features.deparser.stored import PinnedType
from minidb.features.system_views import LISTED_IN
from minidb.kernel.binder.expressions import TYPE_FINDERS
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.namespace import SYSTEM_SCHEMAS, Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.session.prepared import type_as_of
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.names import TYPES_BY_OID

PG_TYPE = 1247
LISTED_IN.update(type=PG_TYPE, domain=PG_TYPE)


@frozen(eq=False)
class UserType(CatalogObject):
    kind = "type"
    name_space = "type"

    @property
    def sql_type(self) -> SqlType:
        raise NotImplementedError

    def alter(self, change: Alteration, editor: Editor) -> None:
        """Make a change that only this kind of type can take."""
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f'this change cannot be made to {self.kind} "{self.name}"')

    def refreshed(self, part: object) -> object:
        """If this part of another object is an older copy of this type, return the new copy. Otherwise return it."""
        raise NotImplementedError


def find_user_type(name: str, schema: str | None, names: Namespace) -> UserType | None:
    if schema and schema not in SYSTEM_SCHEMAS and not names.has_schema(schema):
        names.schema(schema)  # for its error
    if schema and names.check_schema:
        names.check_schema(schema)
    for candidate in (schema,) if schema else names.search_path:
        if address := names.catalog.addresses.get((UserType.name_space, candidate, name)):
            found = names.by_oid(address.oid)
            assert isinstance(found, UserType)
            return found
    return None


def _find_type(node: ast.TypeName, names: Namespace | None) -> SqlType | None:
    if names is None or node.is_array or isinstance(node, PinnedType):
        return None
    found = find_user_type(node.name, node.schema, names)
    if found and node.modifiers:
        raise SqlError(SqlState.SYNTAX_ERROR, f'type modifier is not allowed for type "{node.name}"')
    return found.sql_type if found else None


TYPE_FINDERS.insert(0, _find_type)


def declared_oid(sql_type: SqlType) -> int:
    """Return the oid of a column's type as the system views show it. A query's result shows a domain's base type."""
    return sql_type.domain.oid if sql_type.domain else sql_type.oid


def type_with(oid: int, names: Namespace) -> SqlType | None:
    """The reverse of `declared_oid`."""
    item = names.catalog.objects.get(oid % ARRAY_OID_STEP)
    if isinstance(item, UserType):
        return item.sql_type if oid == item.oid else array_of(item.sql_type)
    return TYPES_BY_OID.get(oid) if oid else None


@type_as_of.register
def _current_version(sql_type: SpelledType, catalog: Catalog) -> SqlType:
    """This serves enums and their arrays. A type that has been dropped stays as it was."""
    is_defined = isinstance(catalog.objects.get(sql_type.oid % ARRAY_OID_STEP), UserType)
    return (is_defined and type_with(sql_type.oid, Namespace(catalog))) or sql_type


def check_name_is_free(name: str, schema: str, editor: Editor) -> None:
    """A table's name is taken too, because it names the type of that table's rows."""
    relation = editor.names.find(name, schema)
    if find_user_type(name, schema, editor.names) or (relation and not relation.part):
        raise SqlError(SqlState.DUPLICATE_OBJECT, f'type "{name}" already exists')
