"""Functions on text and on bytea, the operator `||`, and LIKE.

Nearly all of this is overloads in the registry of functions. The grammar turns the standard's special forms, such as
`TRIM(LEADING 'x' FROM s)`, into plain calls. The planner's `COLLATED_CALLS` lets a collation have its say in a search.
"""

NEEDS = ("bytea", "characters", "scalar_functions")
IN_WORKERS = ("binary", "functions", "like")
