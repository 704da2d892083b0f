"""Editing the syntax trees that the catalog keeps: a view's query, a default and a check's condition."""

from collections.abc import Callable
from typing import Any, TypeVar

from attrs import evolve, fields

from minidb.features.bytea.type import BYTEA, Verbatim
from minidb.features.dates.parsing import NeedsClockError
from minidb.features.dates.timestamps import TIMESTAMPTZ
from minidb.features.dates.zones import Clock
from minidb.features.sequences.binder import sequence_argument
from minidb.kernel.binder.coercion import Watched
from minidb.kernel.binder.expressions import bind_collation
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.limits import nodes_in
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.text import TEXT, UNKNOWN

Tree = TypeVar("Tree", bound=ast.Node)


def map_nodes(tree: Any, change: Callable[[ast.Node], ast.Node]) -> Any:
    """A copy of a tree, with `change` applied to each node from the leaves up."""
    if isinstance(tree, tuple):
        return tuple(map_nodes(item, change) for item in tree)
    if not isinstance(tree, ast.Node):
        return tree
    parts = {part.name: map_nodes(getattr(tree, part.name), change) for part in fields(type(tree)) if part.eq}
    return change(evolve(tree, **parts))


def pin_names(tree: Tree, names: Namespace) -> tuple[Tree, frozenset[int]]:
    """Put oids in place of the names in `nextval('s')` and `COLLATE c`, and say which they are."""
    oids = set()

    def pin(node: ast.Node) -> ast.Node:
        if isinstance(node, ast.Parameter):
            message = "a view or a check cannot keep a parameter, or a value of the session"
            raise SqlError(SqlState.UNDEFINED_PARAMETER, message, node.span, hint="Write the value itself.")
        if isinstance(node, ast.CollationName):
            if oid := bind_collation(node, TEXT, names).oid:
                oids.add(oid)
            return evolve(node, oid=oid)
        if not (isinstance(node, ast.Call) and isinstance(name := sequence_argument(node), ast.String)):
            return node
        try:
            oids.add(oid := names.sequence(name.value).oid)
        except SqlError as error:
            raise error.at(name.span) from None
        return evolve(node, arguments=(evolve(name, value=str(oid)), *node.arguments[1:]))

    return map_nodes(tree, pin), frozenset(oids)


def pin_strings(tree: Tree, bind: Callable[[Tree], object], clock: Clock) -> Tree:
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
    except NeedsClockError:
        local = (sql_type if len(types) == 1 else TIMESTAMPTZ).localized(clock)
        return local.format(local.parse(text))
    return text


def typed(literal: ast.String | ast.Keyword, sql_type: SqlType) -> ast.Expression:
    name = ast.TypeName(sql_type.short_name, span=literal.span)
    return literal if sql_type == UNKNOWN else ast.Cast(literal, name, span=literal.span)
