"""A script, and the statements that change rows."""

from typing import Literal

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Located, passing, rule

Targets = tuple[ast.Target, ...]
Assignments = tuple[ast.Assignment | ast.RowAssignment, ...]
Change = ast.Insert | ast.Update | ast.Delete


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


CHANGES = passing("change: (insert | update | delete)")


@rule("insert_table: table_name [AS name]", "changed_table: relation [[AS] name] %prec SIGN")
def changed_table(span: Span, table: ast.TableName, alias: ast.Name | None) -> ast.FromTable:
    return ast.FromTable(table, ast.Alias(alias.text, span=alias.span) if alias else None, span=span)


INSERT_SOURCE = passing(
    "insert_source: (['(' name,... ')'] [OVERRIDING @(SYSTEM | USER) VALUE] query | DEFAULT VALUES)",
    "conflict_columns: '(' conflict_column,... ')'",
    "conflict_column: name",
)


@rule("insert: INSERT INTO insert_table insert_source [on_conflict] returning")
def insert(
    span: Span,
    table: ast.FromTable,
    source: tuple[Names, Located[Literal["system", "user"]] | None, ast.Query | None],
    on_conflict: ast.OnConflict | None,
    returning: Targets,
) -> ast.Insert:
    columns, overriding, query = source
    return ast.Insert(
        table, columns, query, returning, on_conflict, overriding.value if overriding else None, span=span
    )


@rule("on_conflict: ON CONFLICT [conflict_columns | ON CONSTRAINT name] DO (NOTHING | UPDATE assignments where)")
def on_conflict(
    span: Span, target: Names | ast.Name | None, assignments: Assignments | None, where: Expression | None
) -> ast.OnConflict:
    if assignments and not target:
        message = "ON CONFLICT DO UPDATE requires inference specification or constraint name"
        raise SqlError(SqlState.SYNTAX_ERROR, message, span, hint="For example, ON CONFLICT (column_name).")
    columns, constraint = (target, None) if isinstance(target, tuple) else ((), target)
    return ast.OnConflict(columns, constraint, assignments or (), where, span=span)


@rule("update: UPDATE changed_table assignments from where returning")
def update(
    span: Span,
    table: ast.FromTable,
    assignments: Assignments,
    source: ast.FromItem | None,
    where: Expression | None,
    returning: Targets,
) -> ast.Update:
    return ast.Update(table, assignments, where, returning, source, span=span)


@rule("delete: DELETE FROM changed_table [USING from_list] where returning")
def delete(
    span: Span, table: ast.FromTable, source: ast.FromItem | None, where: Expression | None, returning: Targets
) -> ast.Delete:
    return ast.Delete(table, where, returning, source, span=span)


@rule("assignments: SET assignment,...")
def assignments(span: Span, groups: tuple[Assignments, ...]) -> Assignments:
    return tuple(each for group in groups for each in group)


@rule("assignment: path '=' expression")
def assignment(span: Span, path: Names, value: Expression) -> Assignments:
    if len(path) > 1:
        hint = "A column after SET takes no table name in front."
        raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{path[0].text}" does not exist', path[0].span, hint=hint)
    return (ast.Assignment(path[0], value, span=span),)


@rule("assignment: column_list '=' expression")
def row_assignment(span: Span, columns: Names, source: Expression) -> Assignments:
    if isinstance(source, ast.Subquery):
        return (ast.RowAssignment(columns, source.query, span=span),)
    if not isinstance(source, ast.Row):
        message = "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression"
        raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, message, source.span)
    if len(source.items) != len(columns):
        raise SqlError(SqlState.SYNTAX_ERROR, "number of columns does not match number of values", source.span)
    return tuple(ast.Assignment(column, value, span=span) for column, value in zip(columns, source.items, strict=True))
