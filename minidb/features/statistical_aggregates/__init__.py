"""The aggregates of a statistics course: percentiles and the mode, and correlation and linear regression.

    SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY grade), corr(grade, hours) FROM exam

The feature uses the registry of functions, the grammar, `add_binder`, `own_name` and `MISSING_CALL_HOOKS`.
"""

ON_DEMAND = True

NEEDS = ("aggregate_clauses", "aggregates", "arrays", "conditionals", "dates", "deparser", "scalar_functions")
IN_WORKERS = ("ordered_sets", "regression")
