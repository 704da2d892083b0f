"""The grammar of a script, and of INSERT, UPDATE and DELETE.

    INSERT INTO t (a, b) VALUES (1, 2)
    UPDATE t SET b = u.b FROM u WHERE t.a = u.a
    DELETE FROM t USING u WHERE t.a = u.a

The kernel has no rule for the symbols `overriding`, `on_conflict` and `returning`. They leave room for features.
"""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import building, passing, rule

Assignments = tuple[ast.Assignment, ...]
InsertSource = tuple[Names, ast.Clause | None, ast.Query]


@rule("script: [statement]")
def first_statement(span: Span, statement: ast.Statement | None) -> list[ast.Statement]:
    return [statement] if statement else []


@rule("script: script ';' [statement]")
def next_statement(span: Span, script: list[ast.Statement], statement: ast.Statement | None) -> list[ast.Statement]:
    if statement:
        script.append(statement)
    return script


STATEMENTS = passing("statement: plannable", "plannable: (query | change)", "change: (insert | update | delete)")
INSERT_SOURCE = passing("insert_source: ['(' name,... ')'] [overriding] query")


@rule("insert_table: table_name [AS name]", "changed_table: relation [[AS] name] %prec SIGN")
def changed_table(span: Span, table: ast.TableName, alias: ast.Name | None) -> ast.FromTable:
    return ast.FromTable(table, ast.Alias(alias.text, span=alias.span) if alias else None, span=span)


@rule("insert: INSERT INTO insert_table insert_source [on_conflict] [returning]")
def insert(span: Span, table: ast.FromTable, source: InsertSource, *clauses: ast.Clause | None) -> ast.Insert:
    columns, overriding, query = source
    return ast.Insert(table, columns, query, clauses=tuple(filter(None, [overriding, *clauses])), span=span)


UPDATE = building(ast.Update, "update: UPDATE changed_table assignments from where last_clauses")
DELETE = building(ast.Delete, "delete: DELETE FROM changed_table [USING from_list] where last_clauses")


@rule("last_clauses: [returning]")
def last_clauses(span: Span, returning: ast.Clause | None) -> tuple[ast.Clause, ...]:
    return (returning,) if returning else ()


@rule("assignments: SET assignment,...")
def assignments(span: Span, groups: tuple[Assignments, ...]) -> Assignments:
    """Each item gives a tuple, because a feature's item may set several columns."""
    return tuple(each for group in groups for each in group)


@rule("assignment: path '=' expression")
def assignment(span: Span, path: Names, value: ast.Expression) -> Assignments:
    if len(path) > 1:
        hint = "A column after SET takes no table name in front."
        raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{path[0].text}" does not exist', path[0].span, hint=hint)
    return (ast.Assignment(path[0], value, span=span),)
