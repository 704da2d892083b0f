"""Features that minidb lacks and clients ask about. The true answer is a view with no rows.

Each line of `absent.txt` has the name of such a view, its oid, and its columns. A column's type follows a colon, unless
it is `oid`.
"""

from collections.abc import Iterator
from importlib.resources import files

from minidb.features.pg_catalog.references import REGCLASS, RelationName
from minidb.features.scalar_functions import scalar_function, scalar_function_named
from minidb.features.system_types.types import Oid
from minidb.features.system_views import system_view
from minidb.kernel.expressions.registry import table_function
from minidb.kernel.types.base import Column
from minidb.kernel.types.names import find_type


def _add_empty_view(name: str, number: str, *columns: str) -> None:
    parts = [column.partition(":") for column in columns]
    recipes = {column: (find_type(type_name or "oid"), None) for column, _, type_name in parts}
    system_view(name, int(number), lambda _: [], **recipes)


for _line in files(__package__).joinpath("absent.txt").read_text("utf-8").splitlines():
    _add_empty_view(*_line.split())


@scalar_function_named("pg_get_ruledef", "pg_get_partkeydef", "pg_get_statisticsobjdef_columns")
def no_definition(oid: Oid, pretty: bool = False) -> str | None:
    """As in PostgreSQL, an oid that is not one of theirs gives NULL."""
    return None


@scalar_function
def pg_is_in_recovery() -> bool:
    """A server is never a standby."""
    return False


@scalar_function
def pg_relation_is_publishable(relation: RelationName) -> bool:
    return False


@table_function("pg_partition_ancestors", REGCLASS, returns=REGCLASS)
def partition_ancestors(relation: object) -> Iterator[Column]:
    return iter(())
