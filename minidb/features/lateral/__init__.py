"""LATERAL: a subquery in FROM that reads the columns to its left.

    SELECT name, total FROM item, LATERAL (SELECT price * stock AS total) AS t WHERE total > 100

minidb supports a subquery that has only a select list and a WHERE. Such a query reads one empty row. Given the rows of
the left side in place of that row, the same plan computes the join. A function in FROM is lateral even without the
word, and the kernel handles that.

The feature adds a kind of FROM item with `bind_from_item` and `node_text`.
"""

NEEDS = ("deparser",)
ON_DEMAND = True
