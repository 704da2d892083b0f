"""Five rewrites that give predicate pushdown more to work with. Each changes a query's speed, but not its rows.

    NOT (a OR b)                             becomes   NOT a AND NOT b, whose two parts can move by themselves
    (a AND b) OR (a AND c)                   becomes   a AND (b OR c), where `a` may be the key of a join
    l.x = r.x AND l.x = 7                    implies   r.x = 7, which can move into the subquery `r`
    (l.x = 1 AND r.y = 2) OR l.x = 3         implies   l.x = 1 OR l.x = 3, which can filter `l` before the join
    l LEFT JOIN r ON ... WHERE r.y > 0       becomes   an inner join, because WHERE rejects the rows padded with NULLs

The first three are rules that run before pushdown, which the feature adds with `add_rule`. The other two need the
conditions that arrive at a join, so the feature registers them with `push_down`.
"""

NEEDS = ("conditionals",)
