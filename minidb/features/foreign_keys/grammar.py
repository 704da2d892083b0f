"""The grammar of REFERENCES and FOREIGN KEY."""

from typing import Any

from attrs import evolve, frozen

from minidb.features.foreign_keys.key import Action
from minidb.kernel.errors import Span
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, passing, phrase, rule

PARTS = passing("constraint: references", "on_delete: ON @DELETE action", "on_update: ON @UPDATE action")
ACTION = phrase("action: (@NO @ACTION | @RESTRICT | @CASCADE | @SET @(NULL | DEFAULT))")


@frozen
class ForeignKeyClause(ast.Constraint):
    needs_keys = True

    table: ast.TableName
    referenced: tuple[ast.Name, ...] = ()
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False


@rule(
    "references: REFERENCES table_name [column_list] [MATCH (@FULL | SIMPLE)]"
    " [on_delete [on_update] | on_update [on_delete]]"
)
def references(
    span: Span, table: ast.TableName, columns: Names | None, full: Lexeme | None, *rules: tuple[Lexeme, Any] | None
) -> ForeignKeyClause:
    actions = {f"on_{event.value}": action for event, action in filter(None, rules)}
    return ForeignKeyClause(None, (), table, columns or (), **actions, match_full=bool(full), span=span)


@rule("bare_table_constraint: FOREIGN KEY column_list references")
def foreign_key(span: Span, columns: Names, key: ForeignKeyClause) -> ForeignKeyClause:
    return evolve(key, columns=columns)
