"""MySQL's statements about the session: USE, KILL, LOCK TABLES, SET, SHOW and DESCRIBE."""

from typing import NoReturn

from minidb.features import spellings
from minidb.features.unsupported.grammar import lacking
from minidb.kernel.errors import Span, SqlError, SqlState, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import commands
from minidb.kernel.parser.rules import Lexeme, Located, Rule, passing, rule
from minidb.tools.mysql.dialect.nodes import Kill, Listing, LockTables, Placeholder, SetVariables, Use

Items = tuple[tuple[str, ast.Expression], ...]

REPLACED = [commands.set_setting, spellings.set_by_phrase, commands.set_transaction, commands.SHOW]

SET_TRANSACTION = Rule(("statement: SET [@SESSION] TRANSACTION modes",), commands.set_transaction.build)
VALUE = passing("variable_value: expression")
LACKING = lacking("SHOW {}", "statement: SHOW @(TABLE | INDEX)")
LACKING_CREATE = lacking("SHOW CREATE of anything but a table", "statement: SHOW CREATE unreserved_word")
LOCKED_TABLE = passing("locked_table: table_name (READ [LOCAL] | WRITE)")
LACKING_CHECK = lacking("CHECK TABLE", "statement: @CHECK TABLE")
_LACKING_COMMANDS = ("backup", "checksum", "flush", "handler", "install", "optimize", "purge", "repair", "xa")


@rule("statement: USE name")
def use(span: Span, database: ast.Name) -> Use:
    return Use(database.text, span=span)


@rule("statement: KILL [CONNECTION | @WORD] integer")
def kill(span: Span, word: Lexeme | None, connection: int) -> Kill:
    if word and word.value != "query":
        raise SqlError(SqlState.SYNTAX_ERROR, "KILL takes QUERY or CONNECTION", word.span)
    return Kill(connection, only_query=bool(word), span=span)


@rule("statement: (CREATE | ALTER | DROP) @WORD (WORD | QUOTED_WORD | STRING | IF)")
def change_user(span: Span, word: Lexeme) -> NoReturn:
    if word.value != "user":
        raise _unexpected(word)
    raise unsupported("changing users on MySQL's port", word.span, "Use PostgreSQL's port.")


@rule("statement: LOCK (TABLE | @WORD) locked_table,...")
def lock_tables(span: Span, word: Lexeme | None, tables: tuple[ast.TableName, ...]) -> LockTables:
    if word and word.value != "tables":
        raise _unexpected(word)
    return LockTables(tables, span=span)


@rule("statement: @WORD [BINARY] @(WORD | TABLE | START | BEGIN)")
def two_words(span: Span, verb: Lexeme, noun: Lexeme) -> LockTables | ast.Commit:
    match verb.value, noun.value:
        case "unlock", "table" | "tables":
            return LockTables((), span=span)
        case "flush", "logs":  # there are no such logs, so all that is left is the commit that FLUSH implies
            return ast.Commit(span=span)
    if verb.value in _LACKING_COMMANDS:
        raise unsupported(verb.value.upper(), verb.span)
    raise _unexpected(verb)


def _unexpected(word: Lexeme) -> SqlError:
    return SqlError(SqlState.SYNTAX_ERROR, f'syntax error at or near "{word.value}"', word.span)


@rule("statement: SET variable_items,...")
def set_variables(span: Span, groups: tuple[Items, ...]) -> SetVariables:
    return SetVariables(tuple(item for group in groups for item in group), span=span)


@rule("variable_items: [SESSION | LOCAL | @GLOBAL] name ('=' | ':=' | TO) variable_value")
def named_variable(span: Span, is_global: Lexeme | None, name: ast.Name, value: ast.Expression) -> Items:
    return ((f"@@global.{name.text}" if is_global else f"@@{name.text}", value),)


@rule("variable_items: @PLACEHOLDER ('=' | ':=') variable_value")
def marked_variable(span: Span, placeholder: Located[Placeholder], value: ast.Expression) -> Items:
    if not placeholder.value.source.startswith("@"):
        raise SqlError(SqlState.SYNTAX_ERROR, "SET needs the name of a variable", placeholder.span)
    return ((placeholder.value.source, value),)


@rule("variable_value: @(ON | BINARY)")
def reserved_value(span: Span, word: Lexeme) -> ast.String:
    return ast.String(word.value, span=span)


@rule("variable_items: (NAMES | CHARACTER SET) (option_value | DEFAULT) [COLLATE option_value]")
def set_names(span: Span, name: ast.Name | None, collation: ast.Name | None) -> Items:
    value = ast.String(name.text if name else "utf8mb4", span=span)
    items: Items = tuple((f"@@character_set_{part}", value) for part in ("client", "results", "connection"))
    return (*items, ("@@collation_connection", ast.String(collation.text, span=span))) if collation else items


@rule("statement: SHOW [SESSION | GLOBAL | @FULL] name [(FROM | IN) table_name] [LIKE @STRING]")
def show(span: Span, full: Lexeme | None, name: ast.Name, source: ast.TableName | None, like: Lexeme | None) -> Listing:
    return Listing(name.text, source, like.value if like else None, bool(full), span=span)


@rule("statement: SHOW CREATE TABLE table_name")
def show_create_table(span: Span, table: ast.TableName) -> Listing:
    return Listing("create table", table, span=span)


@rule("statement: (DESCRIBE | DESC) table_name")
def describe(span: Span, table: ast.TableName) -> Listing:
    return Listing("columns", table, span=span)
