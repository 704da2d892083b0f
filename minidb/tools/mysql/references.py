"""Foreign keys whose parent table does not exist, which MySQL allows while `foreign_key_checks` is 0.

A dump needs them: it creates its tables in the order of their names, and drops each old one just before. In the engine
a foreign key always has its parent. So until the parent is created, a CHECK of the same name stands in for the key:

    CHECK (country IS NULL OR current_setting('check_foreign_keys') = 'off')

That is all that a key to a missing table means. The rest of the key's definition is kept in the check's comment.
"""

import json
from collections.abc import Iterator
from itertools import count
from typing import TypeVar

from attrs import evolve

from minidb.features.alter.grammar import AddConstraint, Alter, Alteration, DropMember
from minidb.features.checks import Check, CheckClause
from minidb.features.comments import Comment, CommentOn
from minidb.features.deparser.trees import map_nodes
from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.foreign_keys.key import ForeignKey, referencing
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Table
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.parser import NOWHERE
from minidb.tools.mysql.databases import MysqlNamespace
from minidb.tools.mysql.dialect.lexer import folded

Statement = TypeVar("Statement", ast.CreateTable, Alter)

_REFERENCES = "Stands in for a foreign key to "


def without_keys(statement: Statement) -> tuple[Statement, list[ForeignKeyClause]]:
    """The statement without its foreign keys, and those keys."""
    keys: list[ForeignKeyClause] = []

    def taken_out(node: ast.Node) -> ast.Node:
        match node:
            case ast.ColumnDefinition():
                keys.extend(each for each in node.constraints if isinstance(each, ForeignKeyClause))
                return evolve(
                    node, clauses=tuple(each for each in node.clauses if not isinstance(each, ForeignKeyClause))
                )
            case ast.CreateTable():
                keys.extend(each for each in node.constraints if isinstance(each, ForeignKeyClause))
                return evolve(node, constraints=tuple(each for each in node.constraints if each not in keys))
            case AddConstraint(ForeignKeyClause() as key):
                keys.append(key)
            case Alter():
                kept = [
                    each for each in node.changes if not (isinstance(each, AddConstraint) and each.constraint in keys)
                ]
                return evolve(node, changes=tuple(kept))
        return node

    return map_nodes(statement, taken_out), keys


def adding(
    child: ast.TableName, key: ForeignKeyClause, names: MysqlNamespace, checked: bool
) -> Iterator[ast.Definition]:
    """The statements that add a key. One without a name is called what MariaDB would call it."""
    table = find_table(child, names)
    assert table is not None
    numbered = (folded(f"{table.name}_ibfk_{number}") for number in count(1))
    name = key.name or _name(next(each for each in numbered if each not in table.named_constraints))
    key = evolve(key, name=name, table=evolve(key.table, schema=key.table.schema or child.schema))
    is_in_other_database = key.table.schema not in (None, names.database)
    if checked or is_in_other_database or find_table(key.table, names):
        yield _alter(child, key)
    else:
        yield from _standing_in(child, name, key)


def unresolving(parent: Table, names: Namespace, database: str | None) -> Iterator[ast.Definition]:
    """The statements that replace each key to a table with its stand-in, so that the table can be dropped."""
    for table in referencing(parent, names):
        child = ast.TableName(table.name, database, span=NOWHERE)
        for key in table.constraints_of(ForeignKey):
            if key.parent_oid == parent.oid != table.oid:
                name, target = _name(key.name), ast.TableName(parent.name, span=NOWHERE)
                columns = tuple(_name(table.columns[position].name) for position in key.columns)
                referenced = tuple(_name(parent.columns[position].name) for position in key.parent_columns)
                written = ForeignKeyClause(
                    name, columns, target, referenced, key.on_delete, key.on_update, span=NOWHERE
                )
                yield _alter(child, DropMember("constraint", name, span=NOWHERE))
                yield from _standing_in(child, name, written)


def resolving(names: Namespace, database: str | None) -> Iterator[ast.Statement]:
    """The statements that replace a stand-in with its key, for each whose parent now exists."""
    for each in names.catalog.every(Comment):
        address, comment = each.subject, each.text
        if address.part != "constraint" or not comment.startswith(_REFERENCES):
            continue
        parent_name, referenced, on_delete, on_update = json.loads(comment.removeprefix(_REFERENCES))
        if find_table(parent := ast.TableName(parent_name, database, span=NOWHERE), names):
            table = names.catalog.table(address.oid)
            check = table.parts[address]
            assert isinstance(check, Check)
            name = _name(check.name)
            read = (node for node, _ in nodes_in(check.source) if isinstance(node, ast.ColumnName))
            columns = tuple(_name(node.name) for node in read)[::-1]  # `nodes_in` goes from right to left
            key = ForeignKeyClause(
                name, columns, parent, (*map(_name, referenced),), on_delete, on_update, span=NOWHERE
            )
            child = ast.TableName(table.name, database, span=NOWHERE)
            yield ast.Set(_name("check_foreign_keys"), "off", local=True, span=NOWHERE)  # old rows are not checked
            yield _alter(child, DropMember("constraint", name, span=NOWHERE), key)


def find_table(name: ast.TableName, names: Namespace) -> Table | None:
    address = names.find(name.name, name.schema)
    item = names.by_oid(address.oid) if address and not address.part else None
    return item if isinstance(item, Table) else None


def _standing_in(child: ast.TableName, name: ast.Name, key: ForeignKeyClause) -> Iterator[ast.Definition]:
    nulls = [ast.Is(ast.ColumnName(column.text, span=column.span), "null", span=NOWHERE) for column in key.columns]
    setting = ast.Call("current_setting", (ast.String("check_foreign_keys", span=NOWHERE),), span=NOWHERE)
    is_unchecked = ast.Operation("=", (setting, ast.String("off", span=NOWHERE)), span=NOWHERE)
    yield _alter(child, CheckClause(name, (), ast.Logical("or", (*nulls, is_unchecked), span=NOWHERE), span=NOWHERE))
    definition = [key.table.name, [column.text for column in key.referenced], key.on_delete, key.on_update]
    yield CommentOn("constraint", child, name, _REFERENCES + json.dumps(definition), span=NOWHERE)


def _alter(table: ast.TableName, *changes: Alteration | ast.Constraint) -> Alter:
    listed = [each if isinstance(each, Alteration) else AddConstraint(each, span=each.span) for each in changes]
    return Alter("table", table, tuple(listed), span=NOWHERE)


def _name(text: str) -> ast.Name:
    return ast.Name(text, span=NOWHERE)
