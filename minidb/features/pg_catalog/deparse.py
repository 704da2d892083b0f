"""Defaults, checks and indexes in PostgreSQL's own words, which tools compare and psql shows.

PostgreSQL keeps the bound expression and prints that, so its text has the casts that nobody wrote, and has lost BETWEEN
and IN. minidb keeps the syntax tree. Here each part of it is bound again, to learn which casts those are:

    name <> '' AND price > 0    becomes    name::text <> ''::text AND price > 0::numeric

The pretty form leaves out some parentheses. What is rare in a check is left to the ordinary printer.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

from attrs import evolve, frozen

from minidb.features.conditionals.syntax import InList
from minidb.features.defaults import default_tree, uncast_default
from minidb.features.deparser.printer import node_text, query_text, type_name, type_text
from minidb.features.deparser.stored import up_to_date
from minidb.features.domains.domain import Domain
from minidb.features.generated_columns.columns import Generation
from minidb.features.numeric.type import NUMERIC
from minidb.features.pg_catalog.inventory import Relation
from minidb.features.row_values import Row
from minidb.features.views.definition import view_definition
from minidb.features.views.view import View
from minidb.kernel.binder.coercion import call, common_type, same_family
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.scope import Named, Scope, Source, table_columns
from minidb.kernel.binder.statements import bind_statement
from minidb.kernel.catalog.namespace import Namespace
from minidb.kernel.catalog.objects import CatalogObject
from minidb.kernel.catalog.table import Table, TableColumn
from minidb.kernel.expressions.nodes import Constant, Expression, FunctionCall
from minidb.kernel.expressions.registry import ANY
from minidb.kernel.parser import ast
from minidb.kernel.parser.ast import nodes_in
from minidb.kernel.parser.keywords import quote_identifier
from minidb.kernel.parser.parser import parse
from minidb.kernel.planner.logical import Variable
from minidb.kernel.types.base import SqlType
from minidb.kernel.types.boolean import BOOLEAN
from minidb.kernel.types.floats import DOUBLE, REAL
from minidb.kernel.types.integers import INTEGER
from minidb.kernel.types.text import UNKNOWN

_PLAIN_CONSTANTS: dict[SqlType, str] = {INTEGER: r"[0-9]+", NUMERIC: r"[0-9]+\.[0-9]+"}
_ARITHMETIC = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}


class Printed(NamedTuple):
    text: str
    operator: str | None = None
    """Its outermost, which says where the pretty form needs parentheses."""


def default_text(owner: CatalogObject, column: TableColumn, names: Namespace, pretty: bool) -> str | None:
    """Return the default of a column, or the expression of a generated one."""
    generation = column.get(Generation)
    tree = generation.tree if generation else default_tree(column)
    if tree is None:
        return None
    deparser = _deparser(owner, names, pretty)
    printed = deparser.print(up_to_date(tree, deparser.scope.names), column.type)
    is_cast = uncast_default(column) is not column.default  # the cast is not shown, but its parentheses are
    return deparser.operand(printed, "::") if is_cast else printed.text


def expression_text(owner: CatalogObject, tree: ast.Expression, names: Namespace, pretty: bool) -> str:
    """Print a check, or a key or the predicate of an index."""
    deparser = _deparser(owner, names, pretty)
    return deparser.print(up_to_date(tree, deparser.scope.names)).text


def key_texts(index: Relation, names: Namespace, pretty: bool) -> list[str]:
    """As in CREATE INDEX, a key needs parentheses unless it is a column or a call."""
    texts = [(expression_text(index.item, tree, names, pretty), tree) for tree in index.key_trees]
    return [text if isinstance(tree, ast.ColumnName | ast.Call) else f"({text})" for text, tree in texts]


def keys_and_predicate(index: Relation, names: Namespace, pretty: bool) -> str:
    pairs = zip(key_texts(index, names, pretty), index.operator_classes, strict=True)
    keys = ", ".join(f"{key} {operator_class}" if operator_class else key for key, operator_class in pairs)
    return f"({keys})" + (
        f" WHERE {expression_text(index.item, index.predicate, names, pretty)}" if index.predicate else ""
    )


def _deparser(owner: CatalogObject, names: Namespace, pretty: bool) -> "_Deparser":
    if isinstance(owner, Domain):
        columns = [Named("value", Variable(owner.value.type, "value"))]
    else:
        columns = table_columns(cast(Table, owner))
    scope = Scope(_unchecked(owner, names)).with_sources(Source(owner.name, columns))
    return _Deparser(scope, pretty, is_domain=isinstance(owner, Domain))


def _unchecked(owner: CatalogObject, names: Namespace) -> Namespace:
    """Anybody may read a definition, even one that they may not use. It is bound here, but is never run."""
    temporary_schema = owner.schema if owner.is_temporary else names.temporary_schema
    return evolve(names, role=None, check_schema=None, temporary_schema=temporary_schema)


def view_query_text(view: View, names: Namespace) -> str:
    """In PostgreSQL the query itself names the view's columns, so `CREATE VIEW v (a) AS SELECT 1` has `1 AS a`."""
    names = _unchecked(view, names)
    text = view_definition(view, names)
    query = cast(ast.Query, parse(text)[0])
    old_names, new_names = bind_statement(query, Scope(names)).names or (), [column.name for column in view.columns]
    changed = {name for pair in zip(old_names, new_names, strict=True) if pair[0] != pair[1] for name in pair}
    if not changed:
        return text

    if isinstance(select := query.body, ast.Select) and len(select.targets) == len(new_names):
        readers = *query.order_by, *select.group_by, *select.clauses  # these may name the result's columns
        read = {node.name for tree in readers for node, _ in nodes_in(tree) if isinstance(node, ast.ColumnName)}
        if not read & changed and not any(isinstance(target.expression, ast.Star) for target in select.targets):
            targets = tuple(evolve(old, alias=name) for old, name in zip(select.targets, new_names, strict=True))
            return query_text(evolve(query, body=evolve(select, targets=targets)), "\n  ")
    columns = ", ".join(map(quote_identifier, new_names))
    return f"SELECT {columns}\n  FROM ({query_text(query)}) AS renamed ({columns})"


@frozen
class _Deparser:
    scope: Scope
    pretty: bool
    is_domain: bool

    def bind(self, node: ast.Expression) -> Expression:
        return ExpressionBinder(self.scope, "a definition").bind(node)

    def print(self, node: ast.Expression, place: SqlType = UNKNOWN) -> Printed:
        """`place` is the type that a quoted literal takes there."""
        match node:
            case ast.Cast(type=ast.TypeName("regclass")):
                pass
            case ast.ColumnName() if self.is_domain:
                return Printed("VALUE")
            case ast.String() | ast.Keyword(None) if place != UNKNOWN:
                return self.print(ast.Cast(node, type_name(place.unmodified, self.scope.names), span=node.span))
            case ast.Number() | ast.Cast(ast.String() | ast.Keyword(None)):
                if isinstance(constant := self.bind(node), Constant):
                    return Printed(_constant(constant, self.scope.names))
            case ast.Cast(operand):
                return self.converted(operand, self.bind(node).type)
            case ast.Operation(operator, operands) if not isinstance(operands[0], Row):
                return self.operation(operator, *self.arguments(operands, self.bind(node), is_operator=True))
            case ast.Logical(operator, operands):
                return self.operation(operator.upper(), *(self.print(operand, BOOLEAN) for operand in operands))
            case ast.Is(operand, test) | ast.Not(ast.Is(operand, test)):
                words = f"IS {'NOT ' * isinstance(node, ast.Not)}{test.upper()}"
                return self.enclosed(f"{self.operand(self.print(operand), 'IS')} {words}", "IS")
            case InList(operand, items) | ast.Not(InList(operand, items)):
                return self.membership(node, operand, items, "<>" if isinstance(node, ast.Not) else "=")
            case ast.Between(operand, low, high):
                ends = (
                    ast.Operation(sign, (operand, end), span=node.span) for sign, end in ((">=", low), ("<=", high))
                )
                return self.print(ast.Logical("and", tuple(ends), span=node.span))
            case ast.Not():
                return self.operation("NOT", self.print(node.operand, BOOLEAN))
            case ast.Call(name, (_, *_)) if name not in ("extract", "nextval", "currval", "setval"):
                return Printed(self.call(node))
        return Printed(node_text(node))

    def call(self, node: ast.Call) -> str:
        """A call of a built-in function shows the casts of its arguments."""
        bound = self.bind(node)
        if not isinstance(bound, FunctionCall) or bound.function.returns == ANY or "." in node.name:
            return node_text(node)
        texts = [argument.text for argument in self.arguments(node.arguments, bound, is_operator=False)]
        return f"{quote_identifier(node.name)}({', '.join(texts)})"

    def arguments(self, nodes: Sequence[ast.Expression], bound: Expression, is_operator: bool) -> list[Printed]:
        """PostgreSQL has operators between the members of a family, such as bigint and integer, and needs no cast."""
        if not isinstance(bound, FunctionCall):
            return [self.print(node) for node in nodes]
        printed = []
        for node, wanted in zip(nodes, bound.function.parameters_for(len(bound.arguments)) or (), strict=False):
            declared = self.bind(node).type
            given = declared.unmodified
            if is_operator and wanted == REAL and given not in (REAL, UNKNOWN):
                wanted = DOUBLE
            is_fit = wanted in (given, ANY) or (is_operator and same_family(given, wanted))
            if is_fit:  # a value of a domain is shown with a cast to its base type
                printed.append(self.converted(node, given) if declared.domain else self.print(node))
            else:
                printed.append(self.converted(node, wanted))
        return printed

    def converted(self, node: ast.Expression, target: SqlType) -> Printed:
        given = self.bind(node).type
        if given == UNKNOWN or (given, given.domain) == (target, target.domain):
            return self.print(node, target)
        inner = self.print(node)
        text = inner.text if self.pretty and not inner.operator else f"({inner.text})"
        return Printed(f"{text}::{type_text(target, self.scope.names)}")

    def membership(
        self, node: ast.Node, operand: ast.Expression, items: Sequence[ast.Expression], operator: Literal["=", "<>"]
    ) -> Printed:
        tests = [ast.Operation(operator, (operand, item), span=node.span) for item in items]
        if len(items) == 1:
            return self.print(tests[0])
        if isinstance(operand, Row) or not all(isinstance(item, ast.Number | ast.String) for item in items):
            return self.print(ast.Logical("or" if operator == "=" else "and", tuple(tests), span=node.span))
        element = common_type("IN", [self.bind(item) for item in (operand, *items)]).unmodified
        comparison = cast(FunctionCall, call(operator, self.bind(operand), Constant(element, None)))
        (left,), compared = self.arguments([operand], comparison, is_operator=True), comparison.function.parameters[1]
        array = f"ARRAY[{', '.join(self.converted(item, element).text for item in items)}]"
        if compared != element:
            array = f"{array if self.pretty else f'({array})'}::{type_text(compared, self.scope.names)}[]"
        quantifier = "ANY" if operator == "=" else "ALL"
        return self.enclosed(f"{self.operand(left, 'ANY')} {operator} {quantifier} ({array})", "ANY")

    def operation(self, operator: str, *operands: Printed) -> Printed:
        texts = [self.operand(operand, operator, is_first=not at) for at, operand in enumerate(operands)]
        return self.enclosed(f" {operator} ".join(texts) if len(texts) > 1 else f"{operator} {texts[0]}", operator)

    def enclosed(self, text: str, operator: str) -> Printed:
        return Printed(text if self.pretty else f"({text})", operator)

    def operand(self, inner: Printed, outer: str, is_first: bool = True) -> str:
        return f"({inner.text})" if self.pretty and _needs_parentheses(inner.operator, outer, is_first) else inner.text


def _needs_parentheses(inner: str | None, outer: str, is_first: bool) -> bool:
    """PostgreSQL trusts its reader to know that `*` binds before `+`, and AND before OR, but little else."""
    if inner in _ARITHMETIC and outer in _ARITHMETIC:
        return _ARITHMETIC[inner] + is_first <= _ARITHMETIC[outer]
    doubtful = {"OR": ["ANY"], "AND": ["ANY", "OR"], "NOT": ["ANY", "OR", "AND", "NOT"]}
    return inner in doubtful[outer] if outer in doubtful else inner is not None


def _constant(constant: Constant, names: Namespace) -> str:
    """It has a cast unless it would be read as its type anyway."""
    if constant.value is None:
        return f"NULL::{type_text(constant.type, names)}"
    text = constant.type.format(constant.value)
    if constant.type == BOOLEAN or re.fullmatch(_PLAIN_CONSTANTS.get(constant.type, "(?!)"), text):
        return str(constant)
    return "'" + text.replace("'", "''") + f"'::{type_text(constant.type, names)}"
