"""The parts that CREATE and ALTER share: columns, constraints, and the options of a sequence."""

from typing import Any

from attrs import evolve

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import Expression
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.grammar.types import whole_number
from minidb.kernel.parser.rules import Lexeme, Located, passing, phrase, rule

Property = Located[tuple[str, Any]]
"""A field of `ColumnDefinition`, and a value for it."""
SequenceOptions = tuple[ast.SequenceOption, ...]

REPEATED_PROPERTY = {
    "not_null": 'conflicting NULL/NOT NULL declarations for column "{}"',
    "default": 'multiple default values specified for column "{}"',
    "identity": 'multiple identity specifications for column "{}"',
    "collation": "multiple COLLATE clauses not allowed",
    "encoding": 'multiple character sets specified for column "{}"',
}

PARTS = passing(
    "column_item: timing",
    "timing: (NOT DEFERRABLE | INITIALLY IMMEDIATE)",
    "constraint: (check | references)",
    "bare_table_constraint: check",
    "index_storage: [WITH '(' storage_option,... ')']",
    "on_delete: ON @DELETE action",
    "on_update: ON @UPDATE action",
)
ACTION = phrase("action: (@NO @ACTION | @RESTRICT | @CASCADE | @SET @(NULL | DEFAULT))")


# Columns


@rule("column_definition: name type [column_item...]")
def column_definition(
    span: Span, name: ast.Name, type_name: ast.TypeName, items: tuple[Property | ast.Constraint | None, ...]
) -> ast.ColumnDefinition:
    fields: dict[str, Any] = {}
    constraints: list[ast.Constraint] = []
    for item in items:
        match item:
            case ast.Check():
                constraints.append(item)
            case ast.Key() | ast.ForeignKey():
                constraints.append(evolve(item, columns=(name,)))
            case Located((field, value), place):
                if field in fields and (field != "not_null" or fields[field] != value):
                    raise SqlError(SqlState.SYNTAX_ERROR, REPEATED_PROPERTY[field].format(name.text), place)
                fields[field] = value
    if "identity" in fields and "default" in fields:
        raise SqlError(SqlState.SYNTAX_ERROR, f'both default and identity specified for column "{name.text}"', span)
    if ("identity" in fields or "serial" in type_name.name) and fields.get("not_null") is False:
        raise SqlError(SqlState.SYNTAX_ERROR, REPEATED_PROPERTY["not_null"].format(name.text), span)
    return ast.ColumnDefinition(name, type_name, **fields, constraints=tuple(constraints), span=span)


@rule("column_item: [CONSTRAINT name] property")
def named_property(span: Span, name: ast.Name | None, found: Property) -> Property:
    return found


@rule("property: [@NOT] NULL")
def nullability(span: Span, negation: Lexeme | None) -> Property:
    return Located(("not_null", bool(negation)), span)


@rule("property: DEFAULT simple_expression")
def column_default(span: Span, value: Expression) -> Property:
    return Located(("default", value), span)


@rule("property: identity")
def column_identity(span: Span, identity: ast.Identity) -> Property:
    return Located(("identity", identity), span)


@rule("column_item: COLLATE collation")
def column_collation(span: Span, collation: ast.CollationName) -> Property:
    return Located(("collation", collation), span)


@rule("column_item: column_encoding")
def column_encoding(span: Span, encoding: ast.Option) -> Property:
    return Located(("encoding", encoding), span)


@rule("identity: GENERATED (@ALWAYS | BY DEFAULT) AS IDENTITY ['(' sequence_options ')']")
def identity(span: Span, always: Lexeme | None, options: SequenceOptions | None) -> ast.Identity:
    return ast.Identity(bool(always), options or (), span=span)


# Constraints


@rule(
    "column_item: [CONSTRAINT name] constraint", "table_constraint: [CONSTRAINT name] bare_table_constraint [timing...]"
)
def named_constraint(
    span: Span, name: ast.Name | None, constraint: ast.Constraint, timing: object = ()
) -> ast.Constraint:
    return evolve(constraint, name=name, span=span)


@rule("constraint: (@PRIMARY KEY | UNIQUE [NULLS DISTINCT])")
def column_key(span: Span, primary: Lexeme | None) -> ast.Key:
    return ast.Key(None, (), bool(primary), span=span)


@rule("bare_table_constraint: (@PRIMARY KEY | UNIQUE [NULLS DISTINCT]) column_list index_storage")
def table_key(span: Span, primary: Lexeme | None, columns: Names, storage: object) -> ast.Key:
    return ast.Key(None, columns, bool(primary), span=span)


@rule("check: CHECK '(' expression ')'")
def check(span: Span, condition: Expression) -> ast.Check:
    return ast.Check(None, condition, span=span)


@rule(
    "references: REFERENCES table_name [column_list] [MATCH (@FULL | SIMPLE)]"
    " [on_delete [on_update] | on_update [on_delete]]"
)
def references(
    span: Span, table: ast.TableName, columns: Names | None, full: Lexeme | None, *rules: tuple[Lexeme, Any] | None
) -> ast.ForeignKey:
    actions = {f"on_{event.value}": action for event, action in filter(None, rules)}
    return ast.ForeignKey(None, (), table, columns or (), **actions, match_full=bool(full), span=span)


@rule("bare_table_constraint: FOREIGN KEY column_list references")
def foreign_key(span: Span, columns: Names, key: ast.ForeignKey) -> ast.ForeignKey:
    return evolve(key, columns=columns)


# Sequences


@rule("sequence_options: sequence_option...")
def sequence_options(span: Span, options: SequenceOptions) -> SequenceOptions:
    for position, option in enumerate(options):
        if any(earlier.name == option.name for earlier in options[:position]):
            raise SqlError(SqlState.SYNTAX_ERROR, "conflicting or redundant options", option.span)
    return options


@rule(
    "sequence_option: @(INCREMENT [BY] | START [WITH] | RESTART [WITH] | MINVALUE | MAXVALUE | CACHE) bigint",
    "sequence_option: (@AS type | SEQUENCE @NAME table_name | NO @(MINVALUE | MAXVALUE) | @RESTART)",
)
def sequence_option(
    span: Span, word: Located[Any], value: int | ast.TypeName | ast.TableName | None
) -> ast.SequenceOption:
    return ast.SequenceOption(word.value, value, span=span)


@rule("sequence_option: [@NO] CYCLE")
def cycle(span: Span, negation: Lexeme | None) -> ast.SequenceOption:
    return ast.SequenceOption("cycle", not negation, span=span)


@rule("sequence_option: OWNED BY path")
def owned_by(span: Span, path: Names) -> ast.SequenceOption:
    if len(path) > 1:
        table = qualified_name(path[:-1])
        column = ast.ColumnName(path[-1].text, table.name, table.schema, span=span)
        return ast.SequenceOption("owned by", column, span=span)
    if path[0].text != "none":
        hint = "Specify OWNED BY table.column or OWNED BY NONE."
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid OWNED BY option", span, hint=hint)
    return ast.SequenceOption("owned by", None, span=span)


@rule("bigint: signed_number")
def bigint(span: Span, number: Lexeme) -> int:
    return whole_number(number.value, "bigint", 64, span)
