"""Binding whole rows, their fields, and the tests for NULL.

A row is put together where it is used, from the columns of its table. After an outer join that is not quite enough. A
row that had no partner is NULL as a whole, which differs from a row whose fields are all NULL. A system column, which
is never NULL in a real row, tells the two apart:

    count(b.*)    after a LEFT JOIN becomes    count(CASE WHEN b.ctid IS NULL THEN NULL ELSE ROW(b.x, b.y) END)
"""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.conditionals.nodes import Case
from minidb.features.conditionals.syntax import evaluate_once
from minidb.features.deparser.printer import is_inside, node_text
from minidb.features.row_values import Row
from minidb.features.whole_rows.types import RECORD, RecordType, record_type, row_type
from minidb.features.whole_rows.values import field_of, make_row
from minidb.kernel.binder.coercion import call, coerce, unknown_as_text
from minidb.kernel.binder.expressions import TYPE_FINDERS, ExpressionBinder, add_binder
from minidb.kernel.binder.scope import Scope, SystemColumnError
from minidb.kernel.binder.select import Target, expanded, own_name
from minidb.kernel.binder.sources import fields_of
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.errors import Span, SqlError, SqlState, did_you_mean, unsupported
from minidb.kernel.expressions.nodes import Constant, Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import may_be_absent
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.rules import Lexeme, passing, rule
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.conditions import all_of
from minidb.kernel.records import syntax_node
from minidb.kernel.types.base import Category, Field, SqlType
from minidb.kernel.types.collation import DEFAULT

# The syntax


@syntax_node
class FieldName(ast.Expression):
    """`(row).name`, or `(row).*` if the name is None."""

    row: ast.Expression
    name: str | None


may_be_absent("subscripted")
USES = passing("primary: field_name", "subscripted: field_name")


@rule("field_name: ('(' expression ')' | parenthesised_query | field_name) '.' (label | '*')")
def field_name(span: Span, row: ast.Expression | ast.Query, name: ast.Name | None) -> FieldName:
    value = ast.Subquery(row, span=row.span) if isinstance(row, ast.Query) else row
    return FieldName(value, name.text if name else None, span=span)


@rule("field_name: @PARAMETER '.' (label | '*')")
def field_of_parameter(span: Span, token: Lexeme, name: ast.Name | None) -> FieldName:
    return FieldName(ast.Parameter(int(token.value), span=token.span), name.text if name else None, span=span)


@node_text.register
def _field_text(node: FieldName) -> str:
    return f"({node_text(node.row)}).{quote_identifier(node.name) if node.name else '*'}"


@own_name.register
def _column_name(node: Row | FieldName | ast.Star, scope: Scope) -> str | None:
    return "row" if isinstance(node, Row) else node.name if isinstance(node, FieldName) else node.table


def _find_row_type(node: ast.TypeName, names: Namespace | None) -> SqlType | None:
    if node.modifiers:
        return None
    if node.name == RECORD.name and not node.schema:
        return RECORD
    return row_type(names.relation(node.name, node.schema)) if names and names.find(node.name, node.schema) else None


TYPE_FINDERS.append(_find_row_type)


# Putting a row together


def _row_of(columns: Sequence[tuple[str, Expression]], scope: Scope) -> Expression:
    if not columns:
        raise unsupported("a row without fields")
    collations = []
    for position, (_, value) in enumerate(columns):
        collation = derive([value]).collation or DEFAULT
        collation = scope.names.catalog.collation if collation == DEFAULT else collation
        if value.type.category is Category.STRING and not collation.is_c:
            collations.append((position, collation))
    sql_type = record_type(Field(name, value.type) for name, value in columns)
    return make_row(evolve(sql_type, collations=tuple(collations)), (value for _, value in columns))


@add_binder(Row)
def _bind_row(node: Row, binder: ExpressionBinder) -> Expression:
    """The fields are called f1, f2 and so on. An item such as `t.*` gives several."""
    values = []
    for item in node.items:
        several = expanded(item, binder)
        values += [unknown_as_text(binder.bind(item))] if several is None else [value for _, value in several]
    return _row_of([(f"f{number}", value) for number, value in enumerate(values, 1)], binder.scope)


@add_binder(ast.Star)
def _bind_whole_row(node: ast.Star, binder: ExpressionBinder) -> Expression:
    assert node.table is not None
    columns = binder.scope.star(node)
    source = binder.scope.source_named(node.table, node.schema, node)
    if source.is_scalar and len(columns) == 1:
        return columns[0].variable
    row = _row_of(columns, binder.scope)
    if not source.is_nullable:
        return row
    if not source.system:
        raise SystemColumnError(SqlState.FEATURE_NOT_SUPPORTED, "minidb does not support this use of a whole row")
    is_missing = call("{} IS NULL", source.system[0].variable)
    return Case(row.type, arguments=(is_missing, Constant(row.type, None), row))


def as_type(value: Expression, target: SqlType, explicit: bool = False) -> Expression:
    """Cast a value, and check it against the type's domain. A row is checked against those of its fields."""
    cast = coerce(value, target, explicit)
    if target.domain:
        checked: Expression = target.domain.checked(cast)
        return checked
    if value.type == target or not any(each.type.domain for each in target.fields):
        return cast

    def checked_row(row: Expression) -> Expression:
        fields = [as_type(field_of(row, position), each.type) for position, each in enumerate(target.fields)]
        return Case(target, arguments=(call("{} IS NULL", row), row, make_row(target, fields)))

    return evaluate_once(cast, checked_row)


# Taking a row apart


@fields_of.register
def _fields(sql_type: RecordType, row: Expression) -> list[tuple[str, Expression]]:
    return [(each.name, field_of(row, position)) for position, each in enumerate(sql_type.fields)]


def _bind_fields(node: FieldName, binder: ExpressionBinder) -> list[tuple[str, Expression]]:
    row = binder.bind(node.row)
    if not row.type.fields:
        raise SqlError(SqlState.WRONG_OBJECT_TYPE, f"type {row.type.name} is not composite", node.span)
    return fields_of(row.type, row)


@add_binder(FieldName)
def _bind_field(node: FieldName, binder: ExpressionBinder) -> Expression:
    if node.name is None:
        return binder.bind(node.row)
    fields = _bind_fields(node, binder)
    found = [value for name, value in fields if name == node.name]
    if not found:
        hint = did_you_mean(node.name, [name for name, _ in fields])
        raise SqlError(SqlState.UNDEFINED_COLUMN, f'column "{node.name}" not found in the row', hint=hint)
    if len(found) > 1:
        raise SqlError(SqlState.AMBIGUOUS_COLUMN, f'column reference "{node.name}" is ambiguous')
    return found[0]


@expanded.register
def _all_fields(node: FieldName, binder: ExpressionBinder) -> list[Target] | None:
    return None if node.name else [Target(*each) for each in _bind_fields(node, binder)]


# A row IS NULL if all its fields are, and IS NOT NULL if none is. So a row can fail both tests.


@add_binder(ast.Is)
@add_binder(ast.Not)
def _bind_null_test(node: ast.Is | ast.Not, binder: ExpressionBinder) -> Expression | None:
    test = node.operand if isinstance(node, ast.Not) and is_inside(node) else node
    if not (isinstance(test, ast.Is) and test.test == "null"):
        return None

    def holds(value: Expression) -> Expression:
        is_null = call("{} IS NULL", value)
        return is_null if test is node else call("NOT {}", is_null)

    def holds_for_all(row: Expression) -> Expression:
        return all_of([holds(value) for _, value in fields_of(row.type, row)])

    value = binder.bind(test.operand)
    return evaluate_once(value, holds_for_all) if value.type.fields else holds(value)
