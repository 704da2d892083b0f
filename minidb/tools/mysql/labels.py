"""The names of result columns, as they were spelled.

The engine has every name in lower case. An item of a select list is labelled as it was typed. A column that was
declared with capitals keeps that spelling as its comment, where `*` and DESCRIBE find it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from minidb.features.alter.grammar import AddColumn, Alter, RenameMember
from minidb.features.comments import CommentOn, comment_text
from minidb.features.common_tables.grammar import WithClause
from minidb.features.create_table_as import CreateTableAs
from minidb.features.set_operations import SetOperation
from minidb.features.views.grammar import CreateView
from minidb.kernel.catalog.objects import Address
from minidb.kernel.catalog.table import Relation
from minidb.kernel.parser import ast
from minidb.tools.mysql.databases import MysqlNamespace


def label(target: ast.Target, sql: str) -> str | None:
    """A star has no label."""
    written = sql[target.span.start : target.span.end]
    match target:
        case ast.Target(ast.Star()):
            return None
        case ast.Target(alias=str(name)) | ast.Target(ast.ColumnName(name)):
            ending = written.rstrip("`'\"")[-len(name) :]
            return ending if ending.lower() == name.lower() else name
        case ast.Target(ast.String(value)):
            return value[:256]
    return written[:256]


def respelled(names: Sequence[str], spellings: Iterable[str]) -> list[str]:
    """Each name takes the first of its spellings that is left.

    >>> respelled(["id", "name", "id"], ["ID", "Id"])
    ['ID', 'name', 'Id']
    """
    left: dict[bytes, list[str]] = {}
    for spelling in spellings:
        left.setdefault(spelling.encode(errors="replace").lower(), []).append(spelling)
    return [(left.get(name.encode(errors="replace")) or [name]).pop(0) for name in names]


def column_spellings(name: ast.TableName, names: MysqlNamespace) -> list[str]:
    if not (relation := _find(name, names)):
        return []
    catalog = names.named(name.schema).catalog
    comments = [comment_text(Address(relation.oid, "column", column.number), catalog) for column in relation.columns]
    return respelled([column.name for column in relation.columns], filter(None, comments))


def spellings(node: object, sql: str, names: MysqlNamespace, local: Mapping[str, list[str]]) -> Iterator[str]:
    """Spell the columns that a query gives or a definition makes. `local` has those of the WITH queries in scope."""
    parts: Sequence[object] = ()
    match node:
        case ast.Name():
            yield sql[node.span.start : node.span.end].strip("`")
        case ast.Target():
            yield label(node, sql) or ""
        case ast.FromTable(table):
            yield from local.get(table.name) or column_spellings(table, names)
        case ast.Query(body):
            clause = ast.find_clause(node.clauses, WithClause)
            for common in clause.tables if clause else ():
                found = list(spellings(common.columns or common.query, sql, names, local))
                local = {**local, common.name.text: found}
            parts = [body]
        case ast.Select(targets, source):
            parts = [part for target in targets for part in _starred(target, source)]
        case tuple(parts) | ast.CreateTable(columns=parts) | Alter(changes=parts):
            pass
        case ast.FromQuery(part) | SetOperation(left=part) | CreateTableAs(query=part):
            parts = [part]
        case ast.ColumnDefinition(column) | AddColumn(column) | RenameMember(new=column):
            parts = [column]
        case CreateView():
            parts = node.columns or [node.query]
    for each in parts:
        yield from spellings(each, sql, names, local)


def keeping_spellings(name: ast.TableName, spelled: Iterable[str], names: MysqlNamespace) -> Iterator[CommentOn]:
    """The statements that record how a relation's columns have just been spelled."""
    if relation := _find(name, names):
        old = column_spellings(name, names)
        new = respelled([column.name for column in relation.columns], [*spelled, *old])
        for column, before, after in zip(relation.columns, old, new, strict=True):
            if after != before:
                yield CommentOn("column", name, ast.Name(column.name, span=name.span), after, span=name.span)


def from_items(item: ast.FromItem | None) -> Iterator[ast.FromItem]:
    if item:
        yield item
    if isinstance(item, ast.Join):
        yield from from_items(item.left)
        yield from from_items(item.right)


def _starred(target: ast.Target, source: ast.FromItem | None) -> list[ast.Node]:
    """The items of FROM that a star stands for. Any other target stands for itself."""
    if not isinstance(star := target.expression, ast.Star):
        return [target]
    return [item for item in from_items(source) if star.table in (None, _name_of(item))]


def _name_of(item: ast.FromItem) -> str | None:
    if item.alias:
        return item.alias.name
    return item.table.name if isinstance(item, ast.FromTable) else None


def _find(name: ast.TableName, names: MysqlNamespace) -> Relation | None:
    names = names.named(name.schema)
    address = names.find(name.name, name.schema)
    found = names.catalog.objects.get(address.oid) if address else None
    return found if isinstance(found, Relation) else None
