"""The syntax of FOR UPDATE, which may come before or after LIMIT, and how a view's definition shows it."""

from typing import Literal

from attrs import evolve, frozen

from minidb.features.deparser.printer import join_words, node_text
from minidb.features.deparser.restating import QueryHistory, restate_clause
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.grammar.queries import Ending, with_ending
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import phrase, rule

LockMode = Literal["update", "no key update", "share", "key share"]
WaitPolicy = Literal["wait", "nowait", "skip locked"]


@frozen
class Locking(ast.Clause):
    mode: LockMode
    tables: Names = ()
    """The names after OF. If there are none, the clause locks the rows of every table in FROM."""
    if_held: WaitPolicy = "wait"

    locks_rows = True


LOCK_WORDS = phrase("lock_mode: (@UPDATE | @NO @KEY @UPDATE | [@KEY] @SHARE)", "if_held: (@NOWAIT | @SKIP @LOCKED)")


@rule("limits: (range locks | locks [range])")
def limits_and_locks(span: Span, first: Ending, second: Ending | None) -> Ending:
    return with_ending(first, second)


@rule("locks: (locking... | FOR READ ONLY)")
def locks(span: Span, clauses: tuple[Locking, ...]) -> Ending:
    return Ending(clauses=clauses)


@rule("locking: FOR lock_mode [OF name,...] [if_held]")
def locking(span: Span, mode: LockMode, tables: Names, if_held: WaitPolicy | None) -> Locking:
    return Locking(mode, tables, if_held or "wait", span=span)


@node_text.register
def _locking_text(clause: Locking) -> str:
    tables = ", ".join(quote_identifier(name.text) for name in clause.tables)
    policy = "" if clause.if_held == "wait" else clause.if_held.upper()
    return join_words("FOR", clause.mode.upper(), tables and f"OF {tables}", policy)


@restate_clause.register
def _follow_renamed_tables(clause: Locking, query: ast.Query, history: QueryHistory) -> Locking:
    """A table after OF may have been renamed since the view was made."""
    assert isinstance(query.body, ast.Select)
    labels = history.new_labels(query.body.source)
    return evolve(clause, tables=tuple(evolve(name, text=labels.get(name.text, name.text)) for name in clause.tables))
