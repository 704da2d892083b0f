"""The grammar of REFERENCES and FOREIGN KEY."""

from typing import Any

from attrs import evolve

from minidb.features.deferred_constraints.grammar import Deferrable
from minidb.features.foreign_keys.key import Action
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Lexeme, passing, phrase, rule
from minidb.kernel.records import syntax_node

PARTS = passing(
    "constraint: references", "on_delete: ON @DELETE action [column_list]", "on_update: ON @UPDATE action [column_list]"
)
ACTION = phrase("action: (@NO @ACTION | @RESTRICT | @CASCADE | @SET @(NULL | DEFAULT))")


@syntax_node
class ForeignKeyClause(ast.Constraint, Deferrable):
    needs_keys = True

    table: ast.TableName
    referenced: tuple[ast.Name, ...] = ()
    on_delete: Action = "no action"
    on_update: Action = "no action"
    match_full: bool = False
    timing_words: tuple[str, ...] = ()
    set_on_delete: tuple[ast.Name, ...] = ()


@rule(
    "references: REFERENCES table_name [column_list] [MATCH (@FULL | SIMPLE)]"
    " [on_delete [on_update] | on_update [on_delete]]"
)
def references(
    span: Span, table: ast.TableName, columns: Names | None, full: Lexeme | None, *rules: Any
) -> ForeignKeyClause:
    actions = {}
    for event, action, changed in filter(None, rules):
        actions[f"on_{event.value}"] = action
        if changed and (event.value == "update" or not action.startswith("set")):
            raise unsupported("a column list outside ON DELETE SET NULL and ON DELETE SET DEFAULT", event.span)
        if changed:
            actions["set_on_delete"] = changed
    return ForeignKeyClause(None, (), table, columns or (), **actions, match_full=bool(full), span=span)


@rule("bare_table_constraint: FOREIGN KEY column_list references")
def foreign_key(span: Span, columns: Names, key: ForeignKeyClause) -> ForeignKeyClause:
    return evolve(key, columns=columns)
