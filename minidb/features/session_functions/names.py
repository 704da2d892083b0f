"""Relations that a function's argument names in a string, as in `pg_relation_size('shop.item')`."""

from minidb.features.scalar_functions import scalar_function_named
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import SYSTEM_SCHEMAS, Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Table
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.session.state import Access
from minidb.kernel.settings import split_names


def named_by(text: str, names: Namespace) -> Address:
    """Look up the relation that a string names. The string may also be an oid."""
    is_number = text.isascii() and text.isdecimal() and len(text) <= 10
    if is_number and int(text) in names.catalog_of(int(text)).objects:
        return Address(int(text))
    match split_names(text, "."):
        case [name]:
            return names.address(name)
        case [schema, name]:
            if schema not in SYSTEM_SCHEMAS:
                names.schema(schema)
            return names.address(name, schema)
    raise SqlError(SqlState.INVALID_NAME, "invalid name syntax")


@scalar_function_named("pg_relation_size", "pg_table_size", volatility=Volatility.LEADER_ONLY)
def relation_size(name: str, *, session: Access) -> int:
    address = named_by(name, session.names)
    table = session.names.by_oid(address.oid)
    if not isinstance(table, Table):
        return 0
    part = table.parts.get(address)
    return part.size if isinstance(part, Index) else table.heap.allocated
