"""MySQL's spellings in CREATE, ALTER and DROP: indexes inside a table, and the options of tables and views."""

from typing import Any

from attrs import evolve

from minidb.features import create_table_as as create_table_as_grammar
from minidb.features import truncate as truncate_grammar
from minidb.features.alter.grammar import Alter, DropMember
from minidb.features.foreign_keys.grammar import ForeignKeyClause
from minidb.features.locales import ddl as collations
from minidb.features.sequences.grammar import IdentityClause, SequenceOption
from minidb.features.temporary import grammar as temporary
from minidb.features.truncate import Truncate
from minidb.features.type_modifiers import whole_number
from minidb.features.unsupported.grammar import lacking
from minidb.kernel.catalog.namespace import PG_TEMP
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.grammar import definitions
from minidb.kernel.parser.grammar.expressions import Ordering
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, Rule, passing, rule
from minidb.tools.mysql.charsets import chosen_collation
from minidb.tools.mysql.dialect.lexer import folded
from minidb.tools.mysql.dialect.nodes import Steps

NewTable = tuple[Lexeme | None, ast.TableName]
Options = tuple[ast.Option, ...] | None

REPLACED = [
    *(temporary.new_temporary, temporary.select_into_temporary, temporary.on_commit),
    *(
        definitions.create_table,
        create_table_as_grammar.create_table_as,
        definitions.create_index,
        truncate_grammar.truncate,
    ),
]

_HARMLESS_OPTIONS = ("engine", "row_format", "comment", "key_block_size", "max_rows")
_OTHER_ENGINES = ("myisam", "aria", "memory", "heap")
"""These have no transactions, so a transaction may not write to their tables."""

PARTS = passing(
    "new_table: CREATE OR @REPLACE TABLE table_name",
    "storage: table_option...",
    "table_element: inner_index",
    "btree: [USING WORD]",
)
NEW_VIEW = Rule(
    ("new_view: CREATE [OR @REPLACE] view_option... VIEW table_name",), lambda span, word, options, name: (word, name)
)
LACKING_INDEXES = lacking(
    "{} indexes",
    "table_element: @(FULLTEXT | SPATIAL)",
    "statement: (CREATE | ALTER TABLE relation ADD) @(FULLTEXT | SPATIAL)",
)
LACKING_CHANGES = lacking("ALTER TABLE with {}", "alteration: @(WORD | AUTO_INCREMENT | COMMENT | DROP PRIMARY)")
LACKING_PLACE = lacking("{} for a new column", "alteration: ADD [COLUMN] column_definition @(FIRST | AFTER)")
LACKING_DROP = lacking("ALTER TABLE with DROP {}", "alteration: DROP @(INDEX | KEY)", hint="Use DROP INDEX i ON t.")
LACKING_PROGRAMS = lacking(
    "{} on MySQL's port", "statement: (CREATE [OR REPLACE] [view_option...] | ALTER | DROP) @STORED_PROGRAM"
)
LACKING_COPY = lacking("CREATE TABLE with {}", "statement: new_table @LIKE")
LACKING_RENAME = lacking("{} TABLE", "statement: @RENAME TABLE", hint="Use ALTER TABLE ... RENAME TO.")
CHARSET = Rule(("character_set: CHARSET ['='] option_value",), collations.character_set.build)
UNIQUE_KEY = Rule(("constraint: (UNIQUE KEY)",), lambda span: definitions.key.build(span, None))


# Indexes. Each table has its own names for them, where the engine has one set for a schema.


def _index_name(table: ast.TableName, name: str) -> str:
    return folded(f"{table.name}_{name}")


@rule("inner_index: ((KEY | INDEX) | @UNIQUE (KEY | INDEX)) [name] '(' index_key,... ')' btree")
def inner_index(span: Span, unique: Lexeme | None, name: ast.Name | None, keys: Ordering, _: None) -> ast.CreateIndex:
    """Its table is filled in by the rule around it."""
    table, clauses = ast.TableName("", span=span), definitions.clauses_among(*keys)
    return ast.CreateIndex(name, table, keys, bool(unique), clauses=clauses, span=span)


@rule(*definitions.create_index.productions)
def create_index(span: Span, *parts: object) -> ast.CreateIndex:
    index = definitions.create_index.build(span, *parts)
    assert isinstance(index, ast.CreateIndex)
    return _on_table(index, index.table)


@rule("statement: ALTER TABLE relation ADD inner_index")
def add_index(span: Span, table: ast.TableName, index: ast.CreateIndex) -> ast.CreateIndex:
    return _on_table(index, table)


def _on_table(index: ast.CreateIndex, table: ast.TableName) -> ast.CreateIndex:
    name = index.name and evolve(index.name, text=_index_name(table, index.name.text))
    return evolve(index, name=name, table=table)


@rule("statement: DROP INDEX [@IF EXISTS] table_name ON table_name")
def drop_index(span: Span, if_exists: Lexeme | None, index: ast.TableName, table: ast.TableName) -> ast.Drop:
    name = evolve(table, name=_index_name(table, index.name))
    return ast.Drop("index", (name,), bool(if_exists), span=span)


@rule("statement: ALTER TABLE relation (DISABLE | ENABLE) @WORD")
def disable_keys(span: Span, table: ast.TableName, word: Lexeme) -> Alter:
    """DISABLE KEYS and ENABLE KEYS change nothing, as in InnoDB."""
    if word.value != "keys":
        raise unsupported("this form of ALTER", word.span)
    return Alter("table", table, (), span=span)


@rule("alteration: DROP FOREIGN KEY [@IF EXISTS] name")
def drop_foreign_key(span: Span, if_exists: Lexeme | None, name: ast.Name) -> DropMember:
    return DropMember("constraint", name, bool(if_exists), span=span)


# Tables and views


@rule("view_option: (@(WORD | DEFINER) '=' (WORD | MERGE | CURRENT_USER) | WORD SECURITY @(DEFINER | INVOKER))")
def view_option(span: Span, word: Lexeme) -> None:
    """ALGORITHM changes no result. Whatever DEFINER says, a view has the privileges of the role that creates it."""
    if word.value not in ("algorithm", "definer"):
        raise unsupported(f"the view option {word.value.upper()}", word.span)


@rule(
    "table_option: [DEFAULT] @(WORD | COMMENT | AUTO_INCREMENT | CHARACTER SET | CHARSET | COLLATE) ['='] option_value"
)
def table_option(span: Span, word: Lexeme, value: ast.Name) -> ast.Option:
    name = "character_set" if word.value in ("character", "charset") else word.value
    if name not in (*_HARMLESS_OPTIONS, "auto_increment", "character_set", "collate"):
        raise unsupported(f"the table option {name.upper()}", word.span)
    if name == "engine" and value.text.lower() not in ("innodb", *_OTHER_ENGINES):
        raise unsupported(f"the storage engine {value.text}", value.span)
    return ast.Option(name, value.text.lower(), span=span)


@rule("new_table: CREATE (TEMPORARY TABLE [@IF NOT EXISTS] | OR @REPLACE TEMPORARY TABLE) table_name")
def new_temporary_table(span: Span, option: Lexeme | None, name: ast.TableName) -> NewTable:
    return option, _temporary(name)


@rule("statement: DROP TEMPORARY TABLE [@IF EXISTS] table_name,...")
def drop_temporary_tables(span: Span, if_exists: Lexeme | None, names: definitions.TableNames) -> Steps:
    drop = ast.Drop("table", tuple(map(_temporary, names)), bool(if_exists), span=span)
    return Steps((drop,), is_temporary=True, span=span)


def _temporary(name: ast.TableName) -> ast.TableName:
    if name.schema:
        raise unsupported("a database's name after TEMPORARY TABLE", name.span, "Choose the database with USE.")
    return evolve(name, schema=PG_TEMP)


@rule(*definitions.create_table.productions)
def create_table(span: Span, new: NewTable, elements: tuple[object, ...], options: Options) -> Steps:
    given = {option.name: option for option in options or () if isinstance(option, ast.Option)}
    indexes = [_on_table(each, new[1]) for each in elements if isinstance(each, ast.CreateIndex)]
    others = [_with_start(each, given) for each in elements if not isinstance(each, ast.CreateIndex)]
    steps = _creating(new, definitions.create_table.build(span, new, others, None), indexes, options)
    if steps.engine:
        _check_like_innodb([node for node, _ in nodes_in(steps)], steps.engine)
    return evolve(steps, collation=chosen_collation(given.values()))


def _check_like_innodb(nodes: list[ast.Node], engine: str) -> None:
    """Other engines ignore a foreign key. If AUTO_INCREMENT comes late in a key, MyISAM counts within each group."""
    columns = [node for node in nodes if isinstance(node, ast.ColumnDefinition)]
    counted = {column.name for column in columns if ast.find_clause(column.clauses, IdentityClause)}
    for node in nodes:
        if isinstance(node, ForeignKeyClause) or (isinstance(node, ast.Key) and counted & {*node.columns[1:]}):
            raise unsupported(f"this key with the storage engine {engine}", node.span, "Use InnoDB.")


@rule(*create_table_as_grammar.create_table_as.productions)
def create_table_as(span: Span, new: NewTable, names: Names, options: Options, *rest: object) -> Steps:
    if any(isinstance(option, ast.Option) and option.name not in _HARMLESS_OPTIONS for option in options or ()):
        raise unsupported("this table option together with AS", span)
    return _creating(new, create_table_as_grammar.create_table_as.build(span, new, names, None, *rest), [], options)


def _creating(new: NewTable, create: Any, indexes: list[ast.CreateIndex], options: Options) -> Steps:
    (word, table), span = new, create.span
    engines = [each.value for each in options or () if isinstance(each, ast.Option) and each.name == "engine"]
    engine = next((str(name) for name in engines if name in _OTHER_ENGINES), None)
    steps = (create, *indexes)
    if word and word.value == "replace":
        steps = (ast.Drop("table", (table,), if_exists=True, span=span), evolve(create, if_not_exists=False), *indexes)
    return Steps(steps, engine=engine, is_temporary=table.schema == PG_TEMP, span=span)


def _with_start(element: object, given: dict[str, ast.Option]) -> object:
    """The engine keeps the first number of AUTO_INCREMENT with the column, and MySQL keeps it with the table."""
    if not isinstance(element, ast.ColumnDefinition):
        return element
    identity = ast.find_clause(element.clauses, IdentityClause)
    if identity and (option := given.get("auto_increment")):
        first = whole_number(str(option.value), "bigint", 64, option.span)
        started = evolve(identity, options=(SequenceOption("start", first, span=option.span),))
        return evolve(element, clauses=tuple(started if each is identity else each for each in element.clauses))
    return element


@rule(*truncate_grammar.truncate.productions)
def truncate(span: Span, tables: definitions.TableNames, restart: object, cascade: Lexeme | None) -> Truncate:
    return Truncate(tables, restart_identity=True, cascade=bool(cascade), span=span)
