"""A script, and the statements that change rows or tables."""

from typing import Any

from minidb.errors import Span, SqlError, SqlState
from minidb.sql import ast
from minidb.sql.ast import Expression
from minidb.sql.grammar.names import Names
from minidb.sql.grammar.queries import Limits, Ordering, whole_select, with_clauses
from minidb.sql.rules import Lexeme, Located, passing, rule

Targets = tuple[ast.Target, ...]
Constraint = Located[tuple[str, Any]]
"""A field of `ColumnDefinition`, and a value for it."""


@rule("script: [statement]")
def first_statement(span: Span, statement: ast.Statement | None) -> list[ast.Statement]:
    return [statement] if statement else []


@rule("script: script ';' [statement]")
def next_statement(span: Span, script: list[ast.Statement], statement: ast.Statement | None) -> list[ast.Statement]:
    if statement:
        script.append(statement)
    return script


STATEMENTS = passing("statement: plannable", "plannable: (query | change)", "returning: [RETURNING target,...]")


# INSERT, UPDATE and DELETE


@rule("insert_table: table_name [AS name]", "changed_table: relation [[AS] name] %prec SIGN")
def changed_table(span: Span, table: ast.TableName, alias: ast.Name | None) -> ast.FromTable:
    return ast.FromTable(table, ast.Alias(alias.text, span=alias.span) if alias else None, span=span)


INSERT_SOURCE = passing("insert_source: (['(' name,... ')'] query | DEFAULT VALUES)")


@rule("change: INSERT INTO insert_table insert_source returning")
def insert(span: Span, table: ast.FromTable, source: tuple[Names, ast.Query | None], returning: Targets) -> ast.Insert:
    return ast.Insert(table, *source, returning, span=span)


@rule("change: UPDATE changed_table SET assignment,... where returning")
def update(
    span: Span, table: ast.FromTable, changes: tuple[ast.Assignment, ...], where: Expression | None, returning: Targets
) -> ast.Update:
    return ast.Update(table, changes, where, returning, span=span)


@rule("assignment: path '=' expression")
def assignment(span: Span, path: Names, value: Expression) -> ast.Assignment:
    if len(path) > 1:
        hint = "A column after SET takes no table name in front."
        raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{path[0].text}" does not exist', path[0].span, hint=hint)
    return ast.Assignment(path[0], value, span=span)


@rule("change: DELETE FROM changed_table where returning")
def delete(span: Span, table: ast.FromTable, where: Expression | None, returning: Targets) -> ast.Delete:
    return ast.Delete(table, where, returning, span=span)


# CREATE and DROP TABLE

TABLE_PARTS = passing(
    "new_table: CREATE [UNLOGGED] TABLE [@IF NOT EXISTS] table_name",
    "storage: [WITH '(' storage_option,... ')' | WITHOUT OIDS]",
    "storage_option: label ['.' label] ['=' option_value]",
)
"""UNLOGGED and options such as `fillfactor` tune a disk, so they are read and ignored."""


@rule("statement: new_table '(' [table_element,...] ')' storage")
def create_table(
    span: Span, new: tuple[Lexeme | None, ast.TableName], columns: tuple[ast.ColumnDefinition, ...], storage: object
) -> ast.CreateTable:
    if_not_exists, table = new
    return ast.CreateTable(table, columns, bool(if_not_exists), span=span)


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


@rule("statement: select_list INTO [UNLOGGED] [TABLE] table_name select_clauses [order_by] [limits]")
def select_into(
    span: Span,
    head: ast.Select,
    table: ast.TableName,
    clauses: ast.Select,
    order_by: Ordering | None,
    limits: Limits | None,
) -> ast.CreateTableAs:
    query = with_clauses(whole_select(head, clauses, span), order_by, limits, span)
    return ast.CreateTableAs(table, (), query, span=span)


@rule("table_element: name type [column_constraint...]")
def column_definition(
    span: Span, name: ast.Name, type_name: ast.TypeName, constraints: tuple[Constraint, ...]
) -> ast.ColumnDefinition:
    problems = {
        "not_null": f'conflicting NULL/NOT NULL declarations for column "{name.text}"',
        "default": f'multiple default values specified for column "{name.text}"',
        "collation": "multiple COLLATE clauses not allowed",
    }
    fields: dict[str, Any] = {}
    for (field, value), place in constraints:
        if field in fields and (field != "not_null" or fields[field] != value):
            raise SqlError(SqlState.SYNTAX_ERROR, problems[field], place)
        fields[field] = value
    return ast.ColumnDefinition(name, type_name, **fields, span=span)


@rule("column_constraint: [CONSTRAINT name] constraint")
def named_constraint(span: Span, name: ast.Name | None, constraint: Constraint) -> Constraint:
    return constraint


@rule("constraint: [@NOT] NULL")
def nullability(span: Span, negation: Lexeme | None) -> Constraint:
    return Located(("not_null", bool(negation)), span)


@rule("constraint: DEFAULT simple_expression")
def column_default(span: Span, value: Expression) -> Constraint:
    return Located(("default", value), span)


@rule("column_constraint: COLLATE collation")
def column_collation(span: Span, collation: ast.Name) -> Constraint:
    return Located(("collation", collation), span)


@rule("statement: DROP TABLE [@IF EXISTS] table_name,... [CASCADE | RESTRICT]")
def drop_table(span: Span, if_exists: Lexeme | None, tables: tuple[ast.TableName, ...]) -> ast.Drop:
    return ast.Drop("table", tables, bool(if_exists), span=span)
