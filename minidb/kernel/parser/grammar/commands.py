"""Statements that steer the session: transactions, settings, EXPLAIN, ANALYZE and VACUUM."""

from typing import Any

from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import Lexeme, Located, building, passing, rule

Options = tuple[ast.Option, ...]
Modes = dict[str, Any]
"""Fields of `Begin`."""


# Transactions


@rule("statement: (BEGIN [WORK | TRANSACTION] | @START TRANSACTION) [modes]")
def begin(span: Span, start: Lexeme | None, modes: Modes | None) -> ast.Begin:
    return ast.Begin(**(modes or {}), tag="START TRANSACTION" if start else "BEGIN", span=span)


@rule("modes: [modes [',']] mode")
def modes(span: Span, earlier: Modes | None, mode: Modes) -> Modes:
    return (earlier or {}) | mode


@rule("mode: ISOLATION LEVEL (@READ @(UNCOMMITTED | COMMITTED) | @REPEATABLE @READ | @SERIALIZABLE)")
def isolation_level(span: Span, *words: Lexeme | None) -> Modes:
    return {"isolation": " ".join(word.value for word in words if word)}


@rule("mode: READ (@ONLY | WRITE)")
def access_mode(span: Span, only: Lexeme | None) -> Modes:
    return {"read_only": bool(only)}


@rule("statement: SET [SESSION | LOCAL] [SESSION @CHARACTERISTICS AS] TRANSACTION modes")
def set_transaction(span: Span, as_default: Lexeme | None, modes: Modes) -> ast.SetTransaction:
    return ast.SetTransaction(**modes, as_default=bool(as_default), span=span)


@rule("statement: (COMMIT | END) [WORK | TRANSACTION] [AND (@CHAIN | NO CHAIN)]")
def commit(span: Span, chain: Lexeme | None) -> ast.Commit:
    return ast.Commit(bool(chain), span=span)


@rule("statement: (ROLLBACK | ABORT) [WORK | TRANSACTION] [AND (@CHAIN | NO CHAIN)]")
def rollback(span: Span, chain: Lexeme | None) -> ast.Rollback:
    return ast.Rollback(bool(chain), span=span)


@rule("statement: (@SAVEPOINT | (@RELEASE | @ROLLBACK [WORK | TRANSACTION] TO) [SAVEPOINT]) name")
def savepoint(span: Span, verb: Located[Any], name: ast.Name) -> ast.Savepoint:
    return ast.Savepoint(verb.value.upper(), name, span=span)


# Settings


@rule("setting: path")
def setting(span: Span, path: Names) -> ast.Name:
    return ast.Name(".".join(part.text for part in path), span=span)


@rule("statement: SET [SESSION | @LOCAL] setting (TO | '=') (option_value,... | DEFAULT)")
def set_setting(span: Span, local: Lexeme | None, name: ast.Name, values: tuple[ast.Name, ...]) -> ast.Set:
    texts = [quote_identifier(each.text) if name.text.lower() == "search_path" else each.text for each in values]
    return ast.Set(name, ", ".join(texts) if texts else None, bool(local), span=span)


RESET = building(ast.Reset, "statement: RESET (setting | setting_phrase | ALL)")
SHOW = building(ast.Show, "statement: SHOW (setting | setting_phrase | ALL)")


@rule("signed_number: ['+' | @'-'] @NUMBER")
def signed_number(span: Span, minus: Lexeme | None, number: Lexeme) -> Lexeme:
    return Located("-" + number.value if minus else number.value, span)


@rule("option_value: (@(STRING | TRUE | FALSE | ON) | signed_number)")
def option_value(span: Span, token: Lexeme) -> ast.Name:
    return ast.Name(token.value, span=span)


WORD_VALUE = passing("option_value: unreserved_word")


# EXPLAIN, ANALYZE and VACUUM

LISTS = passing("explain_options: '(' explain_option,... ')'", "analyzed_table: table_name")


@rule("explain_option: unreserved_word [option_value]")
def option(span: Span, name: ast.Name, value: ast.Name | Names | None) -> ast.Option:
    return ast.Option(name.text, value.text if isinstance(value, ast.Name) else value or None, span=span)


@rule("explain_option: (ANALYZE | ANALYSE) [option_value]")
def analyze_option(span: Span, value: ast.Name | None) -> ast.Option:
    return ast.Option("analyze", value.text if value else None, span=span)


@rule(
    "explain_options: ([@(ANALYZE | ANALYSE)] @VERBOSE | @(ANALYZE | ANALYSE))",
    "vacuum_options: [@FULL] [@FREEZE] [@VERBOSE] [@(ANALYZE | ANALYSE)]",
)
def bare_options(span: Span, *words: Lexeme | None) -> Options:
    return tuple(ast.Option(word.value.replace("analyse", "analyze"), span=word.span) for word in words if word)


@rule("statement: EXPLAIN [explain_options] plannable")
def explain(span: Span, options: Options | None, statement: ast.Plannable) -> ast.Explain:
    return ast.Explain(statement, options or (), span=span)


ANALYZE = building(ast.Analyze, "statement: (ANALYZE | ANALYSE) [VERBOSE] [analyzed_table,...]")


@rule("statement: VACUUM vacuum_options [analyzed_table,...]")
def vacuum(span: Span, options: Options, tables: tuple[ast.TableName, ...]) -> ast.Vacuum:
    chosen = {option.name for option in options}
    return ast.Vacuum(tables, "full" in chosen, "verbose" in chosen, "analyze" in chosen, span=span)
