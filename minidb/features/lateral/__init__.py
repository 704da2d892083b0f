"""LATERAL: an item of FROM that reads the columns to its left. A function in FROM is lateral even without the word.

    SELECT name, price FROM shop, LATERAL (SELECT price FROM item WHERE item.shop = shop.id ORDER BY 1 LIMIT 3) AS cheap

The textbook calls this a *dependent join*, or Apply: the right side runs for each left row, and what it gives is joined
to that row. The right side is simply a correlated subquery, of which all the rows are wanted. So it runs once for each
distinct set of outer values, and decorrelation can make it run once for them all.

    binder.py      makes an Apply node
    plan.py        has that node, and what the planner does with it
    operator.py    runs it
    unnesting.py   replaces it with plainer nodes, where that is possible

The feature uses `bind_from_item`, `lateral_join`, `node_text`, `add_rule` and the four functions for a logical node.
"""

NEEDS = ("any_subqueries", "deparser", "condition_rewrites", "decorrelation")
