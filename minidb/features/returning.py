"""RETURNING: a write gives back the rows that it wrote, as a query would.

    INSERT INTO student (name) VALUES ('Ada') RETURNING id

A Modify node passes on each row that it writes, so that the rows can be counted. RETURNING is therefore only a Project
on top of the plan. It sees the new version of an inserted or updated row, and the old version of a deleted one.

The feature uses these extension points: the grammar, `ast.Clause` and `bind_write_clause`.
"""

from collections.abc import Sequence

from minidb.kernel.binder.coercion import unknown_as_text
from minidb.kernel.binder.expressions import ExpressionBinder
from minidb.kernel.binder.lifting import define
from minidb.kernel.binder.scope import Bound
from minidb.kernel.binder.select import bind_targets
from minidb.kernel.binder.sources import side_by_side
from minidb.kernel.binder.writes import Write, bind_write_clause
from minidb.kernel.errors import Span, unsupported
from minidb.kernel.expressions.nodes import Expression, calls_to
from minidb.kernel.parser import ast
from minidb.kernel.parser.rules import rule
from minidb.kernel.planner import logical
from minidb.kernel.records import syntax_node


@syntax_node
class Returning(ast.Clause):
    targets: tuple[ast.Target, ...]


@rule("returning: RETURNING target,...")
def returning(span: Span, targets: tuple[ast.Target, ...]) -> Returning:
    return Returning(targets, span=span)


@bind_write_clause.register
def bind_returning(clause: Returning, write: Write, bound: Bound) -> Bound:
    plan, source = write.target.read_from(bound.plan, filtering=False)
    scope = side_by_side(write.scope.with_sources(source), write.joined.scope, write.statement)
    targets = bind_targets(clause.targets, ExpressionBinder(scope, "RETURNING"))
    columns = tuple(define(unknown_as_text(target.expression)) for target in targets)
    _refuse_stale_currval(plan, [target.expression for target in targets])
    return Bound(logical.Project(plan, columns), [target.name for target in targets])


def _refuse_stale_currval(plan: logical.Plan, returned: Sequence[Expression]) -> None:
    """A whole batch draws from its sequence before RETURNING runs, so currval would give every row the last number."""
    readers = calls_to(returned, "currval", "lastval")
    if not readers:
        return
    nodes = list(plan.walk())
    is_one_row = all(node is logical.ONE_ROW or isinstance(node, logical.Project | logical.Modify) for node in nodes)
    if not is_one_row and any(calls_to(node.expressions, "nextval") for node in nodes):
        what = "currval or lastval in the RETURNING of a statement that may draw several numbers"
        raise unsupported(what, readers[0].span, hint="Return the column instead.")
