"""regclass, regtype and their like: oids that read and print as the name of what they stand for.

Names need the catalog, which neither a writer nor a worker has. So a cast to one of these types looks the name up
there and then, and the value carries it along.
"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, NamedTuple

import numpy as np

from minidb.features.arrays.spelled import SpelledType
from minidb.features.arrays.types import add_array_type
from minidb.features.deparser.printer import quote_path, type_text
from minidb.features.pg_catalog.inventory import Relation, inventory
from minidb.features.session_functions.names import named_by
from minidb.features.system_types.types import NAME, OID, STRINGS, to_oid
from minidb.features.user_types.objects import declared_oid, type_with
from minidb.kernel.binder.expressions import bind_type
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.expressions.registry import Coercion, cast, column_function, to_text
from minidb.kernel.interrupts import interruptible
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.parser import parse
from minidb.kernel.session.state import Access
from minidb.kernel.settings import split_names
from minidb.kernel.types.base import Array, Category, Column, SqlType
from minidb.kernel.types.encodings import Encoding
from minidb.kernel.types.integers import BIGINT, INTEGER, SMALLINT
from minidb.kernel.types.names import register_type
from minidb.kernel.types.text import TEXT
from minidb.kernel.types.wire import BinaryType

ARRAY_IN = 750
_FUNCTION_KINDS = "function", "procedure", "aggregate"
_MISSING = (
    SqlState.UNDEFINED_FUNCTION,
    SqlState.UNDEFINED_TABLE,
    SqlState.UNDEFINED_OBJECT,
    SqlState.INVALID_SCHEMA_NAME,
)


class Reference(NamedTuple):
    oid: int
    name: str


class ReferenceType(SpelledType, BinaryType):
    category = Category.NUMBER
    zero = Reference(0, "-")
    can_be_stored = False
    is_reference = True

    def parse(self, text: str) -> Reference:
        raise unsupported(f"a parameter of type {self.name}", hint="Send text, and cast it.")

    def format(self, value: Reference) -> str:
        return value.name

    def spell(self, value: Reference) -> bytes:
        return f"{value.oid} {value.name}".encode()

    def read(self, spelling: bytes) -> Reference:
        oid, _, name = spelling.decode().partition(" ")
        return Reference(int(oid), name)

    def send(self, value: Reference, encoding: Encoding) -> bytes:
        return value.oid.to_bytes(4)

    def receive(self, data: bytes, encoding: Encoding) -> Reference:
        raise unsupported(f"reading {self.name} in binary")

    def comparable(self, *columns: Column) -> list[Array]:
        return [_to_number(OID, column).values for column in columns]


def _to_number(target: SqlType, column: Column) -> Column:
    return Column(target, np.array([value.oid for value in column.type.decode(column)]).astype(target.dtype))


def reference_type(
    name: str, number: int, oid_of: Callable[[str, Access], int], name_of: Callable[[int, Access], str | None]
) -> ReferenceType:
    """Register the type, its casts, and `to_regclass` or its like, which gives NULL where a cast would fail."""
    sql_type = ReferenceType(name, name, number, np.dtype("S"))

    def look_up(value: str | int, session: Access) -> Reference:
        if isinstance(value, str):
            is_number = value.isascii() and value.isdecimal()
            value = 0 if value == "-" else OID.parse(value) if is_number else oid_of(value, session)
        return Reference(value, name_of(value, session) or str(value or "-"))

    def convert(column: Column, *, session: Access) -> Column:
        plain = to_text(column, TEXT) if column.type.category is Category.STRING else to_oid(column)
        return sql_type.encode([look_up(value, session) for value in interruptible(plain.to_list())])

    @column_function(f"to_{name}", TEXT, returns=sql_type)
    def if_it_exists(texts: Column, *, session: Access) -> Column:
        def attempt(text: str) -> Reference | None:
            try:
                return look_up(oid_of(text, session), session)
            except SqlError as error:
                if error.state not in (*_MISSING, SqlState.FEATURE_NOT_SUPPORTED):
                    raise
                return None

        return sql_type.column([attempt(text) for text in texts.to_list()])

    register_type(sql_type)
    column_function(name, (*STRINGS, NAME, OID, SMALLINT, INTEGER, BIGINT), returns=sql_type)(convert)
    for source in (*(STRINGS[:2] if name == "regclass" else ()), OID, SMALLINT, INTEGER, BIGINT):
        cast(source, sql_type, Coercion.IMPLICIT)(convert)
    for target in OID, INTEGER, BIGINT:
        cast(sql_type, target, Coercion.IMPLICIT if target == OID else Coercion.ASSIGNMENT)(partial(_to_number, target))
    return sql_type


def is_visible(relation: Relation, session: Access) -> bool:
    """Whether its bare name leads to it."""
    return session.names.find(relation.name) == relation.address


def _relation_oid(text: str, session: Access) -> int:
    if not (address := named_by(text, session.names)).part:
        return address.oid
    relations = inventory(session).relations
    return next(oid for oid, relation in relations.items() if relation.address == address)


def relation_name(oid: int, session: Access) -> str | None:
    if not (relation := inventory(session).relations.get(oid)):
        return None
    return quote_path(None if is_visible(relation, session) else relation.schema, relation.name)


def _type_oid(text: str, session: Access) -> int:
    try:
        match parse(f"SELECT CAST(NULL AS {text})"):
            case [ast.Query(ast.Select([ast.Target(ast.Cast(ast.Keyword(), name))], None, None))]:
                return declared_oid(bind_type(name, session.names))
    except SqlError as error:  # its place is in a statement that the user never wrote
        raise SqlError(error.state, error.message) from None
    raise SqlError(SqlState.SYNTAX_ERROR, f'invalid type name "{text}"')


def _type_name(oid: int, session: Access) -> str | None:
    sql_type = type_with(oid, session.names)
    if sql_type is None:
        return None
    return type_text(sql_type, session.names) if sql_type.catalog_oid else sql_type.name


def _function_names(session: Access) -> dict[int, str]:
    """Of the built-in functions, only the one by which drivers recognise an array has an oid."""
    items = [item for item in session.names.catalog.objects.values() if item.kind in _FUNCTION_KINDS]
    path = session.names.search_path
    own = {item.oid: quote_path(None if item.schema in path else item.schema, item.name) for item in items}
    return {ARRAY_IN: "array_in", **own}


def _function_oid(text: str, session: Access) -> int:
    *schema, name = split_names(text, ".") or [""]
    spelled = quote_path(*(each for each in schema if each not in session.names.whole_path), name)
    found = [oid for oid, known in _function_names(session).items() if known == spelled]
    if len(found) != 1:
        state = SqlState.AMBIGUOUS_FUNCTION if found else SqlState.UNDEFINED_FUNCTION
        raise SqlError(state, f'there is not exactly one function named "{text}"')
    return found[0]


def _schema_oid(text: str, session: Access) -> int:
    match split_names(text, "."):
        case [name]:
            return inventory(session).schemas.get(name) or session.names.schema(name).oid
    raise SqlError(SqlState.INVALID_NAME, "invalid name syntax")


def _schema_name(oid: int, session: Access) -> str | None:
    return next((quote_identifier(name) for name, own in inventory(session).schemas.items() if own == oid), None)


REGCLASS = reference_type("regclass", 2205, _relation_oid, relation_name)
REGTYPE = reference_type("regtype", 2206, _type_oid, _type_name)
REGPROC = reference_type("regproc", 24, _function_oid, lambda oid, session: _function_names(session).get(oid))
REGNAMESPACE = reference_type("regnamespace", 4089, _schema_oid, _schema_name)

add_array_type(REGCLASS, 2210)
add_array_type(REGTYPE, 2211)

RelationName = Annotated[Reference, REGCLASS]
