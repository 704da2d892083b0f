"""The statements and clauses that may run on this port.

The grammar is the engine's, so it also reads much that MariaDB lacks, or has with another meaning. Only what is listed
here gets through. `translation` does the same for expressions and queries.
"""

import re

from minidb.features.alter.grammar import AddColumn, AddConstraint, Alter, DropMember, Rename, RenameMember
from minidb.features.checks import CheckClause
from minidb.features.create_table_as import CreateTableAs
from minidb.features.databases import CreateDatabase, DropDatabase
from minidb.features.defaults import DefaultClause, SetDefault
from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.locales.ddl import ColumnEncoding
from minidb.features.sequences.grammar import IdentityClause
from minidb.features.truncate import Truncate
from minidb.features.views.grammar import CreateView
from minidb.kernel.errors import unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.tools.mysql.column_types import BinaryCollation, OnUpdateNow
from minidb.tools.mysql.dialect.nodes import Kill, Listing, LockTables, OnDuplicateKey, SetVariables, Steps, Tree, Use

_ALLOWED: dict[type[ast.Node], tuple[str, ...]] = {
    **dict.fromkeys([ast.Query, Use, Kill, SetVariables, Listing, LockTables, Steps], ()),
    **dict.fromkeys([ast.Commit, ast.Rollback, ast.Savepoint, ast.SetTransaction], ()),
    **dict.fromkeys([CreateDatabase, ast.CreateTable, CreateTableAs, ast.CreateIndex], ()),
    **dict.fromkeys([Alter, AddColumn, AddConstraint, SetDefault, Rename, DropDatabase], ()),
    **dict.fromkeys([ast.NotNull, ast.ColumnCollation, ColumnEncoding, DefaultClause, RenameMember], ()),
    **dict.fromkeys([ast.ColumnDefinition, ast.Key, CheckClause, ast.Option, ast.Assignment], ()),
    **dict.fromkeys([OnUpdateNow, BinaryCollation], ()),
    **dict.fromkeys([ast.Explain, ast.Analyze, ast.Vacuum], ()),  # these are minidb's own, and change no answer
    **dict.fromkeys([ast.Drop, DropMember, Truncate], ("cascade",)),
    ast.Begin: ("isolation",),
    ast.Insert: (),
    ast.Update: ("source",),
    ast.Delete: ("source",),
    CreateView: ("check_option",),
    ForeignKeyClause: ("match_full", "timing_words", "set_on_delete"),
    IdentityClause: ("always",),
}
"""Each kind of node that may run, with the clauses that it must not have."""
_WRITE_CLAUSES = {ast.Insert: ("OnConflict", "OnDuplicateKey", "Returning"), ast.Update: (), ast.Delete: ("Returning",)}
"""The clauses of features that a write may have. They are given by name, so that this port needs none of them."""
_NAMES = {
    "WithClause": "WITH",
    "source": "several tables",
    "timing_words": "DEFERRABLE",
    "set_on_delete": "a list of columns to set",
    "CreateSequence": "sequences",
    "RenameMember": "RENAME",
    "CopyFrom": "COPY",
    "CopyTo": "COPY",
    "SubqueryColumn": "several columns in one assignment",
}


def check_allowed(tree: Tree, sql: str) -> None:
    _check(tree)
    for node, _ in nodes_in(tree) if "information_schema" in sql.lower() else ():
        if isinstance(node, ast.TableName) and node.schema == "information_schema":
            hint = "Use SHOW TABLES and DESCRIBE, or PostgreSQL's port."
            raise unsupported("information_schema on MySQL's port", node.span, hint)


def _check(node: ast.Node) -> None:
    if not _is_allowed(node):
        raise unsupported(f"{_name_of(node)} on MySQL's port", node.span)
    for clause in _ALLOWED[type(node)]:
        if getattr(node, clause):
            raise unsupported(f"{_name_of(node)} with {_NAMES.get(clause, _words(clause))} on MySQL's port", node.span)
    for added in node.clauses if isinstance(node, ast.Write) else ():
        if type(added).__name__ not in _WRITE_CLAUSES[type(node)]:
            raise unsupported(f"{_name_of(node)} with {_name_of(added)} on MySQL's port", node.span)
    for part in _parts(node):
        _check(part)


def _is_allowed(node: ast.Node) -> bool:
    if type(node) not in _ALLOWED:
        return False
    match node:
        case ast.Drop(kind):
            return kind in ("table", "view", "index")
        case Alter(kind):
            return kind == "table"
        case ast.Option(name):
            return name in ("character_set", "collate")
        case RenameMember(kind):
            return kind != "constraint"
        case CreateTableAs():
            return node.with_data and not node.columns
        case ForeignKeyClause():
            return "set default" not in (node.on_delete, node.on_update)
    return True


def _parts(node: ast.Node) -> tuple[ast.Node, ...]:
    match node:
        case Steps(parts) | Alter(changes=parts) | ast.Update(assignments=parts):
            return parts
        case ast.Assignment(value=value) if type(value).__name__ in _NAMES:
            return (value,)
        case ast.Insert() if clause := ast.find_clause(node.clauses, OnDuplicateKey):
            return clause.assignments
        case CreateDatabase():
            return node.options
        case ast.CreateTable():
            return (*node.columns, *node.constraints, *node.clauses)
        case ast.ColumnDefinition() | ast.CreateIndex():
            return node.clauses
        case ast.Explain(part) | AddColumn(part) | AddConstraint(part):
            return (part,)
    return ()


def _name_of(node: ast.Node) -> str:
    name = type(node).__name__.removesuffix("Clause")
    match node:
        case ast.Drop(kind) | Alter(kind):
            return _words(f"{name} {kind}")
        case ast.Option(option):
            return f"the option {_words(option)}"
        case ForeignKeyClause(match_full=False) | CreateTableAs() | RenameMember():
            return f"this form of {_NAMES.get(name, _words(name))}"
    return _NAMES.get(name, _words(name))


def _words(name: str) -> str:
    """The name of a node or a field, as SQL would spell it.

    >>> _words("SetNotNull"), _words("match_full")
    ('SET NOT NULL', 'MATCH FULL')
    """
    return re.sub(r"_|(?<=[a-z])(?=[A-Z])", " ", name).upper()
