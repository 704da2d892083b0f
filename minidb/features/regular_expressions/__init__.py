"""Regular expressions: the operator `~`, SIMILAR TO, and functions such as `regexp_replace`.

PostgreSQL's patterns are translated for the `regex` package. This feature uses the registry of functions, the grammar
and the planner's `COLLATED_CALLS`.
"""

NEEDS = ("characters", "scalar_functions", "strings")
IN_WORKERS = ("functions",)
