"""Set-returning functions in the select list: `SELECT name, generate_series(1, copies) FROM book`.

The kernel allows such a function only in FROM. Here it repeats each row once for each value that it returns. The call
is lifted out of its expression into a ProjectSet, which goes at one of three places in the plan:

- below the grouping, if the call is a key of GROUP BY;
- below the sort, if rows are compared by its value;
- otherwise above the sort, which then has fewer rows to sort.

The feature consists of stages, which it inserts with `add_stage`.
"""
