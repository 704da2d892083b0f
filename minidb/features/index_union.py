"""Index union: an OR is answered by searching an index for each of its alternatives.

No one key range holds the rows of `id = 7 OR v = 9`. But each alternative has a range, in an index of its own, and the
kernel's index scan reads the union of the tuple ids in its ranges. PostgreSQL calls this a BitmapOr, because it
collects the ids in a bitmap.

Every alternative needs a path of its own. If one has none, the table must be scanned for that one, and the others may
as well be tested on the way. The ranges may be in one index, and the conditions outside the OR can help. With an index
on (shop, price):

    shop = 7 AND (price < 5 OR price > 90)    ->    (shop = 7) AND (price < 5) OR (shop = 7) AND (price > 90)
    (shop, price) > (7, 5)                    ->    (shop > 7) OR (shop = 7) AND (price > 5)

The feature only finds the ranges. It uses `PATH_FINDERS` and `add_setting`.
"""

from collections.abc import Iterator, Sequence

from minidb.features.condition_rewrites.rule import alternatives
from minidb.kernel.catalog.index import Index
from minidb.kernel.expressions.conditional import Logical
from minidb.kernel.expressions.nodes import Expression
from minidb.kernel.planner.access import PATH_FINDERS, IndexPath, TableRead, index_paths
from minidb.kernel.planner.conditions import all_of, any_of, is_risky, split
from minidb.kernel.planner.estimates import Estimator
from minidb.kernel.settings import SWITCH, add_setting

NEEDS = ("condition_rewrites",)


def union_paths(read: TableRead, indexes: Sequence[Index], estimator: Estimator) -> Iterator[IndexPath]:
    """Yield a path for each OR whose alternatives the indexes can all serve."""
    if not estimator.settings["enable_bitmapscan"]:
        return
    disjunctions, others = split(read.conditions, lambda each: isinstance(each, Logical) and each.is_or)
    for disjunction in disjunctions:
        if is_risky(disjunction):  # the ends of all ranges are computed, so no part of the OR could guard another
            continue
        path = _union(disjunction, TableRead(read.scan, tuple(others)), indexes, estimator)
        if path:
            yield path


def _union(
    disjunction: Expression, rest: TableRead, indexes: Sequence[Index], estimator: Estimator
) -> IndexPath | None:
    paths = []
    is_exact = True
    for alternative in alternatives(disjunction):
        path = _cheapest_path(alternative, rest, indexes, estimator)
        if path is None:
            return None
        paths.append(path)
        is_exact = is_exact and not path.left_to_test(alternative)

    served = [condition for condition in rest.conditions if all(condition in path.served for path in paths)]
    if is_exact:
        served.append(disjunction)
    ranges = [each for path in paths for each in path.ranges]
    return IndexPath(ranges, [any_of([all_of(path.conditions) for path in paths])], served)


def _cheapest_path(
    alternative: list[Expression], rest: TableRead, indexes: Sequence[Index], estimator: Estimator
) -> IndexPath | None:
    """Only a path that uses some part of the alternative counts. An OR inside it leads back to `union_paths`."""
    scan, others = rest
    found = index_paths(TableRead(scan, (*others, *alternative)), indexes, estimator)
    searches = (path for path in found if path.ranges[0].operators)  # a partial index may be read as a whole
    paths = [path for path in searches if any(condition not in others for condition in path.conditions)]
    if len(paths) > 1:  # an estimate takes time, so it is made only if there is a choice
        return min(paths, key=lambda path: path.cost(rest, estimator))
    return paths[0] if paths else None


PATH_FINDERS.append(union_paths)
add_setting("enable_bitmapscan", True, SWITCH, "An OR may be answered by the union of several index searches.")
