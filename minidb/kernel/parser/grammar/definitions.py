"""The grammar of CREATE TABLE, CREATE INDEX and DROP.

A feature adds to a table's definition by adding productions for these symbols:

property                A clause of a column, such as NOT NULL or DEFAULT 0.
constraint              A constraint that is written on a column, such as UNIQUE.
bare_table_constraint   A constraint that is written on the table, such as UNIQUE (a, b).

Any of them may follow `CONSTRAINT name`.
"""

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, building, passing, rule

NewTable = tuple[Lexeme | None, ast.TableName]
NewIndex = tuple[Lexeme | None, Lexeme | None, ast.Name | None]
TableNames = tuple[ast.TableName, ...]
Elements = tuple[ast.ColumnDefinition | ast.Clause, ...]
Direction = tuple[bool, bool | None]

PARTS = passing(
    "new_table: CREATE TABLE [@IF NOT EXISTS] table_name",
    "table_element: (column_definition | table_constraint)",
    "new_index: CREATE [@UNIQUE] INDEX [[@IF NOT EXISTS] name]",
    "cascade: [@CASCADE | RESTRICT]",
    # These two are empty. They mark the places where a feature allows options.
    "storage: ",
    "index_storage: ",
)


# Statements


@rule("statement: new_table '(' [table_element,...] ')' storage")
def create_table(span: Span, new: NewTable, elements: Elements, storage: object) -> ast.CreateTable:
    if_not_exists, table = new
    columns = tuple(each for each in elements if isinstance(each, ast.ColumnDefinition))
    constraints = tuple(each for each in elements if isinstance(each, ast.Constraint))
    others = [each for each in (storage, *elements) if not isinstance(each, ast.Constraint)]
    return ast.CreateTable(table, columns, bool(if_not_exists), constraints, clauses_among(*others), span=span)


def clauses_among(*parts: object) -> tuple[ast.Clause, ...]:
    """Pick out the parts of a statement that a feature has to handle."""
    return tuple(part for part in parts if isinstance(part, ast.Clause))


@rule("statement: new_index ON relation [USING name] '(' index_key,... ')' [NULLS DISTINCT] index_storage")
def create_index(
    span: Span,
    new: NewIndex,
    table: ast.TableName,
    kind: ast.Name | None,
    keys: tuple[ast.OrderItem, ...],
    storage: ast.Clause | None,
) -> ast.CreateIndex:
    unique, if_not_exists, name = new
    return ast.CreateIndex(
        name, table, keys, bool(unique), bool(if_not_exists), kind, clauses_among(*keys), storage, span=span
    )


@rule("index_key: name [COLLATE collation] index_direction")
def index_key(span: Span, name: ast.Name, collation: ast.CollationName | None, direction: Direction) -> ast.OrderItem:
    column = ast.ColumnName(name.text, span=name.span)
    return ast.OrderItem(ast.Collate(column, collation, span=span) if collation else column, *direction, span=span)


@rule("index_direction: [ASC | @DESC] [NULLS @(FIRST | LAST)]")
def index_direction(span: Span, descending: Lexeme | None, nulls: Lexeme | None) -> Direction:
    return bool(descending), nulls.value == "first" if nulls else None


@rule("statement: DROP @(TABLE | INDEX [CONCURRENTLY]) [@IF EXISTS] table_name,... cascade")
def drop(span: Span, kind: Lexeme, if_exists: Lexeme | None, names: TableNames, cascade: Lexeme | None) -> ast.Drop:
    return ast.Drop(kind.value, names, bool(if_exists), bool(cascade), span=span)


# Columns


@rule("column_definition: name type [column_item...]")
def column_definition(
    span: Span, name: ast.Name, type_name: ast.TypeName, clauses: tuple[ast.Clause | None, ...]
) -> ast.ColumnDefinition:
    kept: list[ast.Clause] = []
    for clause in filter(None, clauses):
        if not isinstance(clause, ast.ConstraintOption):
            kept.append(clause)
        elif kept and isinstance(constraint := kept[-1], ast.Constraint):
            kept[-1] = clause.applied_to(constraint)
        else:
            raise SqlError(SqlState.SYNTAX_ERROR, "this clause must follow a constraint", clause.span)
    return ast.ColumnDefinition(name, type_name, tuple(kept), span=span)


@rule("column_item: [CONSTRAINT name] property")
def named_property(span: Span, name: ast.Name | None, clause: ast.Clause) -> ast.Clause:
    """As in PostgreSQL, the name is not kept."""
    return clause


@rule("property: [@NOT] NULL")
def nullability(span: Span, negation: Lexeme | None) -> ast.NotNull:
    return ast.NotNull(bool(negation), span=span)


COLUMN_COLLATION = building(ast.ColumnCollation, "column_item: COLLATE collation")


# Constraints


@rule(
    "column_item: [CONSTRAINT name] constraint",
    "table_constraint: [CONSTRAINT name] bare_table_constraint [timing...]",
)
def named_constraint(
    span: Span, name: ast.Name | None, constraint: ast.Constraint, options: tuple[ast.ConstraintOption, ...] = ()
) -> ast.Constraint:
    for option in options:
        constraint = option.applied_to(constraint)
    return evolve(constraint, name=name, span=span)


@rule(
    "constraint: (@PRIMARY KEY | UNIQUE [NULLS DISTINCT])",
    "bare_table_constraint: (@PRIMARY KEY | UNIQUE [NULLS DISTINCT]) column_list index_storage",
)
def key(span: Span, primary: Lexeme | None, columns: Names = (), storage: ast.Clause | None = None) -> ast.Key:
    return ast.Key(None, columns, bool(primary), storage=storage, span=span)
