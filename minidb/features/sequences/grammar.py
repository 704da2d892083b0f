"""The syntax of sequences and identity columns."""

from typing import Any, Literal

from minidb.features.alter.grammar import Alteration, AlterPhase, alter
from minidb.features.type_modifiers import whole_number
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.definitions import NewTable, drop
from minidb.kernel.parser.grammar.names import Names, qualified_name
from minidb.kernel.parser.rules import Lexeme, Located, Rule, passing, rule
from minidb.kernel.records import syntax_node


@syntax_node
class SequenceOption(ast.Node):
    name: Literal[
        "as", "increment", "minvalue", "maxvalue", "start", "restart", "cache", "cycle", "owned by", "name", "always"
    ]
    value: int | bool | ast.TypeName | ast.TableName | ast.ColumnName | None
    """None for NO MINVALUE, NO MAXVALUE, a bare RESTART and OWNED BY NONE."""


@syntax_node
class CreateSequence(ast.Definition):
    sequence: ast.TableName
    options: tuple[SequenceOption, ...] = ()
    if_not_exists: bool = False


@syntax_node
class SetOptions(Alteration):
    """The options of ALTER SEQUENCE."""

    options: tuple[SequenceOption, ...]


@syntax_node
class IdentityClause(ast.Clause):
    always: bool
    options: tuple[SequenceOption, ...] = ()


class SerialClause(ast.Clause):
    """What the type `serial` adds to an integer column."""


@syntax_node
class SetIdentity(Alteration):
    column: ast.Name
    identity: IdentityClause | None
    """None for DROP IDENTITY."""
    if_exists: bool = False

    @property
    def phase(self) -> AlterPhase:
        return AlterPhase.OTHERS if self.identity else AlterPhase.DROP_RULES


@syntax_node
class AlterIdentity(Alteration):
    column: ast.Name
    options: tuple[SequenceOption, ...]
    """SET GENERATED is the option `always`."""


# Sequences


SequenceOptions = tuple[SequenceOption, ...]

PARTS = passing("property: identity", "identity_option: SET sequence_option")
DROP_SEQUENCE = Rule(("statement: DROP @SEQUENCE [@IF EXISTS] table_name,... cascade",), drop.build)
ALTER_SEQUENCE = Rule(("statement: ALTER @SEQUENCE [@IF EXISTS] table_name (changes | new_options)",), alter.build)


NEW_SEQUENCE = passing("new_sequence: CREATE [UNLOGGED] SEQUENCE [@IF NOT EXISTS] table_name")


@rule("statement: new_sequence [sequence_options]")
def create_sequence(span: Span, new: NewTable, options: SequenceOptions | None) -> CreateSequence:
    if_not_exists, sequence = new
    return CreateSequence(sequence, options or (), bool(if_not_exists), span=span)


@rule("new_options: sequence_options")
def new_options(span: Span, options: SequenceOptions) -> SetOptions:
    return SetOptions(options, span=span)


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
def sequence_option(span: Span, word: Located[Any], value: int | ast.TypeName | ast.TableName | None) -> SequenceOption:
    return SequenceOption(word.value, value, span=span)


@rule("sequence_option: [@NO] CYCLE")
def cycle(span: Span, negation: Lexeme | None) -> SequenceOption:
    return SequenceOption("cycle", not negation, span=span)


@rule("sequence_option: OWNED BY path")
def owned_by(span: Span, path: Names) -> SequenceOption:
    if len(path) > 1:
        table = qualified_name(path[:-1])
        column = ast.ColumnName(path[-1].text, table.name, table.schema, span=span)
        return SequenceOption("owned by", column, span=span)
    if path[0].text != "none":
        hint = "Specify OWNED BY table.column or OWNED BY NONE."
        raise SqlError(SqlState.SYNTAX_ERROR, "invalid OWNED BY option", span, hint=hint)
    return SequenceOption("owned by", None, span=span)


@rule("bigint: signed_number")
def bigint(span: Span, number: Lexeme) -> int:
    return whole_number(number.value, "bigint", 64, span)


# Identity columns


@rule("identity: GENERATED (@ALWAYS | BY DEFAULT) AS IDENTITY ['(' sequence_options ')']")
def identity(span: Span, always: Lexeme | None, options: SequenceOptions | None) -> IdentityClause:
    return IdentityClause(bool(always), options or (), span=span)


@rule("alteration: altered_column (ADD identity | DROP IDENTITY)")
def set_identity(span: Span, column: ast.Name, identity: IdentityClause | None) -> SetIdentity:
    return SetIdentity(column, identity, span=span)


@rule("alteration: altered_column DROP IDENTITY IF EXISTS")
def drop_identity_if_exists(span: Span, column: ast.Name) -> SetIdentity:
    return SetIdentity(column, None, if_exists=True, span=span)


@rule("alteration: altered_column identity_option...")
def alter_identity(span: Span, column: ast.Name, options: tuple[SequenceOption, ...]) -> AlterIdentity:
    return AlterIdentity(column, options, span=span)


@rule("identity_option: RESTART [[WITH] bigint]")
def restart_identity(span: Span, value: int | None) -> SequenceOption:
    return SequenceOption("restart", value, span=span)


@rule("identity_option: SET GENERATED (@ALWAYS | BY DEFAULT)")
def set_generated(span: Span, always: Lexeme | None) -> SequenceOption:
    return SequenceOption("always", bool(always), span=span)


@syntax_node
class Overriding(ast.Clause):
    kind: Literal["system", "user"]


@rule("overriding: OVERRIDING @(SYSTEM | USER) VALUE")
def overriding(span: Span, kind: Located[Literal["system", "user"]]) -> Overriding:
    return Overriding(kind.value, span=span)
