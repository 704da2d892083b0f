"""ROLLUP and GROUPING: subtotals and a grand total in one query.

A *grouping set* is one list of keys. `GROUP BY a, ROLLUP (b, c)` asks for the three sets (a, b, c), (a, b) and (a).
The result is what three queries would give, one after the other, with NULL for each key that a set leaves out.
`GROUPING(b, c)` tells such a NULL from a NULL in the data.

The feature inserts two stages with `add_stage`. The first hands the kernel a plain list of all the keys. The second
replaces the kernel's Aggregate with one for each set. They all read the same input, which is computed only once.
"""

NEEDS = ("common_tables", "deparser", "row_values", "set_operations")
