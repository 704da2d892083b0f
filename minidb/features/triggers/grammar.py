"""The syntax of CREATE, ALTER and DROP TRIGGER, and of turning a table's triggers on and off."""

from minidb.features.alter.grammar import Alteration, Rename
from minidb.features.comments import CommentOnObject
from minidb.features.dependencies.drop import DropObjects
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_keywords
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, building, passing, phrase, rule
from minidb.kernel.records import syntax_node

add_keywords("AFTER BEFORE EACH EXECUTE FUNCTION INSTEAD PROCEDURE STATEMENT TRIGGER")

Events = tuple[tuple[str, Names], ...]
"""Each verb, such as INSERT, with the columns after UPDATE OF."""


@syntax_node
class TriggerName(ast.Node):
    name: ast.Name
    table: ast.TableName


@syntax_node
class CreateTrigger(ast.Definition):
    or_replace: Lexeme | None
    name: ast.Name
    timing: str
    events: Events
    table: ast.TableName
    level: str | None
    condition: ast.Expression | None
    function: ast.TableName
    arguments: Names


@syntax_node
class RenameTrigger(ast.Definition):
    trigger: TriggerName
    change: Rename


@syntax_node
class SwitchTriggers(Alteration):
    verb: Lexeme
    name: ast.Name | None
    """None for all the triggers of the table."""


WORDS = phrase("trigger_timing: (@(BEFORE | AFTER) | @INSTEAD @OF)", "trigger_level: FOR [EACH] @(ROW | STATEMENT)")
CONDITION = passing("trigger_condition: WHEN '(' expression ')'")


@rule("trigger_events: [trigger_events OR] (@UPDATE OF name,... | @(INSERT | UPDATE | DELETE | TRUNCATE))")
def events(span: Span, earlier: Events | None, verb: Lexeme, columns: Names) -> Events:
    return (*(earlier or ()), (verb.value.upper(), columns))


CREATE = building(
    CreateTrigger,
    """statement: CREATE [OR @REPLACE] TRIGGER name trigger_timing trigger_events ON table_name [trigger_level]
        [trigger_condition] EXECUTE (FUNCTION | PROCEDURE) table_name '(' [option_value,...] ')'""",
)
NAME = building(TriggerName, "trigger_name: name ON table_name")
RENAME = building(RenameTrigger, "statement: ALTER TRIGGER trigger_name renaming")
COMMENT = building(CommentOnObject, "statement: COMMENT ON @TRIGGER trigger_name comment")
SWITCH = building(SwitchTriggers, "alteration: @(ENABLE | DISABLE) TRIGGER (name | ALL | USER)")


@rule("statement: DROP @TRIGGER [@IF EXISTS] trigger_name cascade")
def drop(span: Span, kind: Lexeme, if_exists: Lexeme | None, name: TriggerName, cascade: Lexeme | None) -> DropObjects:
    return DropObjects(kind, if_exists, (name,), cascade, span=span)
