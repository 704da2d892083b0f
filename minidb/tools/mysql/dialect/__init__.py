"""MySQL's spellings: its own lexer, and the engine's grammar with some rules added and a few replaced.

The parser builds the engine's kinds of nodes, and `translation` then gives them MySQL's meaning.

>>> from minidb.kernel.types.encodings import UTF8
>>> (statement,) = parse(b"SELECT `Name`, 1+1 FROM t WHERE a = @@version LIMIT ?, ?", UTF8)
>>> statement.labels, statement.placeholders
(('Name', '1+1'), ('@@version', '?', '?'))
"""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby, takewhile

from attrs import evolve, frozen
from sly.lex import Token

from minidb.features import import_all_syntax
from minidb.features.set_operations import SetOperation
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import GRAMMAR
from minidb.kernel.parser.parser import Language
from minidb.kernel.parser.rules import Located, rules_in
from minidb.kernel.session.prepared import Prepared
from minidb.kernel.session.session import Session
from minidb.kernel.types.base import Field
from minidb.kernel.types.encodings import Encoding
from minidb.tools.mysql.charsets import decoded
from minidb.tools.mysql.databases import mysql_names
from minidb.tools.mysql.dialect import columns, commands, definitions, operators, queries, writes
from minidb.tools.mysql.dialect.allowed import check_allowed
from minidb.tools.mysql.dialect.lexer import KEYWORDS, OTHER_TOKENS, tokenize
from minidb.tools.mysql.dialect.nodes import Placeholder, SetVariables, Tree
from minidb.tools.mysql.labels import label, respelled, spellings
from minidb.tools.mysql.translation.statements import translate, with_all_digits

import_all_syntax()
_TOPICS = (queries, writes, operators, columns, definitions, commands)
_REPLACED = {rule for topic in _TOPICS for rule in topic.REPLACED}
_REPLACED |= {rule for rule, origin in GRAMMAR.rules.items() if "/lock_table/" in origin.file}  # by LOCK TABLES
_RULES = {rule: origin for topic in _TOPICS for rule, origin in rules_in(topic).items()}
MYSQL = Language(
    GRAMMAR._replace(
        name="mysql",
        rules={rule: origin for rule, origin in (GRAMMAR.rules | _RULES).items() if rule not in _REPLACED},
        precedence=operators.precedence(),
        other_tokens=GRAMMAR.other_tokens | KEYWORDS | OTHER_TOKENS,
    )
)

SESSION_FUNCTIONS = ("connection_id", "database", "last_insert_id", "row_count", "schema", "user", "version")
_ENDS_AN_EXPRESSION = (")", "WORD", "QUOTED_WORD", "NUMBER", "END", "NAME")


@frozen
class Statement:
    tree: Tree
    sql: str = ""
    placeholders: tuple[str, ...] = ()
    """Where each of the tree's parameters comes from."""
    labels: tuple[str | None, ...] = ()
    """MySQL names the items of a select list as they were written. None is a star."""
    prepared: Prepared | None = None
    database: str | None = None
    """A prepared statement stays with the one that it was prepared in."""

    def labelled(self, fields: tuple[Field, ...] | None, session: Session) -> tuple[Field, ...] | None:
        """A star may stand for any number of fields, so the labels are matched up from both ends."""
        if not fields:
            return fields
        names = [field.name for field in fields]
        if None in self.labels:
            names = respelled(names, spellings(self.tree, self.sql, mysql_names(session), {}))
        for side in 1, -1:
            for count, text in enumerate(takewhile(lambda text: text is not None, self.labels[::side])):
                names[count if side == 1 else -1 - count] = str(text)
        return tuple([Field(name, *field[1:]) for field, name in zip(fields, names, strict=True)])


def parse(text: bytes, encoding: Encoding, insert_shortcut: bool = True) -> list[Statement]:
    """If any statement is wrong there is an error, and so none of them gets to run."""
    sql, statements = decoded(text, encoding), []
    for is_end, tokens in groupby(tokenize(sql, encoding, insert_shortcut), lambda token: token.type == ";"):
        if not is_end:
            placeholders: list[str] = []
            marked = _with_calls_read(_with_alias_marks(_with_values_as_name(tokens)))
            (tree,) = MYSQL.parse(sql, _numbered(marked, placeholders))
            check_allowed(tree, sql)
            labels = tuple(label(item, sql) for item in _select_list(tree))
            statements.append(Statement(_translated(tree, sql), sql, tuple(placeholders), labels))
    return statements


def _translated(tree: Tree, sql: str) -> Tree:
    """A user's variable keeps the digits that a quotient does not show."""
    if not isinstance(tree := translate(tree, sql), SetVariables):
        return tree
    items = [(name, value if name.startswith("@@") else with_all_digits(value)) for name, value in tree.items]
    return evolve(tree, items=tuple(items))


def _with_values_as_name(tokens: Iterable[Token]) -> Iterator[Token]:
    """After ON DUPLICATE KEY UPDATE, `VALUES (a)` is a call and not a query."""
    is_name = False
    for token in tokens:
        is_name = is_name or token.type == "ON_DUPLICATE_KEY_UPDATE"
        if is_name and token.type == "VALUES":
            token.type = "WORD"
        yield token


def _with_alias_marks(tokens: Iterable[Token]) -> Iterator[Token]:
    """Put in the AS that `SELECT count(*) 'Total'` leaves out. The grammar would take that for a typed literal."""
    in_query = may_have_alias = False
    for token in tokens:
        if token.type == "STRING" and may_have_alias:
            mark = copy(token)
            mark.type = "AS"
            yield mark
        yield token
        in_query = in_query or token.type == "SELECT"
        may_have_alias = in_query and token.type in _ENDS_AN_EXPRESSION and token.value.value != "date"


def _with_calls_read(tokens: Iterable[Token]) -> Iterator[Token]:
    """A call that asks about the session becomes one token, a placeholder. `INTO user ()` is no call."""
    held: list[Token] = []
    for token in tokens:
        held.append(token)
        if token.type == ")" and [each.type for each in held[-3:-1]] in (["WORD", "("], ["DATABASE", "("]):
            name, span = held[-3].value.value, Span(held[-3].index, token.value.span.end)
            if name in SESSION_FUNCTIONS and held[0].type != "INTO":
                token.type, token.value, held[-3:] = "PLACEHOLDER", Located(f"{name}()", span), [token]
        if len(held) > 3:
            yield held.pop(0)
    yield from held


def _numbered(tokens: Iterable[Token], placeholders: list[str]) -> Iterator[Token]:
    for token in tokens:
        if token.type == "PLACEHOLDER":
            placeholders.append(token.value.value)
            token.value = Located(Placeholder(placeholders[-1], len(placeholders)), token.value.span)
        yield token


def _select_list(tree: Tree) -> tuple[ast.Target, ...]:
    while isinstance(tree, ast.Query) and isinstance(tree.body, SetOperation):
        tree = tree.body.left
    return tree.body.targets if isinstance(tree, ast.Query) and isinstance(tree.body, ast.Select) else ()
