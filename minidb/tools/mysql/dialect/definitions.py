"""MySQL's spellings in CREATE, ALTER and DROP: its types, AUTO_INCREMENT, indexes inside a table, and table options."""

from typing import Any

from attrs import evolve

from minidb.features.locales import grammar as collations
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import columns, definitions, types
from minidb.kernel.parser.grammar.calls import Ordering
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.parser import NOWHERE
from minidb.kernel.parser.rules import Lexeme, Located, Rule, lacking, passing, rule
from minidb.tools.mysql.dialect.lexer import folded
from minidb.tools.mysql.dialect.nodes import Steps

NewTable = tuple[Lexeme | None, ast.TableName]
Options = tuple[ast.Option, ...] | None

REPLACED = [
    *(columns.column_definition, types.named_type, types.declared_character_type),
    *(definitions.create_table, definitions.create_table_as, definitions.create_index, definitions.truncate),
]

_BITS = {"tinyint": 8, "int2": 16, "mediumint": 24, "int4": 32, "int8": 64}
_SYNONYMS = {
    "double": "float8",
    "datetime": "timestamp",
    "nvarchar": "varchar",
    "varbinary": "bytea",
    **dict.fromkeys(["tinytext", "mediumtext", "longtext"], "text"),
    **dict.fromkeys(["tinyblob", "blob", "mediumblob", "longblob"], "bytea"),
}
_LACKING_TYPES = ("binary", "enum", "set", "year")
_HARMLESS_OPTIONS = ("engine", "row_format", "comment", "key_block_size", "max_rows")

PARTS = passing(
    "type: character_type",
    "new_table: CREATE OR @REPLACE TABLE table_name",
    "storage: table_option...",
    "column_item: COMMENT STRING",
    "table_element: inner_index",
    "btree: [USING WORD]",
)
DISPLAY_WIDTH = Rule(("keyword_type: @(SMALLINT | INT | INTEGER | BIGINT) '(' NUMBER ')'",), types.number_type.build)
LACKING = lacking("{} here", "column_item: @ZEROFILL")
CHARSET = Rule(("character_set: CHARSET ['='] option_value",), collations.character_set.build)
UNIQUE_KEY = Rule(("constraint: (UNIQUE KEY)",), lambda span: columns.column_key.build(span, None))


# Types and columns


@rule(*types.named_type.productions)
def named_type(span: Span, name: ast.Name, modifiers: object) -> object:
    if name.text in _LACKING_TYPES:
        raise unsupported(f'the type "{name.text}"', span)
    return types.named_type.build(span, name, modifiers)


def _respelled(name: ast.TypeName) -> ast.TypeName:
    return evolve(name, name=_SYNONYMS.get(name.name, name.name))


@rule("column_definition: name type [@UNSIGNED] [column_item...]")
def column_definition(
    span: Span, name: ast.Name, written: ast.TypeName, unsigned: Lexeme | None, items: tuple[object, ...]
) -> object:
    """A type that the engine lacks is a wider one, with a check that keeps it to its own range."""
    value, declared = ast.ColumnName(name.text, span=name.span), _respelled(written)
    checks = [_check(">=", value, 0)] if unsigned else []
    match written:
        case ast.TypeName(name=kind) if bits := _BITS.get(kind):
            signed_bits = min(bits + bool(unsigned), 64)
            stored_bits = next(size for size in (16, 32, 64) if size >= signed_bits)
            declared = ast.TypeName(f"int{stored_bits // 8}", span=written.span)
            if signed_bits < stored_bits:
                end = 2 ** (signed_bits - 1)
                within = ast.Between(value, _number(0 if unsigned else -end), _number(end - 1), span=span)
                checks = [ast.Check(None, within, span=written.span)]
        case ast.TypeName(name="varbinary", modifiers=(length,)):
            declared = evolve(declared, modifiers=())
            checks.append(_check("<=", ast.Call("length", (value,), span=span), length))
        case ast.TypeName(name="bpchar" | "datetime" | "timestamp" | "time", modifiers=()):
            declared = evolve(declared, modifiers=(1 if written.name == "bpchar" else 0,))
    column = columns.column_definition.build(span, name, declared, (*items, *checks))
    match column:
        case ast.ColumnDefinition(default=ast.Number("0" | "1" as digit)) if declared.name == "bool":
            return evolve(column, default=ast.Keyword(digit == "1", span=span))
        case ast.ColumnDefinition(default=ast.Keyword(bool(truth))) if written.name in _BITS:
            return evolve(column, default=_number(int(truth)))
    return column


def _number(value: int) -> ast.Number:
    return ast.Number(str(value), span=NOWHERE)


def _check(operator: str, value: ast.Expression, bound: int) -> ast.Check:
    return ast.Check(None, ast.Operation(operator, (value, _number(bound)), span=value.span), span=value.span)


@rule("property: AUTO_INCREMENT")
def auto_increment(span: Span) -> columns.Property:
    return Located(("identity", ast.Identity(always=False, span=span)), span)


# Indexes. Each table has its own names for them, where the engine has one set for a schema.


def _index_name(table: ast.TableName, name: str) -> str:
    return folded(f"{table.name}_{name}")


@rule("inner_index: ((KEY | INDEX) | @UNIQUE (KEY | INDEX)) [name] '(' index_key,... ')' btree")
def inner_index(span: Span, unique: Lexeme | None, name: ast.Name | None, keys: Ordering, _: None) -> ast.CreateIndex:
    """Its table is filled in by the rule around it."""
    return ast.CreateIndex(name, ast.TableName("", span=span), keys, bool(unique), span=span)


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


# Tables


@rule(
    "table_option: [DEFAULT] @(WORD | COMMENT | AUTO_INCREMENT | CHARACTER SET | CHARSET | COLLATE) ['='] option_value"
)
def table_option(span: Span, word: Lexeme, value: ast.Name) -> ast.Option:
    name = "character_set" if word.value in ("character", "charset") else word.value
    if name not in (*_HARMLESS_OPTIONS, "auto_increment", "character_set", "collate"):
        raise unsupported(f"the table option {name.upper()}", word.span)
    return ast.Option(name, value.text, span=span)


@rule(*definitions.create_table.productions)
def create_table(span: Span, new: NewTable, elements: tuple[object, ...], options: Options) -> Steps:
    given = {option.name: option for option in options or () if isinstance(option, ast.Option)}
    indexes = [_on_table(each, new[1]) for each in elements if isinstance(each, ast.CreateIndex)]
    others = [_with_options(each, given) for each in elements if not isinstance(each, ast.CreateIndex)]
    return _creating(new, definitions.create_table.build(span, new, others, None), indexes)


@rule(*definitions.create_table_as.productions)
def create_table_as(span: Span, new: NewTable, names: Names, options: Options, *rest: object) -> Steps:
    if any(isinstance(option, ast.Option) and option.name not in _HARMLESS_OPTIONS for option in options or ()):
        raise unsupported("this table option together with AS", span)
    return _creating(new, definitions.create_table_as.build(span, new, names, None, *rest), [])


def _creating(new: NewTable, create: Any, indexes: list[ast.CreateIndex]) -> Steps:
    (word, table), span = new, create.span
    if word and word.value == "replace":
        drop = ast.Drop("table", (table,), if_exists=True, span=span)
        return Steps((drop, evolve(create, if_not_exists=False), *indexes), span=span)
    return Steps((create, *indexes), span=span)


def _with_options(element: object, given: dict[str, ast.Option]) -> object:
    """The engine keeps with each column what MySQL keeps with the table."""
    if not isinstance(element, ast.ColumnDefinition):
        return element
    if element.identity and (option := given.get("auto_increment")):
        start = ast.SequenceOption(
            "start", types.whole_number(str(option.value), "bigint", 64, option.span), span=option.span
        )
        return evolve(element, identity=evolve(element.identity, options=(start,)))
    if element.type.name in ("bpchar", "varchar", "text") and not (element.encoding or element.collation):
        option = given.get("collate")
        collation = ast.CollationName(str(option.value), span=option.span) if option else None
        return evolve(element, encoding=given.get("character_set"), collation=collation)
    return element


@rule(*definitions.truncate.productions)
def truncate(span: Span, tables: definitions.TableNames, restart: object, cascade: Lexeme | None) -> ast.Truncate:
    return ast.Truncate(tables, restart_identity=True, cascade=bool(cascade), span=span)
