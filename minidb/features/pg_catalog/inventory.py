"""What a catalog holds, flattened into the lists that the system views make their rows from.

minidb keeps indexes, constraints and columns inside their table. To PostgreSQL each is a row of its own, found by an
oid. A catalog never changes, so it is flattened once.
"""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count
from typing import NamedTuple
from weakref import WeakKeyDictionary

from attrs import evolve, frozen

from minidb.features.checks import Check
from minidb.features.comments import Comment
from minidb.features.defaults import default_tree
from minidb.features.deferred_constraints.grammar import Timing
from minidb.features.domains.domain import Domain
from minidb.features.expression_indexes.index import ExpressionIndex
from minidb.features.foreign_keys.key import ForeignKey
from minidb.features.locales.ddl import NamedCollation
from minidb.features.materialized_views.view import MaterializedView
from minidb.features.sequences.sequence import Sequence
from minidb.features.system_types.types import NAME
from minidb.features.system_views import ADMINISTRATOR_OID, LISTED_IN, SYSTEM_SCHEMA_OIDS, SystemView, owner_oid
from minidb.features.views.view import View
from minidb.kernel.catalog.catalog import Catalog
from minidb.kernel.catalog.index import Index
from minidb.kernel.catalog.namespace import PG_CATALOG, SYSTEM_RELATIONS
from minidb.kernel.catalog.objects import PUBLIC, Address, Schema
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.expressions.nodes import InputColumn
from minidb.kernel.parser import ast
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.session.database import FIRST_OID
from minidb.kernel.session.state import Access
from minidb.kernel.types.base import Category
from minidb.kernel.types.collation import DEFAULT, C, Collation
from minidb.kernel.types.integers import INTEGER

_COLLATION_OIDS = {"default": 100, "C": 950, "POSIX": 951}

PG_CLASS, PG_ATTRDEF, PG_CONSTRAINT, PG_NAMESPACE, PG_REWRITE, PG_COLLATION = 1259, 2604, 2606, 2615, 2618, 3456
LISTED_IN.update(dict.fromkeys(["table", "view", "materialized view", "sequence", "index", "column"], PG_CLASS))
LISTED_IN.update(dict.fromkeys(["constraint", "domain constraint"], PG_CONSTRAINT))
LISTED_IN.update(schema=PG_NAMESPACE, collation=PG_COLLATION)
LISTED_IN.update(dict.fromkeys(["default value", "generation expression"], PG_ATTRDEF))


class Place(NamedTuple):
    """PostgreSQL's form of an `Address`. The second column of the table 16400 is at `(PG_CLASS, 16400, 2)`."""

    view: int
    """The oid of the system view that lists it."""
    oid: int
    column: int = 0


@frozen
class Relation:
    """A table, a view, a sequence or an index."""

    oid: int
    name: str
    namespace: int
    item: Table | View | SystemView | Sequence
    """An index has its table here."""
    index: Index | None = None

    @property
    def schema(self) -> str:
        return self.item.schema

    @property
    def kind(self) -> str:
        return (
            "i"
            if self.index
            else {"table": "r", "view": "v", "materialized view": "m", "sequence": "S"}[self.item.kind]
        )

    @property
    def table(self) -> Table | None:
        return self.item if isinstance(self.item, Table) and not self.index else None

    @property
    def view(self) -> View | None:
        view = self.table.definition if isinstance(self.table, MaterializedView) else self.item
        return view if isinstance(view, View) else None

    @property
    def address(self) -> Address:
        return Address(self.item.oid, "index", self.oid) if self.index else Address(self.oid)

    @property
    def columns(self) -> tuple[TableColumn, ...]:
        if not self.index:
            return self.item.columns
        keys = zip(count(1), self.key_trees, self.index.types, self.index.keys)
        return tuple(
            TableColumn(at, getattr(tree, "name", "expr"), type_, key.collation) for at, tree, type_, key in keys
        )

    @property
    def key_trees(self) -> list[ast.Expression]:
        """Each key of an index, whether it is a column or an expression."""
        if isinstance(self.index, ExpressionIndex):
            return [formula.tree for formula in self.index.formulas]
        keys = self.index.keys if self.index else ()
        return [ast.ColumnName(self.item.columns[key.position].name, span=NOWHERE) for key in keys]

    @property
    def operator_classes(self) -> tuple[str | None, ...]:
        return self.index.operator_classes if isinstance(self.index, ExpressionIndex) else (None,) * len(self.key_trees)

    @property
    def predicate(self) -> ast.Expression | None:
        return self.index.predicate.tree if isinstance(self.index, ExpressionIndex) and self.index.predicate else None


@frozen
class Attribute:
    relation: Relation
    column: TableColumn
    is_dropped: bool = False

    @property
    def has_default(self) -> bool:
        """PostgreSQL keeps the expression of a generated column as its default."""
        return bool(default_tree(self.column) or self.column.generated)

    @property
    def collation(self) -> Collation | None:
        """None if its type has no such thing."""
        if self.column.type == NAME and self.column.collation.is_default:
            return C
        if self.column.type.category is not Category.STRING:
            return None
        return DEFAULT if self.column.collation.is_default else self.column.collation


@frozen
class Constraint:
    """A key has the oid of its index."""

    owner: Table | Domain
    rule: Index | Check | ForeignKey
    parent: Table | None = None

    @property
    def kind(self) -> str:
        return str(self.rule.constraint)[0] if isinstance(self.rule, Index) else "f" if self.parent else "c"

    @property
    def timing(self) -> Timing:
        return getattr(self.rule, "timing", Timing.NOT_DEFERRABLE)

    @property
    def foreign_key(self) -> ForeignKey | None:
        return self.rule if isinstance(self.rule, ForeignKey) else None

    @property
    def index(self) -> Index | None:
        """The one that enforces it. A foreign key uses its parent's."""
        if self.foreign_key and self.parent:
            return self.parent.unique_indexes(self.foreign_key.parent_columns)[0]
        return self.rule if isinstance(self.rule, Index) else None

    @property
    def columns(self) -> list[TableColumn]:
        if isinstance(self.owner, Domain):
            return []
        match self.rule:
            case Index(keys=keys):
                positions = [key.position for key in keys]
            case ForeignKey(columns=columns):
                positions = list(columns)
            case Check(condition=condition):
                positions = [node.index for node in condition.walk() if isinstance(node, InputColumn)]
        return [self.owner.columns[position] for position in dict.fromkeys(positions)]

    @property
    def parent_columns(self) -> list[TableColumn]:
        key, parent = self.foreign_key, self.parent
        return [parent.columns[position] for position in key.parent_columns] if key and parent else []


class Inventory:
    def __init__(self, catalog: Catalog) -> None:
        self.items, self._comments, self._made = catalog.objects, catalog.every(Comment), catalog.every(NamedCollation)
        own = {item.name: item.oid for item in self.items.values() if isinstance(item, Schema)}
        self.schemas = SYSTEM_SCHEMA_OIDS | own
        self.relations = {relation.oid: relation for relation in self._relations()}

    def _relations(self) -> Iterator[Relation]:
        for item in *self.items.values(), *SYSTEM_RELATIONS.values():
            if isinstance(item, Table | View | SystemView | Sequence):
                yield Relation(item.oid, item.name, self.schemas[item.schema], item)
                for index in item.indexes if isinstance(item, Table) else ():
                    yield Relation(index.oid, index.name, self.schemas[item.schema], item, index)

    @cached_property
    def attributes(self) -> list[Attribute]:
        return [attribute for relation in self.relations.values() for attribute in _attributes(relation)]

    @cached_property
    def constraints(self) -> dict[int, Constraint]:
        domains = [item for item in self.items.values() if isinstance(item, Domain)]
        found = [Constraint(domain, check) for domain in domains for check in domain.checks]
        for relation in self.relations.values():
            if table := relation.table:
                found += [Constraint(table, index) for index in table.indexes if index.constraint]
                found += [Constraint(table, check) for check in table.constraints_of(Check)]
                found += [
                    Constraint(table, key, self.relations[key.parent_oid].table)
                    for key in table.constraints_of(ForeignKey)
                ]
        return {constraint.rule.oid: constraint for constraint in found}

    @cached_property
    def collations(self) -> list[Collation]:
        """There is one for every locale, so of the built-in ones only those in use are listed."""
        used = [attribute.collation for attribute in self.attributes if attribute.collation]
        made = [item.collation for item in self._made]
        return list(dict.fromkeys([DEFAULT, C, evolve(C, name="POSIX"), *made, *used]))

    def schema_of(self, collation: Collation) -> int:
        return self.schemas[self.items[collation.oid].schema if collation.oid else PG_CATALOG]

    @cached_property
    def default_oids(self) -> dict[tuple[int, int], int]:
        """A default has no oid in minidb, so they are numbered here. The key is a table's oid and a column's number."""
        columns = [(it.relation.oid, it.column.number) for it in self.attributes if it.has_default]
        return dict(zip(columns, count(FIRST_OID)))

    def place_of(self, address: Address) -> Place | None:
        """Return None for what no view lists, such as a comment."""
        item = self.items.get(address.oid)
        view = LISTED_IN.get(address.part or item.kind) if item else None
        if view is None:
            return None
        if address.part == "column":
            return Place(view, address.oid, address.number)
        if view == PG_ATTRDEF:
            oid = self.default_oids.get((address.oid, address.number))
            return Place(view, oid) if oid else None
        return Place(view, address.number if address.part else address.oid)

    @cached_property
    def comments(self) -> dict[Place, str]:
        """pg_dump expects `public` to have the comment that it starts with in PostgreSQL."""
        first = {Place(PG_NAMESPACE, self.schemas[PUBLIC]): "standard public schema"} if PUBLIC in self.schemas else {}
        return first | {place: each.text for each in self._comments if (place := self.place_of(each.subject))}


def _attributes(relation: Relation) -> Iterator[Attribute]:
    """pg_dump expects the numbers to have no gaps, so a dropped column has a placeholder, as it does in PostgreSQL."""
    columns = {column.number: column for column in relation.columns}
    for number in range(1, max(columns, default=0) + 1):
        placeholder = TableColumn(number, f"........pg.dropped.{number}........", INTEGER)
        yield Attribute(relation, columns.get(number, placeholder), is_dropped=number not in columns)


_KEPT: WeakKeyDictionary[Catalog, Inventory] = WeakKeyDictionary()


def inventory(session: Access) -> Inventory:
    catalog = session.names.catalog
    return _KEPT.get(catalog) or _KEPT.setdefault(catalog, Inventory(catalog))


def relations(*kinds: str) -> Callable[[Access], list[Relation]]:
    return lambda session: [relation for relation in inventory(session).relations.values() if relation.kind in kinds]


def schema_owner(oid: int, session: Access) -> int:
    return ADMINISTRATOR_OID if oid in SYSTEM_SCHEMA_OIDS.values() else owner_oid(Address(oid), session)


def collation_oid(collation: Collation | None) -> int:
    """A locale's collation is in no catalog, so its oid is made from its name."""
    if collation is None:
        return 0
    return collation.oid or _COLLATION_OIDS.get(collation.name) or zlib.crc32(collation.name.encode()) | 2**31
