"""Row subplans: a correlated subquery that reads a few rows for each outer row runs in the row executor.

    SELECT (SELECT v FROM t AS b WHERE b.id > a.id ORDER BY id LIMIT 1) FROM t AS a

For each row of `a`, the subquery needs one entry of an index. The batch executor would pay its fixed costs 10,000 times
for 10,000 rows. Decorrelation would be worse still, because a join on `b.id > a.id` makes half of all pairs of rows.

    runner.py   runs a subquery's plan in the row executor, and goes back to batches where that reads too much
    rule.py     keeps a subquery from being decorrelated if an index lets it stop early

The feature uses `make_subplan`, `compile_node`, `add_rule` and `add_setting`.
"""

NEEDS = ("decorrelation", "index_order")
