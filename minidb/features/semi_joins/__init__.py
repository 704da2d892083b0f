"""Semi and anti joins: EXISTS, NOT EXISTS and IN become joins, which the planner orders with the query's other joins.

    SELECT name FROM shop WHERE EXISTS (SELECT FROM item WHERE item.shop = shop.id AND stock > 0)

    Semi Join: item.shop = shop.id
      Scan shop
      Filter: stock > 0
        Scan item

A subquery in a condition is asked about every outer row. As a join it can also go first, and find the few outer rows
that it matches through an index. The kernel has the operators. This feature has the rules that make use of them:

    rule.py    finds the conditions that can be joins
    plan.py    has the logical node, which knows when its right side may go first
    nulls.py   proves that a value is never NULL, as NOT IN needs

The feature uses `add_rule` and `add_setting`.
"""

NEEDS = ("common_tables", "condition_rewrites", "decorrelation")
