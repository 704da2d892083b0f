"""More aggregates: string_agg, bool_and, bit_or, variance, stddev and their relatives. GREATEST and LEAST are here too.

The feature also lets a call of any aggregate have clauses: `string_agg(a, ',' ORDER BY b) FILTER (WHERE c)`.

Each aggregate is three steps, `start`, `merge` and `finish`, which the kernel's `Aggregate` explains. This feature uses
the registry of functions, `special_form`, `add_binder` and the grammar.
"""

NEEDS = ("numeric", "scalar_functions", "strings")
IN_WORKERS = ("combining", "greatest", "statistics")
