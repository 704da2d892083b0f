"""The grammar of a constraint's timing, and of SET CONSTRAINTS."""

from enum import StrEnum

from attrs import asdict, evolve

from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.definitions import TableNames
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("CONSTRAINTS DEFERRED")


class Timing(StrEnum):
    """When a constraint is checked, unless SET CONSTRAINTS says otherwise. The value is its SQL."""

    NOT_DEFERRABLE = ""
    IMMEDIATE = " DEFERRABLE"
    DEFERRED = " DEFERRABLE INITIALLY DEFERRED"


class Deferrable:
    """A mixin for the syntax node of a constraint that may have a timing."""

    __slots__ = ()
    timing_words: tuple[str, ...]

    @property
    def timing(self) -> Timing:
        words = set(self.timing_words)
        is_deferrable = bool(words & {"deferrable", "deferred"})
        if (is_deferrable and "not" in words) or words >= {"deferred", "immediate"}:
            raise SqlError(SqlState.SYNTAX_ERROR, "conflicting constraint properties")
        if "deferred" in words:
            return Timing.DEFERRED
        return Timing.IMMEDIATE if is_deferrable else Timing.NOT_DEFERRABLE


@syntax_node
class TimedKey(ast.Key, Deferrable):
    timing_words: tuple[str, ...] = ()


@syntax_node
class TimingOption(ast.ConstraintOption):
    word: str

    def applied_to(self, constraint: ast.Constraint) -> ast.Constraint:
        if isinstance(constraint, Deferrable):
            words = (*constraint.timing_words, self.word)
            return evolve(constraint, timing_words=words)  # type: ignore[call-arg]
        if isinstance(constraint, ast.Key):
            return TimedKey(**asdict(constraint, recurse=False), timing_words=(self.word,))
        if self.word in ("deferrable", "deferred"):
            raise SqlError(SqlState.FEATURE_NOT_SUPPORTED, "only a key can be marked DEFERRABLE", self.span)
        return constraint


ON_COLUMN = passing("column_item: timing")


@rule("timing: (@DEFERRABLE | @NOT DEFERRABLE | INITIALLY @(DEFERRED | IMMEDIATE))")
def timing(span: Span, word: Lexeme) -> TimingOption:
    return TimingOption(word.value, span=span)


@syntax_node
class SetConstraints(ast.Statement):
    names: TableNames
    """None named means all."""
    deferred: bool


@rule("statement: SET CONSTRAINTS (table_name,... | ALL) (@DEFERRED | IMMEDIATE)")
def set_constraints(span: Span, names: TableNames, deferred: Lexeme | None) -> SetConstraints:
    return SetConstraints(names, bool(deferred), span=span)
