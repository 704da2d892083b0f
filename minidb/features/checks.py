"""CHECK constraints: a condition that no row of a table may make false.

The catalog keeps the condition twice. The bound expression runs for each new row. The syntax tree is printed in dumps,
and is bound again when ALTER TABLE moves or changes a column.
"""

from collections.abc import Mapping
from functools import partial

from attrs import evolve, frozen

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.rewrite import bind_row_expression, positions_read, validate, with_rules_of
from minidb.features.deparser.definitions import constraint_definition
from minidb.features.deparser.printer import node_text
from minidb.features.deparser.steps import Phase, Step, Target, constraint_step, define_constraint, postgres_form
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.deparser.trees import map_nodes
from minidb.kernel.binder.coercion import argument_of
from minidb.kernel.binder.scope import Scope
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import RowConstraint, Table
from minidb.kernel.ddl.editor import Editor
from minidb.kernel.ddl.indexes import unused_constraint_name
from minidb.kernel.ddl.tables import add_constraint
from minidb.kernel.errors import Span, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.expressions.registry import Volatility
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.records import syntax_node
from minidb.kernel.types.boolean import BOOLEAN

NEEDS = ("alter", "deparser")


# The syntax


@syntax_node
class CheckClause(ast.Constraint):
    condition: ast.Expression


@rule("constraint: CHECK '(' expression ')'", "bare_table_constraint: CHECK '(' expression ')'")
def check_clause(span: Span, condition: ast.Expression) -> CheckClause:
    return CheckClause(None, (), condition, span=span)


# The constraint, as the catalog keeps it


@frozen
class Check(RowConstraint):
    kind = "check"
    state = SqlState.CHECK_VIOLATION

    source: ast.Expression


# Adding a CHECK to a table, keeping it in step with the columns, and printing it.


@add_constraint.register
def add_check(node: CheckClause, table: Table, editor: Editor) -> None:
    source, condition, needs = store(node.condition, partial(_bind, table=table, editor=editor), editor)
    positions = positions_read(condition)
    if node.name:
        name = unused_constraint_name(node.name, table)
    else:
        only_column = [table.columns[position].name for position in positions] if len(positions) == 1 else []
        name = editor.choose_name(table, only_column, "check", relation=False, constraint=True)

    own_columns = frozenset(map(table.column_address, positions))
    source = with_column_names(source)
    check = Check(name, condition, source, oid=editor.new_oid(), own_columns=own_columns, needs=needs)
    validate(evolve(with_rules_of(table, []), constraints=(check,)), editor)
    editor.put(evolve(table, constraints=(*table.constraints, check)))


def rebind_checks(table: Table, change: ColumnChange, editor: Editor) -> Table:
    def rebound(check: Check) -> Check:
        source = with_column_names(check.source, change.new_names(table))
        source, condition, _ = store(source, partial(_bind, table=table, editor=editor), editor)
        return evolve(check, source=source, condition=condition)

    constraints = [rebound(each) if isinstance(each, Check) else each for each in table.constraints]
    return evolve(table, constraints=tuple(constraints))


BEFORE_COLUMN_CHANGE.append(rebind_checks)


@constraint_definition.register
def check_definition(check: Check, table: Table, names: Namespace, pretty: bool) -> str:
    """As in PostgreSQL, the parentheses are doubled unless the text is to be `pretty`."""
    text = node_text(up_to_date(check.source, names))
    is_enclosed = text.startswith("(") and not isinstance(check.source, ast.Cast)
    return f"CHECK {text}" if pretty and is_enclosed else f"CHECK ({text})"


@define_constraint.register
def define_check(check: Check, table: Table, target: Target) -> Step:
    phase = Phase.RULES if check.condition.volatility is Volatility.IMMUTABLE else Phase.UNSTABLE_RULES
    return constraint_step(check, table, target)._replace(phase=phase, for_postgres=postgres_form(check.source))


def _bind(source: ast.Expression, table: Table, editor: Editor) -> Expression:
    as_boolean = partial(argument_of, "CHECK", target=BOOLEAN)
    return bind_row_expression(source, table, Scope(editor.names), "check constraints", as_boolean)


def with_column_names(source: ast.Expression, new_names: Mapping[str, str] = {}) -> ast.Expression:
    """Rename some columns. This also removes the table's name from `t.a`, so that the table can be renamed."""

    def change(node: ast.Node) -> ast.Node:
        if isinstance(node, ast.ColumnName):
            return ast.ColumnName(new_names.get(node.name, node.name), span=node.span)
        return node

    changed: ast.Expression = map_nodes(source, change)
    return changed
