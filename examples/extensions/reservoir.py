"""A plan operator, and the rule that puts it in: EXPLAIN SELECT * FROM t ORDER BY random() LIMIT 3

To pick a few rows at random there is no need to sort. Keep the first few, and let each later row take the place of one
of them with just the chance that leaves every row so far equally likely.
"""

import random
from collections.abc import Iterator

from attrs import evolve

from minidb.extend import plan_operator, rewrite_rule
from minidb.extend.nodes import Constant, FunctionCall, Limit, Ordering, Plan, Project, Sort

Row = tuple[object, ...]


@plan_operator
def reservoir_sample(rows: Iterator[Row], size: int) -> Iterator[Row]:
    kept: list[Row] = []
    for seen, row in enumerate(rows, 1):
        if len(kept) < size:
            kept.append(row)
        elif (place := random.randrange(seen)) < size:
            kept[place] = row
    random.shuffle(kept)
    yield from kept


@rewrite_rule
def sample_without_sorting(node: object) -> Plan | None:
    match node:
        case Limit(child=Sort(child=Project() as below, keys=[Ordering(key)]), count=Constant(value=int(size))):
            computed = next(expression for variable, expression in below.columns if variable == key)
            is_random = isinstance(computed, FunctionCall) and computed.function.name == "random"
            if is_random and node.offset is None:
                return evolve(node, child=reservoir_sample(below, size))
    return None
