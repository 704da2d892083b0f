"""Views whose tables have been dropped. MariaDB keeps such a view, and it works again once the tables are back.

A dump relies on that when it replaces tables, and when it creates views in the order of their names. The engine drops
nothing that a view needs. So the view is first replaced by a stand-in that gives an error whenever it is read, and its
query is kept as the stand-in's comment.
"""

from collections.abc import Callable, Iterator

from minidb.features.comments import CommentOn, comment_text
from minidb.features.views.binder import RecordingScope
from minidb.features.views.definition import view_definition
from minidb.features.views.grammar import CreateView
from minidb.features.views.view import View
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import PUBLIC, Address
from minidb.kernel.errors import SqlError
from minidb.kernel.parser import ast
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.parser import NOWHERE, parse

_STANDS_IN = "Stands in for the view "
_FAILING = "WHERE CAST(CAST('a table or view that this view needs has been dropped' AS text) AS integer) = 0"


def setting_aside(oid: int, names: Callable[[], Namespace], database: str | None) -> Iterator[ast.Definition]:
    """The statements that replace each view that needs a relation with a stand-in, the topmost views first."""
    while view := next((each for each in _views(names()) if _reads(each, oid)), None):
        query = view_definition(view, names())
        yield from setting_aside(view.oid, names, database)
        nulls = ", ".join(f"NULL AS {quote_identifier(column.name)}" for column in view.columns)
        yield from _replacing(view, _parsed(f"SELECT {nulls} {_FAILING}"), names(), database)
        yield CommentOn("view", _name(view, database), None, _STANDS_IN + query, span=NOWHERE)


def restoring(names: Callable[[], Namespace], database: str | None) -> Iterator[ast.Definition]:
    """The statements that bring back each view whose query works again."""
    while found := next(_restorable(names()), None):
        view, query = found
        yield from setting_aside(view.oid, names, database)
        yield from _replacing(view, query, names(), database)


def _restorable(names: Namespace) -> Iterator[tuple[View, ast.Query]]:
    comments = {view: comment_text(view.address, names.catalog) or "" for view in _views(names)}
    waiting = {view: comment for view, comment in comments.items() if comment.startswith(_STANDS_IN)}
    for view, comment in waiting.items():
        query, scope = _parsed(comment.removeprefix(_STANDS_IN)), RecordingScope(Namespace(names.catalog))
        try:
            bind_statement(query, scope)
        except SqlError:
            continue
        if not any(names.by_oid(relation.oid) in waiting for relation in scope.relations.values()):
            yield view, query


def _replacing(view: View, query: ast.Query, names: Namespace, database: str | None) -> Iterator[ast.Definition]:
    """The columns keep their comments, which say how they are spelled."""
    columns = tuple(ast.Name(column.name, span=NOWHERE) for column in view.columns)
    yield ast.Drop("view", (_name(view, database),), span=NOWHERE)
    yield CreateView(_name(view, database), columns, query, span=NOWHERE)
    for name, column in zip(columns, view.columns, strict=True):
        if text := comment_text(Address(view.oid, "column", column.number), names.catalog):
            yield CommentOn("column", _name(view, database), name, text, span=NOWHERE)


def _views(names: Namespace) -> list[View]:
    return [item for item in names.catalog.objects.values() if isinstance(item, View) and item.schema == PUBLIC]


def _reads(view: View, oid: int) -> bool:
    return any(relation.oid == oid for relation in view.relations.values())


def _name(view: View, database: str | None) -> ast.TableName:
    return ast.TableName(view.name, database, span=NOWHERE)


def _parsed(sql: str) -> ast.Query:
    (query,) = parse(sql)
    assert isinstance(query, ast.Query)
    return query
