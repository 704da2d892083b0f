"""Whether an index on expressions, or a partial one, can serve a query or an ON CONFLICT.

A partial index lacks some rows, so it serves a query only if every row that the query wants is sure to be in it. That
is so if each conjunct of the predicate is *implied* by one of the query's conditions. Three cases are recognized:

    the query says      the predicate says
    active              active               the same condition
    price = $1          price IS NOT NULL    no comparison passes a NULL
    price > 100         price > 50           the query's limit passes the predicate, and so does all that is beyond it
"""

from collections.abc import Sequence

from attrs import evolve

from minidb.features.expression_indexes.ddl import bind_key, bind_predicate
from minidb.features.expression_indexes.index import ExpressionIndex, Formula
from minidb.features.index_order.paths import tested_for_not_null
from minidb.kernel.binder.scope import Scope
from minidb.kernel.executor.batches.scans import KeyRange
from minidb.kernel.executor.operator import Context
from minidb.kernel.expressions.nodes import Constant, Expression, InputColumn
from minidb.kernel.parser import ast
from minidb.kernel.planner import access
from minidb.kernel.planner.access import Comparison, IndexPath, Paths, TableRead, comparisons
from minidb.kernel.planner.conditions import bare, conjuncts
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.planner.logical import Variable, substitute
from minidb.kernel.planner.rules import fold
from minidb.kernel.types.base import Category
from minidb.kernel.types.boolean import BOOLEAN

_DIRECTIONS = {"<": "<", "<=": "<", ">": ">", ">=": ">"}


@access.paths_through.register
def find_paths(index: ExpressionIndex, read: TableRead, available: list[Comparison], estimator: Estimator) -> Paths:
    """`available` has only the comparisons of plain columns, so those of the index's own keys are looked for."""
    scan, conditions = read
    required = conjuncts(_over(index.predicate, scan.columns)) if index.predicate else []
    if not all(_is_implied(each, read, estimator.context) for each in required):
        return
    keys = [bare(_over(formula, scan.columns)) for formula in index.formulas]
    used = access.usable_comparisons(index, keys, comparisons(scan, conditions, keys), estimator.collator)
    if used:
        path = access.path_for(index, used)
        yield IndexPath(path.ranges, [*path.conditions, *required], [*path.served, *required])
    elif required:  # the predicate alone may make the index worth reading, from end to end
        yield IndexPath([KeyRange(BOOLEAN, index, ())], required, required)


def _over(formula: Formula, columns: Sequence[Variable]) -> Expression:
    """Return a formula as a statement would have it, with these variables for the table's columns."""

    def replaced(node: Expression) -> Expression:
        return columns[node.index] if isinstance(node, InputColumn) else node.map_arguments(replaced)

    return replaced(formula.logical)


def _is_implied(required: Expression, read: TableRead, context: Context) -> bool:
    if required in read.conditions:
        return True
    known = [each for each in comparisons(*read) if each.operator in ("=", "in", *_DIRECTIONS)]
    if any(each.column == tested_for_not_null(required) for each in known):
        return True
    wanted = comparisons(read.scan, [required])
    return any(_is_within(one, other, context) for one in known for other in wanted)


def _is_within(known: Comparison, wanted: Comparison, context: Context) -> bool:
    """Text is left out, because the two comparisons might have different collations."""
    column = known.column
    if column != wanted.column or not isinstance(column, Variable) or column.type.category is Category.STRING:
        return False
    if known.operator in _DIRECTIONS and _DIRECTIONS[known.operator] != _DIRECTIONS.get(wanted.operator):
        return False
    verdicts = [fold(substitute(wanted.condition, {column: value}), context) for value in known.values]
    return all(verdict == Constant(BOOLEAN, True) for verdict in verdicts)


def is_described(
    index: ExpressionIndex, keys: list[ast.Expression], where: ast.Expression | None, scope: Scope
) -> bool:
    """An ON CONFLICT must have the index's keys in any order, and repeat its predicate. `scope` has the columns."""
    columns = [column.variable for column in scope.columns]
    context = evolve(index.context, names=scope.names)
    given = [bare(fold(bind_key(key, scope), context)) for key in keys]
    own = [bare(_over(formula, columns)) for formula in index.formulas]
    said = conjuncts(fold(bind_predicate(where, scope), context)) if where else []
    required = conjuncts(_over(index.predicate, columns)) if index.predicate else []
    return set(given) == set(own) and all(each in said for each in required)
