"""MySQL's statements about the session: USE, KILL, SET, SHOW and DESCRIBE."""

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import commands
from minidb.kernel.parser.rules import Lexeme, Located, Rule, lacking, passing, rule
from minidb.tools.mysql.dialect.nodes import Kill, Listing, SetVariables, Slot, Use

Items = tuple[tuple[str, ast.Expression], ...]

REPLACED = [commands.set_setting, commands.set_by_phrase, commands.set_transaction, commands.show]

SET_TRANSACTION = Rule(("statement: SET [@SESSION] TRANSACTION modes",), commands.set_transaction.build)
VALUE = passing("variable_value: expression")
LACKING = lacking("SHOW {}", "statement: SHOW @(CREATE | TABLE | INDEX)")


@rule("statement: USE name")
def use(span: Span, database: ast.Name) -> Use:
    return Use(database.text, span=span)


@rule("statement: KILL [CONNECTION | @WORD] integer")
def kill(span: Span, word: Lexeme | None, connection: int) -> Kill:
    if word and word.value != "query":
        raise SqlError(SqlState.SYNTAX_ERROR, "KILL takes QUERY or CONNECTION", word.span)
    return Kill(connection, only_query=bool(word), span=span)


@rule("statement: SET variable_items,...")
def set_variables(span: Span, groups: tuple[Items, ...]) -> SetVariables:
    return SetVariables(tuple(item for group in groups for item in group), span=span)


@rule("variable_items: [SESSION | LOCAL | @GLOBAL] name ('=' | ':=' | TO) variable_value")
def named_variable(span: Span, is_global: Lexeme | None, name: ast.Name, value: ast.Expression) -> Items:
    return ((f"@@global.{name.text}" if is_global else f"@@{name.text}", value),)


@rule("variable_items: @SLOT ('=' | ':=') variable_value")
def marked_variable(span: Span, slot: Located[Slot], value: ast.Expression) -> Items:
    if not slot.value.source.startswith("@"):
        raise SqlError(SqlState.SYNTAX_ERROR, "SET needs the name of a variable", slot.span)
    return ((slot.value.source, value),)


@rule("variable_value: @(ON | BINARY)")
def reserved_value(span: Span, word: Lexeme) -> ast.String:
    return ast.String(word.value, span=span)


@rule("variable_items: (NAMES | CHARACTER SET) (option_value | DEFAULT) [COLLATE option_value]")
def set_names(span: Span, name: ast.Name | None, collation: ast.Name | None) -> Items:
    value = ast.String(name.text if name else "utf8mb4", span=span)
    return tuple((f"@@character_set_{part}", value) for part in ("client", "results"))


@rule("statement: SHOW [SESSION | GLOBAL | @FULL] name [(FROM | IN) table_name] [LIKE @STRING]")
def show(span: Span, full: Lexeme | None, name: ast.Name, source: ast.TableName | None, like: Lexeme | None) -> Listing:
    return Listing(name.text, source, like.value if like else None, bool(full), span=span)


@rule("statement: (DESCRIBE | DESC) table_name")
def describe(span: Span, table: ast.TableName) -> Listing:
    return Listing("columns", table, span=span)
