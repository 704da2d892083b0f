"""An index: a B+tree over some columns of a table, whose entries point at row versions."""

from typing import Literal, NamedTuple

from attrs import frozen

from minidb.types.collation import Collation


class IndexKey(NamedTuple):
    position: int
    collation: Collation


@frozen(eq=False)
class Index:
    name: str
    keys: tuple[IndexKey, ...]
    unique: bool = False
    constraint: Literal["primary key", "unique"] | None = None
    """The constraint, of the same name, that it enforces."""
