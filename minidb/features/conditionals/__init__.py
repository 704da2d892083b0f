"""CASE, COALESCE, and IN with a list of values.

    CASE WHEN a > 0 THEN 'plus' ELSE 'minus' END      the result of the first condition that is true
    CASE a WHEN 1 THEN 'one' WHEN 2 THEN 'two' END    the same, with the conditions a = 1 and a = 2
    COALESCE(a, b, 0)                                 the first value that is not NULL
    a IN (1, 2, b)                                    a = 1 OR a = 2 OR a = b

None of them is a function, because each may skip some of its arguments.

The second and the last compare one value with several others. The binder improves on that chain of comparisons in two
ways. It computes `a` only once, which matters if `a` is `random()`. And it puts the constants of IN into one
`InConstants` node, which searches them, so that a list of thousands does not cost thousands of comparisons for each
row.

The feature uses `add_binder`, `own_name`, `special_form`, `simplify`, `collation_of` and `compile_node`.
"""

NEEDS = ("scalar_functions",)
