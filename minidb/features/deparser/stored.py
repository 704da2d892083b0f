"""The syntax trees that the catalog stores: a view's query, a column's default and a check's condition.

A stored tree must mean the same next year, in another session and in a dump. So `store` *pins* each part whose
meaning could drift:

    nextval('s')   becomes   nextval(<the oid of s>)   because s may be renamed
    'today'        becomes   '2024-07-01'              because the date changes
    'happy'        becomes   'happy'::<the oid of mood>   because that type may be renamed or dropped

`up_to_date` puts the current names back, for printing. `store` also checks that the tree can be printed at all.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

from attrs import evolve, field

from minidb.features.bytea import BYTEA, Verbatim
from minidb.features.dates.types import TIMESTAMPTZ
from minidb.features.dates.zones import Clock, clock_of
from minidb.features.deparser.definitions import collation_name
from minidb.features.deparser.printer import type_name
from minidb.features.deparser.trees import check_round_trip, map_nodes
from minidb.kernel.binder.coercion import Watched
from minidb.kernel.binder.expressions import TYPE_FINDERS, bind_type, named_collation
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.records import syntax_node
from minidb.kernel.settings import Settings
from minidb.kernel.types.base import NeedsSessionError, SqlType
from minidb.kernel.types.text import UNKNOWN

Tree = TypeVar("Tree", bound=ast.Node)
BoundTree = TypeVar("BoundTree")


class ObjectReference:
    """A mixin for a syntax node that stands for a catalog object by its oid."""

    __slots__ = ()
    oid: int

    def by_name(self, names: Namespace) -> ast.Node:
        """Return the syntax that names the object today."""
        raise NotImplementedError


PINNERS: list[Callable[[ast.Node, Namespace], ast.Node]] = []
"""Extension point: each function gets every node of a tree, and puts an `ObjectReference` in place of a name."""
QUALIFIERS: list[Callable[[ast.Node, Namespace], ast.Node]] = []
"""Extension point: each function gets every node that is to be printed, and may add the schema to a name."""


@syntax_node
class PinnedType(ast.TypeName, ObjectReference):
    """The name of a type of the catalog, such as an enum."""

    oid: int = field(kw_only=True)

    def by_name(self, names: Namespace) -> ast.Node:
        return type_name(bind_type(self, names), names, self.span)


def _pin_type(node: ast.Node, names: Namespace) -> ast.Node:
    if isinstance(node, ast.TypeName):
        with suppress(SqlError):  # the binder reports it
            return _pinned(node, bind_type(node, names))
    return node


def _pinned(node: ast.TypeName, sql_type: SqlType) -> ast.TypeName:
    """Its schema is a mere placeholder, which keeps it from being taken for a built-in type of that name."""
    oid = sql_type.catalog_oid
    return PinnedType(node.name, (), node.is_array, "?", oid=oid, span=node.span) if oid else node


def _find_pinned_type(node: ast.TypeName, names: Namespace | None) -> SqlType | None:
    if not (names and isinstance(node, PinnedType)):
        return None
    item = names.by_oid(node.oid)
    unchecked = evolve(names, check_schema=None)  # privileges on a schema matter only for looking up a name
    return bind_type(ast.TypeName(item.name, (), node.is_array, item.schema, span=node.span), unchecked)


PINNERS.append(_pin_type)
TYPE_FINDERS.insert(0, _find_pinned_type)


class Stored(NamedTuple, Generic[Tree, BoundTree]):
    tree: Tree
    bound: BoundTree
    needs: frozenset[Address]
    """The objects that the tree refers to by oid."""


def store(tree: Tree, bind: Callable[[Tree], BoundTree], editor: Editor) -> Stored[Tree, BoundTree]:
    """Prepare a tree for the catalog. `bind` may be called more than once."""
    names = editor.names

    def pin_name(node: ast.Node) -> ast.Node:
        if isinstance(node, ast.Parameter):
            message = "a view or a check cannot keep a parameter, or a value of the session"
            raise SqlError(SqlState.UNDEFINED_PARAMETER, message, node.span, hint="Write the value itself.")
        for pin in PINNERS:
            node = pin(node, names)
        return node

    tree = _pin_strings(map_nodes(tree, pin_name), bind, clock_of(editor.context))
    bound = bind(tree)  # some references learn their oid only now
    needs = frozenset(Address(node.oid) for node, _ in nodes_in(tree) if isinstance(node, ObjectReference) and node.oid)
    check_round_trip(up_to_date(tree, names))
    return Stored(tree, bound, needs)


def up_to_date(tree: ast.Node, names: Namespace) -> Any:
    """Return a stored tree as it should be printed. An oid would mean nothing in another database."""

    def change(node: ast.Node) -> ast.Node:
        if isinstance(node, ObjectReference):
            return node.by_name(names)
        for qualify in QUALIFIERS:
            node = qualify(node, names)
        if isinstance(node, ast.CollationName):
            return collation_name(named_collation(node, names), names)
        return node

    return map_nodes(tree, change)


def _pin_strings(tree: Tree, bind: Callable[[Tree], object], clock: Clock) -> Tree:
    """Spell each quoted literal so that it means the same later, in another session and in a dump.

    That depends on its type, which only the binder knows. So the tree is bound once with strings that take note.
    """

    def watched(node: ast.Node) -> ast.Node:
        return evolve(node, value=Watched(node.value)) if isinstance(node, ast.String) else node

    def pinned(node: ast.Node) -> ast.Node:
        match node:
            case ast.String(Watched(original=Verbatim() as text, types=types)) if BYTEA in types:
                return typed(evolve(node, value=BYTEA.format(text.data)), BYTEA)  # MySQL spells bytes as it does text
            case ast.String(Watched(original=text, types=types)):
                is_time = all(sql_type.parse_reads_session for sql_type in types)
                literal = evolve(node, value=_timeless(str(text), types, clock) if is_time else str(text))
                return (
                    typed(literal, *types) if len(types) == 1 and any(each.catalog_oid for each in types) else literal
                )
            case ast.Cast(ast.Cast(ast.String(), PinnedType() as inner) as cast, PinnedType() as outer):
                if (inner.oid, inner.is_array) == (outer.oid, outer.is_array):
                    return cast  # it had this cast already
        return node

    if any(isinstance(node, ast.String) for node, _ in nodes_in(tree)):
        bind(tree := map_nodes(tree, watched))
        tree = map_nodes(tree, pinned)
    return tree


def _timeless(text: str, types: set[SqlType], clock: Clock) -> str:
    """Spell out `today`, or a missing zone. For several types, as BETWEEN may have, a timestamptz says it all.

    >>> _timeless("2024-07-01", {TIMESTAMPTZ}, Clock("Europe/Paris"))
    '2024-07-01 00:00:00+02'
    """
    try:
        for sql_type in types:
            sql_type.parse(text)
    except NeedsSessionError:
        model = sql_type if len(types) == 1 else TIMESTAMPTZ
        local = model.in_session(Settings(timezone=clock.setting), clock.transaction_start)
        return local.format(local.parse(text))
    return text


def typed(literal: ast.String | ast.Keyword, sql_type: SqlType) -> ast.Expression:
    name = _pinned(type_name(sql_type.literal_type, span=literal.span), sql_type.literal_type)
    return literal if sql_type == UNKNOWN else ast.Cast(literal, name, span=literal.span)
