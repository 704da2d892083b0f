"""Joins on the columns that have the same name on both sides: USING and NATURAL.

`a JOIN b USING (id)` is `a JOIN b ON a.id = b.id`, except that the two columns are merged into one. So `*` shows `id`
once, and a bare `id` is not ambiguous. `a NATURAL JOIN b` is USING with every name that the two sides share.

The feature adds a kind of FROM item with `bind_from_item`, `node_text` and `restate_join`.
"""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.conditionals.nodes import Coalesce
from minidb.features.deparser.printer import join_text, node_text, quote_names
from minidb.features.deparser.restating import QueryHistory, restate_join
from minidb.kernel.binder.coercion import call, unify
from minidb.kernel.binder.scope import Named, Scope
from minidb.kernel.binder.sources import From, bind_from_item, bind_sides, join_plan, named_join, side_by_side
from minidb.kernel.errors import Span, SqlError, SqlState
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.parser import ast
from minidb.kernel.parser.grammar import add_precedence
from minidb.kernel.parser.grammar.names import Names
from minidb.kernel.parser.rules import Located, rule
from minidb.kernel.planner.collations import derive
from minidb.kernel.planner.logical import Definition, Project, Variable, passed_on
from minidb.kernel.records import syntax_node

NEEDS = ("conditionals", "deparser")


# The syntax


add_precedence("NATURAL", same_as="JOIN")

Kind = Located[ast.JoinKind] | None


@syntax_node
class UsingJoin(ast.Join):
    using: Names = ()
    """It is empty for a NATURAL join."""


@rule("join: from_item join_kind from_item USING column_list")
def using_join(span: Span, left: ast.FromItem, kind: Kind, right: ast.FromItem, names: Names) -> UsingJoin:
    return UsingJoin(kind.value if kind else "inner", left, right, using=names, span=span)


@rule("join: from_item NATURAL join_kind from_item %prec JOIN")
def natural_join(span: Span, left: ast.FromItem, kind: Kind, right: ast.FromItem) -> UsingJoin:
    return UsingJoin(kind.value if kind else "inner", left, right, span=span)


@node_text.register
def _join_text(node: UsingJoin) -> str:
    if node.using:
        return join_text(node, "", "USING" + quote_names(name.text for name in node.using))
    return join_text(node, "NATURAL", "")


@restate_join.register
def _spell_out_natural(node: UsingJoin, history: QueryHistory) -> ast.Join:
    """A view's NATURAL join must not start to match on a column that was added to its tables later."""
    if node.using:
        return node
    shared = tuple(ast.Name(name, span=node.span) for name in history.matched_columns(node))
    if shared:
        return evolve(node, using=shared)
    return ast.Join(node.kind, node.left, node.right, ast.Keyword(True, span=node.span), node.alias, span=node.span)


# Binding USING and NATURAL. Each shared name gives a condition, and a merged column that hides the two it joins.


@bind_from_item.register
def _bind_using_join(node: UsingJoin, scope: Scope, qualified: bool) -> From:
    left, right = bind_sides(node, scope)
    both = side_by_side(left.scope, right.scope, node)
    merged: dict[str, Definition] = {}
    conditions = []
    for name in _shared_names(node, left.scope, right.scope):
        column = ast.ColumnName(name.text, span=name.span)
        sides = [evolve(side.scope, outer=None).column(column) for side in (left, right)]
        merged[name.text] = _merge(name.text, sides, node.kind)
        conditions.append(call("=", *sides))

    plan = join_plan(node, left, right, tuple(conditions))
    computed = tuple(item for item in merged.values() if item.variable != item.expression)
    if computed:
        plan = Project(plan, passed_on(plan.outputs) + computed)
    columns = [Named(name, item.variable) for name, item in merged.items()]
    columns += [column for column in both.columns if column.name not in merged]
    return named_join(plan, evolve(both, columns=tuple(columns)), node.alias)


def _shared_names(node: UsingJoin, left: Scope, right: Scope) -> Sequence[ast.Name]:
    if not node.using:
        names = {column.name for column in right.columns}
        return [ast.Name(column.name, span=node.span) for column in left.columns if column.name in names]
    for position, name in enumerate(node.using):
        if name in node.using[:position]:
            message = f'column name "{name.text}" appears more than once in USING clause'
            raise SqlError(SqlState.DUPLICATE_COLUMN, message, name.span)
    return node.using


def _merge(name: str, sides: Sequence[Variable], kind: ast.JoinKind) -> Definition:
    """The merged column takes its value from the side that is sure to have one."""
    common, (first, second) = unify("JOIN/USING", sides)
    if kind == "full":
        value: Expression = Coalesce(common, arguments=(first, second))
    elif kind == "inner":  # both sides have one, so prefer the side that needs no cast
        value = second if sides[0].type != common == sides[1].type else first
    else:
        value = first if kind == "left" else second
    merged = Variable(common, name, derive(sides).collation)
    if isinstance(value, Variable) and (value.type, value.collation) == (merged.type, merged.collation):
        merged = value
    return Definition(merged, value)
