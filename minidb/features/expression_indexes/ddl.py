"""Making an index on expressions or a partial one, binding it again when its table changes, and printing it."""

from functools import partial

from attrs import asdict, evolve

from minidb.features.alter.columns import BEFORE_COLUMN_CHANGE, ColumnChange
from minidb.features.alter.rewrite import check_immutable, stored_collator
from minidb.features.checks import with_column_names
from minidb.features.deparser.definitions import key_list
from minidb.features.deparser.printer import node_text
from minidb.features.deparser.stored import store, up_to_date
from minidb.features.expression_indexes.grammar import ComputedKey, Predicate
from minidb.features.expression_indexes.index import ExpressionIndex, Formula
from minidb.kernel.binder.coercion import unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Scope, Source, table_columns
from minidb.kernel.catalog.index import IndexKey, empty_index
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.table import Table
from minidb.kernel.ddl.editor import Editor, edit_with_clause
from minidb.kernel.ddl.indexes import add_index, fill_index, index_name, indexed_table
from minidb.kernel.errors import SqlError, SqlState, unsupported
from minidb.kernel.executor.result import Result
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.planner.logical import by_position
from minidb.kernel.planner.rules import fold
from minidb.kernel.types.base import Category, SqlType
from minidb.kernel.types.collation import DEFAULT, C, Collation

NO_POSITION = -1
OPERATOR_CLASSES = {
    "text_pattern_ops": ("text", "varchar"),
    "varchar_pattern_ops": ("text", "varchar"),
    "bpchar_pattern_ops": ("bpchar",),
}
"""The types that each one takes."""


@edit_with_clause.register
def create_index(clause: ComputedKey | Predicate, statement: ast.CreateIndex, editor: Editor) -> Result:
    if statement.kind and statement.kind.text != "btree":
        raise unsupported(f"an expression, an operator class or WHERE in a {statement.kind.text} index", clause.span)
    table = indexed_table(statement, editor)
    trees = [key.expression for key in statement.keys]
    classes = tuple(key.operator_class if isinstance(key, ComputedKey) else None for key in statement.keys)
    where = ast.find_clause(statement.clauses, Predicate)
    index = _empty_index(trees, classes, where.condition if where else None, table, editor)
    if name := index_name(statement, list(map(_label, trees)), table, editor):
        index = evolve(index, name=name, unique=statement.unique)
        add_index(fill_index(index, table, editor.context.snapshot), statement.storage, table, editor)
    return Result("CREATE INDEX")


def _label(tree: ast.Expression) -> str:
    """Return the word for a key in the name that an index is given."""
    if isinstance(tree, ast.Cast | ast.Collate):
        return _label(tree.operand)
    return tree.name if isinstance(tree, ast.ColumnName | ast.Call) else "expr"


def _empty_index(
    trees: list[ast.Expression],
    classes: tuple[str | None, ...],
    where: ast.Expression | None,
    table: Table,
    editor: Editor,
) -> ExpressionIndex:
    columns = table_columns(table)
    variables = [column.variable for column in columns]
    scope = Scope(editor.names).with_sources(Source(table.name, columns, table.schema))
    collator = stored_collator(scope)
    keys = [store(tree, partial(bind_key, scope=scope), editor) for tree in trees]
    conditions = [store(where, partial(bind_predicate, scope=scope), editor)] if where else []

    def formula(tree: ast.Expression, value: Expression) -> Formula:
        check_immutable(value, "an index")
        value = fold(value, editor.context)
        logical, runnable = (by_position(each, variables) for each in (value, collator.apply(value)))
        return Formula(with_column_names(tree), logical, runnable)

    values = [key.bound for key in keys]
    types = [value.type for value in values]
    collations = [
        collator.collation([value]) if value.type.category is Category.STRING else DEFAULT for value in values
    ]
    index_keys = tuple(IndexKey(NO_POSITION, each) for each in map(_order, classes, types, collations))
    plain = asdict(empty_index("", index_keys, types, table.heap), recurse=False)
    plain["needs"] = frozenset(needed for each in keys + conditions for needed in each.needs)
    formulas = tuple(formula(key.tree, key.bound) for key in keys)
    predicate = formula(conditions[0].tree, conditions[0].bound) if where else None
    return ExpressionIndex(**plain, formulas=formulas, operator_classes=classes, predicate=predicate)


def bind_key(tree: ast.Expression, scope: Scope) -> Expression:
    return unknown_as_text(ExpressionBinder(scope, "index expressions").bind(tree))


def bind_predicate(tree: ast.Expression, scope: Scope) -> Expression:
    return ExpressionBinder(scope, "index predicates").condition(tree, "WHERE")


def _order(operator_class: str | None, sql_type: SqlType, collation: Collation) -> Collation:
    """Return the collation that orders a key."""
    if operator_class is None:
        return collation
    if operator_class not in OPERATOR_CLASSES:
        raise unsupported(f"the operator class {operator_class}", hint=f"There are {', '.join(OPERATOR_CLASSES)}.")
    if sql_type.short_name not in OPERATOR_CLASSES[operator_class]:
        message = f'operator class "{operator_class}" does not accept data type {sql_type.name}'
        raise SqlError(SqlState.DATATYPE_MISMATCH, message)
    if not collation.is_deterministic:
        raise unsupported(f"{operator_class} with a nondeterministic collation")
    return C


def rebind_indexes(table: Table, change: ColumnChange, editor: Editor) -> Table:
    """Each index keeps its trees. If the rows change too, the rewrite of the table builds new ones."""
    renamed = partial(with_column_names, new_names=change.new_names(table))

    def rebound(old: ExpressionIndex) -> ExpressionIndex:
        trees = [renamed(formula.tree) for formula in old.formulas]
        where = renamed(old.predicate.tree) if old.predicate else None
        new = _empty_index(trees, old.operator_classes, where, table, editor)
        return evolve(new, name=old.name, unique=old.unique, oid=old.oid, trees=old.trees)

    indexes = [rebound(each) if isinstance(each, ExpressionIndex) else each for each in table.indexes]
    return evolve(table, indexes=tuple(indexes))


BEFORE_COLUMN_CHANGE.append(rebind_indexes)


@key_list.register
def keys_and_predicate(index: ExpressionIndex, table: Table, names: Namespace | None, storage: str) -> str:
    def text(formula: Formula) -> str:
        return node_text(up_to_date(formula.tree, names) if names else formula.tree)

    keys = []
    for formula, operator_class in zip(index.formulas, index.operator_classes, strict=True):
        key = text(formula) if isinstance(formula.tree, ast.ColumnName | ast.Call) else f"({text(formula)})"
        keys.append(f"{key} {operator_class}" if operator_class else key)
    return f"({', '.join(keys)}){storage}" + (f" WHERE {text(index.predicate)}" if index.predicate else "")
