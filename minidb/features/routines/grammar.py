"""The syntax of CREATE, ALTER and DROP for routines, of CALL and DO, and of named arguments."""

from minidb.features.alter.grammar import Alteration, set_schema
from minidb.features.comments import CommentOnObject
from minidb.features.dependencies.drop import DropObjects
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.commands import set_setting
from minidb.kernel.parser.rules import Lexeme, Rule, building, passing, rule
from minidb.kernel.records import syntax_node

add_keywords("""
    AGGREGATE CALLED COST DEFINER FUNCTION IMMUTABLE INPUT INVOKER LANGUAGE PARALLEL PROCEDURE RETURNS ROUTINE STABLE
    STRICT VOLATILE
""")


class TypeOfColumn(ast.TypeName):
    """`table.column%TYPE`."""


@syntax_node
class ParameterDefinition(ast.Node):
    mode: str
    """It is "in", "out" or "inout", or "table" for a column of RETURNS TABLE."""
    name: ast.Name | None
    type: ast.TypeName
    default: ast.Expression | None = None


Parameters = tuple[ParameterDefinition, ...]
Options = tuple[ast.Option | ast.Set, ...]
AggregateOptions = tuple[tuple[ast.Name, ast.TypeName | Lexeme], ...]


@syntax_node
class Returns(ast.Node):
    set_word: Lexeme | None
    """SETOF or TABLE, if the result is a set."""
    result: ast.TypeName | Parameters
    """A type, or the columns after TABLE."""


@syntax_node
class CreateRoutine(ast.Definition):
    or_replace: Lexeme | None
    kind: Lexeme
    name: ast.TableName
    parameters: Parameters
    returns: Returns | None
    options: Options


@syntax_node
class CreateAggregate(ast.Definition):
    or_replace: Lexeme | None
    name: ast.TableName
    parameters: Parameters
    options: AggregateOptions


@syntax_node
class RoutineName(ast.Node):
    name: ast.TableName
    parameters: Parameters | None
    """None if there are no parentheses, which is enough for a name that is not overloaded."""


@syntax_node
class AlterRoutine(ast.Definition):
    kind: Lexeme
    routine: RoutineName
    change: Alteration | Options


@syntax_node
class CallProcedure(ast.Statement):
    call: ast.Call


@syntax_node
class Do(ast.Statement):
    language: str
    source: str


@syntax_node
class NamedArgument(ast.Expression):
    name: ast.Name
    value: ast.Expression


# Parameters and results

PARTS = passing(
    "routine_kind: @(FUNCTION | PROCEDURE | ROUTINE | AGGREGATE)",
    "parameter_mode: @(IN | OUT | INOUT)",
    "parameter_type: type",
    "parameters: '(' [parameter,...] ')'",
    "parameter_default: (DEFAULT | '=') expression",
    "routine_change: (renaming | new_owner | routine_option...)",
)


@rule("parameter: [parameter_mode] [function_name] parameter_type [parameter_default]")
def parameter(
    span: Span, mode: Lexeme | None, name: ast.Name | None, type_name: ast.TypeName, default: ast.Expression | None
) -> ParameterDefinition:
    return ParameterDefinition(mode.value if mode else "in", name, type_name, default, span=span)


@rule("parameter: function_name parameter_mode parameter_type [parameter_default]")
def name_before_mode(span: Span, name: ast.Name, mode: Lexeme, *rest: object) -> object:
    return parameter.build(span, mode, name, *rest)


@rule("parameter_type: type '%' TYPE")
def type_of_column(span: Span, column: ast.TypeName) -> TypeOfColumn:
    return TypeOfColumn(column.name, schema=column.schema, span=span)


@rule("result_column: function_name parameter_type")
def result_column(span: Span, name: ast.Name, type_name: ast.TypeName) -> ParameterDefinition:
    return ParameterDefinition("table", name, type_name, span=span)


RETURNS = building(Returns, "returns: RETURNS ([@SETOF] parameter_type | @TABLE '(' result_column,... ')')")


# Options


@rule("routine_option: (@(AS | LANGUAGE | COST | ROWS | PARALLEL) option_value)")
def valued_option(span: Span, name: Lexeme, value: ast.Name) -> ast.Option:
    return ast.Option(name.value, value.text, span=span)


@rule("routine_option: @(IMMUTABLE | STABLE | VOLATILE)")
def volatility(span: Span, word: Lexeme) -> ast.Option:
    return ast.Option("volatility", word.value, span=span)


@rule("routine_option: (STRICT | RETURNS NULL ON NULL INPUT | @CALLED ON NULL INPUT)")
def strictness(span: Span, called: Lexeme | None) -> ast.Option:
    return ast.Option("nulls", "called" if called else "strict", span=span)


@rule("routine_option: SECURITY @(DEFINER | INVOKER)")
def security(span: Span, word: Lexeme) -> ast.Option:
    return ast.Option("security", word.value, span=span)


@rule("routine_option: SET setting (TO | '=') option_value,...")
def setting(span: Span, name: ast.Name, values: tuple[ast.Name, ...]) -> object:
    return set_setting.build(span, None, name, values)


# Statements

STATEMENTS = [
    building(
        CreateRoutine,
        "statement: CREATE [OR @REPLACE] @(FUNCTION | PROCEDURE) table_name parameters [returns] routine_option...",
    ),
    building(
        CreateAggregate, "statement: CREATE [OR @REPLACE] AGGREGATE table_name parameters '(' aggregate_option,... ')'"
    ),
    passing("aggregate_option: label '=' (type | @STRING | signed_number)"),
    building(RoutineName, "routine_name: table_name [parameters]"),
    building(AlterRoutine, "statement: ALTER routine_kind routine_name routine_change"),
    Rule(("routine_change: SET SCHEMA name",), set_schema.build),
    building(DropObjects, "statement: DROP routine_kind [@IF EXISTS] routine_name,... cascade"),
    building(CommentOnObject, "statement: COMMENT ON routine_kind routine_name comment"),
    building(CallProcedure, "statement: CALL call"),
    building(NamedArgument, "argument: function_name ('=>' | ':=') expression"),
]


@rule("statement: DO [LANGUAGE option_value] @STRING [LANGUAGE option_value]")
def do(span: Span, before: ast.Name | None, source: Lexeme, after: ast.Name | None) -> Do:
    language = before or after
    return Do(language.text if language else "plpgsql", source.value, span=span)
