"""The binder turns a syntax tree into a logical plan.

The parser has checked only the form of a statement. The binder finds out what it means: which table and column each
name refers to, what type each value has, and which overload each operator calls. It reads the catalog, and no rows.

    statements.py             the way in
    queries.py, select.py     a query, and the stages of a SELECT. `STAGES` in select.py is the best overview.
    sources.py                FROM and joins
    scope.py                  what names mean at one place in a statement
    targets.py, grouping.py   the select list, and GROUP BY
    expressions.py            one expression, with the help of comparisons.py, calls.py and subqueries.py
    overloads.py, coercion.py choosing among the overloads of a function, and adding casts
    lifting.py                moving aggregates and set-returning calls into plan nodes
    parameters.py             `$1`, `$2` and so on
    writes.py, values.py      INSERT, UPDATE and DELETE
"""
