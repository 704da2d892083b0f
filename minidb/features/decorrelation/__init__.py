"""Decorrelation: run a correlated subquery once for many outer rows, and not once for each of them.

Each distinct combination of the outer values that a subquery reads is a *case*. The kernel runs the subquery once for
each case. This feature makes a table of the cases, with a number for each, and joins it in at the bottom of the
subquery. There it supplies the outer values as ordinary columns, and the case's number is carried up to the top:

    SELECT avg(price) FROM item WHERE item.shop = outer.id
    SELECT number, avg(price) FROM cases, item WHERE item.shop = cases.id GROUP BY number

The other rules and the join search then treat it as they treat any query. A subquery that cannot be rewritten, such as
one with a window function, is left to the kernel.

    rule.py      rewrites the subquery's logical plan
    subplan.py   runs the rewritten plan for all the cases in a batch
    buffer.py    makes those batches large
    limit.py     keeps the first rows of each case, for a subquery with LIMIT
    pull_up.py   needs no table of cases, but works only for the simplest subqueries

The feature uses `add_rule`, `add_setting`, `make_subplan` and `PHYSICAL_RULES`.
"""

NEEDS = ("conditionals", "set_operations")
