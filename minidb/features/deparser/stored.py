"""The syntax trees that the catalog stores: a view's query, a column's default and a check's condition.

A stored tree must mean the same next year, in another session and in a dump. So `store` *pins* each part whose
meaning could drift:

    nextval('s')   becomes   nextval(<the oid of s>)   because s may be renamed
    'today'        becomes   '2024-07-01'              because the date changes

`up_to_date` puts the current names back, for printing. `store` also checks that the tree can be printed at all.
"""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from attrs import evolve

from minidb.features.bytea import BYTEA, Verbatim
from minidb.features.dates.types import TIMESTAMPTZ
from minidb.features.dates.zones import Clock, ClockType, clock_of
from minidb.features.deparser.definitions import collation_name
from minidb.features.deparser.trees import check_round_trip, map_nodes
from minidb.kernel.binder.coercion import Watched
from minidb.kernel.binder.expressions import named_collation
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import Address
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.types.base import Category, NeedsSessionError, SqlType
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
                is_time = all(sql_type.category is Category.DATETIME for sql_type in types)
                return evolve(node, value=_timeless(str(text), types, clock) if is_time else str(text))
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
        assert isinstance(sql_type, ClockType)
        local = (sql_type if len(types) == 1 else TIMESTAMPTZ).with_clock(clock)
        return local.format(local.parse(text))
    return text


def typed(literal: ast.String | ast.Keyword, sql_type: SqlType) -> ast.Expression:
    name = ast.TypeName(sql_type.short_name, span=literal.span)
    return literal if sql_type == UNKNOWN else ast.Cast(literal, name, span=literal.span)
