"""CREATE, DROP, TRUNCATE and COMMENT."""

from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.calls import Ordering
from minidb.kernel.parser.grammar.columns import SequenceOptions
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.grammar.queries import Ending, whole_select, with_ending
from minidb.kernel.parser.rules import Lexeme, Located, passing, rule

TableNames = tuple[ast.TableName, ...]

PARTS = passing(
    "new_table: CREATE [UNLOGGED] TABLE [@IF NOT EXISTS] table_name",
    "table_element: (column_definition | table_constraint)",
    "storage: [WITH '(' storage_option,... ')' | WITHOUT OIDS]",
    "storage_option: label ['.' label] ['=' option_value]",
    "new_index: CREATE [@UNIQUE] INDEX [CONCURRENTLY] [[@IF NOT EXISTS] name]",
    "statement: create_schema",
    "cascade: [@CASCADE | RESTRICT]",
    "comment: IS (@STRING | NULL)",
)
"""UNLOGGED and options such as `fillfactor` tune a disk, so they are read and ignored."""


# Tables and views


@rule("statement: new_table '(' [table_element,...] ')' storage")
def create_table(
    span: Span,
    new: tuple[Lexeme | None, ast.TableName],
    elements: tuple[ast.ColumnDefinition | ast.Constraint, ...],
    storage: object,
) -> ast.CreateTable:
    if_not_exists, table = new
    columns = tuple(each for each in elements if isinstance(each, ast.ColumnDefinition))
    constraints = tuple(each for each in elements if not isinstance(each, ast.ColumnDefinition))
    return ast.CreateTable(table, columns, bool(if_not_exists), constraints, span=span)


@rule("statement: new_table ['(' name,... ')'] storage AS query [WITH [@NO] DATA]")
def create_table_as(
    span: Span,
    new: tuple[Lexeme | None, ast.TableName],
    columns: Names,
    storage: object,
    query: ast.Query,
    no_data: Lexeme | None,
) -> ast.CreateTableAs:
    if_not_exists, table = new
    return ast.CreateTableAs(table, columns, query, bool(if_not_exists), not no_data, span=span)


@rule("statement: select_list INTO [UNLOGGED] [TABLE] table_name select_clauses [ending]")
def select_into(
    span: Span,
    head: ast.Select,
    table: ast.TableName,
    clauses: ast.Select,
    ending: Ending | None,
) -> ast.CreateTableAs:
    query = with_ending(whole_select(head, clauses, span), ending)
    return ast.CreateTableAs(table, (), query, span=span)


@rule("statement: CREATE [OR @REPLACE] VIEW table_name [column_list] AS query")
def create_view(
    span: Span, replace: Lexeme | None, view: ast.TableName, columns: Names | None, query: ast.Query
) -> ast.CreateView:
    return ast.CreateView(view, columns or (), query, bool(replace), span=span)


# Indexes, sequences, schemas and databases


@rule("statement: new_index ON relation [USING name] '(' index_key,... ')' [NULLS DISTINCT] index_storage")
def create_index(
    span: Span,
    new: tuple[Lexeme | None, Lexeme | None, ast.Name | None],
    table: ast.TableName,
    method: ast.Name | None,
    keys: Ordering,
    storage: object,
) -> ast.CreateIndex:
    unique, if_not_exists, name = new
    return ast.CreateIndex(name, table, keys, bool(unique), bool(if_not_exists), method, span=span)


@rule("index_key: order_item")
def index_key(span: Span, key: ast.OrderItem) -> ast.OrderItem:
    match key.expression:
        case ast.ColumnName(table=None) | ast.Collate(ast.ColumnName(table=None)):
            return key
    raise unsupported("indexes on expressions", span)


@rule("statement: CREATE [UNLOGGED] SEQUENCE [@IF NOT EXISTS] table_name [sequence_options]")
def create_sequence(
    span: Span, if_not_exists: Lexeme | None, sequence: ast.TableName, options: SequenceOptions | None
) -> ast.CreateSequence:
    return ast.CreateSequence(sequence, options or (), bool(if_not_exists), span=span)


@rule("create_schema: CREATE SCHEMA [@IF NOT EXISTS] (name [AUTHORIZATION role] | AUTHORIZATION unreserved_word)")
def create_schema(span: Span, if_not_exists: Lexeme | None, name: ast.Name, owner: ast.Name | None) -> ast.CreateSchema:
    return ast.CreateSchema(name, bool(if_not_exists), span=span)


@rule("statement: CREATE DATABASE [@IF NOT EXISTS] name [WITH] [database_option...]")
def create_database(
    span: Span, if_not_exists: Lexeme | None, name: ast.Name, options: tuple[ast.Option, ...]
) -> ast.CreateDatabase:
    return ast.CreateDatabase(name, options, bool(if_not_exists), span=span)


@rule(
    "database_option: @(WORD | OWNER | TABLESPACE | CONNECTION LIMIT) ['='] (option_value | DEFAULT)",
    "database_option: DEFAULT @WORD ['='] option_value",
)
def database_option(span: Span, word: Lexeme, value: ast.Name | None) -> ast.Option:
    name = {"connection": "connection_limit", "charset": "character_set"}.get(word.value, word.value)
    return ast.Option(name, value.text if value else None, span=span)


# Statements about what exists


@rule(
    "statement: DROP @(TABLE | VIEW | INDEX [CONCURRENTLY] | SEQUENCE | COLLATION) [@IF EXISTS] table_name,... cascade",
    "statement: DROP @SCHEMA [@IF EXISTS] plain_name,... cascade",
)
def drop(
    span: Span, kind: Located[ast.Kind], if_exists: Lexeme | None, names: TableNames, cascade: Lexeme | None
) -> ast.Drop:
    return ast.Drop(kind.value, names, bool(if_exists), bool(cascade), span=span)


@rule("statement: DROP DATABASE [@IF EXISTS] plain_name")
def drop_database(span: Span, if_exists: Lexeme | None, name: ast.TableName) -> ast.Drop:
    return ast.Drop("database", (name,), bool(if_exists), span=span)


@rule("statement: TRUNCATE [TABLE] relation,... [(@RESTART | CONTINUE) IDENTITY] cascade")
def truncate(span: Span, tables: TableNames, restart: Lexeme | None, cascade: Lexeme | None) -> ast.Truncate:
    return ast.Truncate(tables, bool(restart), bool(cascade), span=span)


@rule("statement: COMMENT ON (@(TABLE | VIEW | INDEX | SEQUENCE) table_name | @(SCHEMA | DATABASE) plain_name) comment")
def comment(span: Span, kind: Located[ast.Kind], name: ast.TableName, text: Lexeme | None) -> ast.Comment:
    return ast.Comment(kind.value, name, None, text.value if text else None, span=span)


@rule("statement: COMMENT ON COLUMN path comment")
def column_comment(span: Span, path: Names, text: Lexeme | None) -> ast.Comment:
    if len(path) == 1:
        raise SqlError(SqlState.SYNTAX_ERROR, "column name must be qualified", path[0].span)
    return ast.Comment("column", qualified_name(path[:-1]), path[-1], text.value if text else None, span=span)


@rule("statement: COMMENT ON CONSTRAINT name ON table_name comment")
def constraint_comment(span: Span, name: ast.Name, table: ast.TableName, text: Lexeme | None) -> ast.Comment:
    return ast.Comment("constraint", table, name, text.value if text else None, span=span)
